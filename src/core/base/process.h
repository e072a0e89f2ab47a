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

#endif
