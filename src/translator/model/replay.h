/* The trampolines by which replay code calls C.
 *
 * Replay code keeps the core in rbx, the record in rbp, the fetch threshold in r12, the window's
 * position in r13, the core's `block_ticks` in r14, and the block clock in r15. */
#ifndef TL_TRANSLATOR_MODEL_REPLAY_H
#define TL_TRANSLATOR_MODEL_REPLAY_H

#include "translator/model/core.h"

/* What lies just before the code that a record names. */
typedef struct {
    uint32_t description; /* from which warming.c compiles, or 0 */
    uint32_t warming;     /* the code to run in a gap */
} tl_preamble;

static inline tl_preamble *tl_preamble_of(uint32_t code)
{
    return (tl_preamble *)(uintptr_t)code - 1;
}

typedef struct {
    const uint8_t *record; /* the first that was not replayed */
    bool lacks_code;
} tl_replay_end;

/* Runs each record's code in turn, until one goes to either of these. The program's vector
 * registers are left as they were. */
tl_replay_end tl_replay_run(tl_core *core, const uint8_t *records);
extern const char tl_replay_stop[], tl_replay_lacks_code[];

/* Each calls the function of core.h, link.h or sampling.h that has its name, with esi, rax and ecx
 * as the arguments after the core. They preserve rcx and rdx. */
extern const char tl_replay_load_missed[], tl_replay_store_missed[], tl_replay_prefetch_missed[],
    tl_replay_load_blocked[], tl_replay_page_left_tlb[], tl_replay_fetch_missed[],
    tl_replay_mispredicted[], tl_replay_atomic_ran[], tl_replay_repeat_ran[],
    tl_replay_syscall_began[], tl_replay_link_reached[], tl_replay_block_changed[],
    tl_replay_countdown_ended[];

/* The code of the record that follows a system call, with its instruction's number and result. */
extern const char tl_replay_syscall_result[];

/* The code of a record that holds the address of the account to charge from there on. */
extern const char tl_replay_account[];

#endif
