/* The folder, under lib/tally, through which LD_PRELOAD names our libraries.
 *
 * A recorded command may start any kind of program, by any route, and they all inherit the
 * variable. glibc's loader expands $PLATFORM to the processor's name. So a program of our kind
 * finds links to the libraries, and a 32-bit one finds empty libraries and has nothing to complain
 * of. musl's loader, which would fail on ours, expands nothing, finds nothing and says nothing. */
#ifndef TL_RUNTIME_PRELOAD_PLATFORMS_H
#define TL_RUNTIME_PRELOAD_PLATFORMS_H

#include <limits.h> /* for __GLIBC__ */

#if defined(__GLIBC__) && (defined(__x86_64__) || defined(__aarch64__))
#define TL_PRELOAD_FOLDER "${PLATFORM}"
#else
#define TL_PRELOAD_FOLDER "native"
#endif

#endif
