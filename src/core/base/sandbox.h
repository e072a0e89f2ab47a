/* A program may confine itself with a seccomp filter that kills it for a call that it never makes,
 * but that we do. No process can read its own filters, so all that we can see is that one has come.
 *
 * These keep errno and are safe in a signal handler. Away from Linux there are no filters. */
#ifndef TL_CORE_BASE_SANDBOX_H
#define TL_CORE_BASE_SANDBOX_H

#include <stdbool.h>

/* Whether the calling thread has been given a filter since this library was loaded. If so, leave
 * out whatever can be done without. A filter on top of an inherited one shows only if it came with
 * no_new_privs. */
bool tl_sandbox_is_new(void);

/* For files that the user has asked for: true unless there is a new filter, and a child process is
 * killed when it tries the calls that read and replace a file. */
bool tl_sandbox_allows_files(void);

/* False under a new filter. One that was inherited with no_new_privs, as a service's is, is tried
 * once in a child process. Containers' filters come without that, and only refuse the call. */
bool tl_sandbox_allows_perf(void);

#endif
