/* The crossings between replay code and C.
 *
 * Replay code keeps the core in rbx, the record in rbp, the fetch threshold in r12, the window's
 * position in r13, the clock at the last block's end in r14, and the block clock in r15. */
#ifndef TL_TRANSLATOR_MODEL_REPLAY_H
#define TL_TRANSLATOR_MODEL_REPLAY_H

#include "translator/model/core.h"

/* Runs each record's code in turn, up to one whose code is tl_replay_stop. The program's vector
 * registers are left as they were. */
void tl_replay_run(tl_core *core, const uint8_t *records);
extern const char tl_replay_stop[];

/* Each calls the function of core.h or link.h that has its name, with esi, rax and ecx as the
 * arguments after the core. They preserve rcx and rdx. */
extern const char tl_replay_load_missed[], tl_replay_store_missed[], tl_replay_prefetch_missed[],
    tl_replay_load_blocked[], tl_replay_page_left_tlb[], tl_replay_fetch_missed[],
    tl_replay_mispredicted[], tl_replay_atomic_ran[], tl_replay_repeat_ran[],
    tl_replay_syscall_began[], tl_replay_link_reached[];

/* The code of the record that follows a system call, with its instruction's number and result. */
extern const char tl_replay_syscall_result[];

/* The code of a record that holds the address of the account to charge from there on. */
extern const char tl_replay_account[];

#endif
