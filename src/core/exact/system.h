/* x86-64 system calls without libc, which the translator lacks. They return negative errnos. */
#ifndef TL_CORE_EXACT_SYSTEM_H
#define TL_CORE_EXACT_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

static inline long tl_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define TL_SYSCALL_(n, a, b, c, d, e, f, ...) \
    tl_syscall6(n, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define tl_syscall(...) TL_SYSCALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* For calls that return an address. */
static inline bool tl_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

#endif
