/* Starting and watching processes. These may change errno. */
#ifndef TL_CORE_BASE_PROCESS_H
#define TL_CORE_BASE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>
#include <unistd.h>

#ifdef __APPLE__ /* where a library is to reach it only this way */
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#elif !defined(__linux__)
extern char **environ;
#endif

/* pipe, with both ends closed by exec. */
int tl_pipe(int ends[2]);

/* False once it has ended, even if it has yet to be waited for. */
bool tl_process_is_alive(pid_t pid);

/* Has the calling process killed when its parent ends, where the system can. Async-signal-safe. */
void tl_process_end_with_parent(void);

/* Keeps a fatal signal from dumping this process's core. Async-signal-safe, like those below. */
void tl_process_forbid_core_dump(void);

/* While this is on, a descendant whose parent ends becomes our child, and so can still be found.
 * Returns false where the system cannot do that. */
bool tl_process_adopt_orphans(bool on);

/* Calls `visit` for every process. Returns false where they cannot be listed. */
bool tl_process_each(void (*visit)(pid_t pid, void *ctx), void *ctx);

/* 0 if it is unknown. */
pid_t tl_process_parent(pid_t pid);

#endif
