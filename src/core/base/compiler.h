/* Attributes and small macros used throughout the source. */
#ifndef TL_CORE_BASE_COMPILER_H
#define TL_CORE_BASE_COMPILER_H

#include <errno.h>

#define TL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TL_LIKELY(x) __builtin_expect(!!(x), 1)
#define TL_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define TL_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define TL_INLINE static inline __attribute__((always_inline))
#define TL_NOINLINE __attribute__((noinline))
#define TL_UNUSED __attribute__((unused))

/* Stops the compiler, but not the processor, from moving memory accesses across this point. */
#define TL_BARRIER() __asm__ volatile("" ::: "memory")

/* Exported from libtally to our other libraries; not part of the public interface. */
#define TL_SHARED __attribute__((visibility("default")))

static inline void tl_errno_restore(const int *saved)
{
    errno = *saved;
}

/* Puts the host's errno back when the scope ends. */
#define TL_KEEP_ERRNO int tl_kept_errno __attribute__((cleanup(tl_errno_restore), unused)) = errno

#endif
