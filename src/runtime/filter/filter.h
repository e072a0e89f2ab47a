/* Keeps our libraries from making a system call that the program's seccomp filter forbids.
 *
 * No process can read a filter once it is in place, so libtally.so sees it on its way there. It
 * defines prctl. An object that asks that for no_new_privs is about to install a filter, so its
 * import of `syscall` is hooked too. We run the filter on every call, and point our own libraries'
 * imports of the forbidden ones at a function that fails with EPERM. The host's calls are left as
 * they are, and so is its filter. A filter that comes by another route is left to sandbox.h. */
#ifndef TL_RUNTIME_FILTER_FILTER_H
#define TL_RUNTIME_FILTER_FILTER_H

#include "core/base/compiler.h"
#include <stdbool.h>

/* False if a filter that we have seen refuses this system call, or kills for it. */
TL_SHARED bool tl_filter_allows(long number);

/* A new program inherits the filters and knows nothing of them. False if our libraries could not
 * start in it. */
TL_SHARED bool tl_filter_allows_recording(void);

/* The sampler defines this. It is called as a filter is about to be installed, and can still make
 * the calls that tl_filter_allows has just begun to deny. */
TL_SHARED void tl_sampler_before_filter(void);

/* The sampler defines `syscall` too, and this is another name for its own. */
TL_SHARED long tl_sampler_syscall(long number, long a, long b, long c, long d, long e, long f);

#endif
