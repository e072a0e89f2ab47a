/* The system calls that the translator must see. All others run straight from the cache. */
#ifndef TL_TRANSLATOR_SYSCALLS_H
#define TL_TRANSLATOR_SYSCALLS_H

#include "translator/cache.h"

typedef struct {
    tl_thread *thread;
    const tl_exit *exit;
    uint32_t number;
    uint64_t arguments[6]; /* copies, which a handler may change */
} tl_system_call;

bool tl_syscall_is_watched(uint32_t number);
_Noreturn void tl_syscall_dispatch(tl_thread *thread, const tl_exit *exit);

/* Whether the hidden vDSO would have served the call. It has every clock but those of CPU time. */
bool tl_vdso_serves(uint64_t number, int clock);

/* Makes the call now, with signals blocked and the lock held: it must not wait. */
long tl_call_make(const tl_system_call *call);

/* Lets the program make the call itself, with its own arguments. */
_Noreturn void tl_call_pass(const tl_system_call *call);

/* Gives up counting, and lets the program make the call natively. */
_Noreturn void tl_call_refuse(const tl_system_call *call, const char *why);

/* Sets the registers as the kernel does on returning to `pc`. */
void tl_call_set_result(tl_thread *thread, uint64_t pc, long result);

/* Whether a path, from the open `folder`, is one of /proc's links to this process's executable. */
bool tl_names_own_executable(int folder, const char *path);

/* Handlers return the call's result, unless they leave through one of the functions above. */
long tl_on_mmap(tl_system_call *call);
long tl_on_munmap(tl_system_call *call);
long tl_on_mprotect(tl_system_call *call);
long tl_on_mremap(tl_system_call *call);
long tl_on_mlockall(tl_system_call *call);
long tl_on_shmat(tl_system_call *call);
long tl_on_sigaction(tl_system_call *call);
long tl_on_sigreturn(tl_system_call *call);
long tl_on_clone(tl_system_call *call);
long tl_on_exit(tl_system_call *call);
long tl_on_exec(tl_system_call *call);

/* Call as a thread comes into the translator. If it was last sent into an exec that would have left
 * the translator, that has failed, and the counts are still whole. */
void tl_exec_note_failure(tl_thread *thread);

/* Where the child of a clone that shares memory begins. */
_Noreturn void tl_clone_start(tl_thread *thread);

#endif
