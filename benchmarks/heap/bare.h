/* glibc's own malloc and free, past tally's hooks. Those follow dlsym, but not dlvsym. */
#ifndef BENCHMARKS_HEAP_BARE_H
#define BENCHMARKS_HEAP_BARE_H

#include <dlfcn.h>

static inline void *bare_function(const char *name)
{
#ifdef __x86_64__
    return dlvsym(RTLD_DEFAULT, name, "GLIBC_2.2.5");
#else
    return dlvsym(RTLD_DEFAULT, name, "GLIBC_2.17");
#endif
}

#endif
