/* This library defines `syscall`, so its own system calls go round that. */
#ifndef TL_RUNTIME_PRELOAD_SAMPLER_SYSTEM_H
#define TL_RUNTIME_PRELOAD_SAMPLER_SYSTEM_H

/* It fails with EPERM for a call that the program's seccomp filter forbids. */
long tl_system_call(long number, long a, long b, long c, long d);

long tl_system_call_unchecked(long number, long a, long b, long c, long d, long e, long f);

/* Calls `function` with every system call allowed, as they are until the filter has been set. */
void tl_system_before_filter(void (*function)(void));

#endif
