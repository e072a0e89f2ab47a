/* The processor's own timer and counters. Other architectures use the kernel's.
 * A counter's index starts from 1, as in an event's page. */
#ifndef TL_RUNTIME_METER_CPU_H
#define TL_RUNTIME_METER_CPU_H

#include "core/base/compiler.h"
#include <stdint.h>

#if defined(__x86_64__)

#define TL_CPU_READS 1
#define TL_CPU_TIMER "tsc"
#define TL_CPU_CLOCKSOURCE "tsc"
#define TL_CPU_COUNTER "rdpmc"
#define TL_CPU_ACCESS_FIX "write 1 to /sys/bus/event_source/devices/cpu/rdpmc"

/* Neither read waits for earlier instructions by itself. */
TL_INLINE void tl_cpu_fence(void)
{
    __asm__ volatile("lfence" ::: "memory");
}

TL_INLINE uint64_t tl_cpu_timer(void)
{
    return __builtin_ia32_rdtsc();
}

TL_INLINE uint64_t tl_cpu_counter(uint32_t index)
{
    uint64_t low = 0, high = 0;
    __asm__ volatile("lfence; rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1) : "memory");
    return high << 32 | low;
}

#elif defined(__aarch64__)

#define TL_CPU_READS 1
#define TL_CPU_TIMER "cntvct"
#define TL_CPU_CLOCKSOURCE "arch_sys_counter"
#define TL_CPU_COUNTER "mrs"
#define TL_CPU_ACCESS_FIX "run sysctl kernel.perf_user_access=1"

TL_INLINE void tl_cpu_fence(void)
{
    __asm__ volatile("isb" ::: "memory");
}

TL_INLINE uint64_t tl_cpu_timer(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define TL_CPU_ENTRY(read) "bti j; isb; " read "; b 2f\n"
#else
#define TL_CPU_ENTRY(read) "isb; " read "; b 2f; nop\n"
#endif

/* Each counter is a register of its own, so this jumps into a table of reads, 16 bytes each.
 * After the 31 general ones come the cycle counter and the instruction counter (PMICNTR_EL0). */
TL_INLINE uint64_t tl_cpu_counter(uint32_t index)
{
    uint64_t value;
    /* clang-format off */
    __asm__ volatile("adr %0, 1f - 16; add %0, %0, %w1, uxtw #4; br %0\n"
                     "1: .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
                     "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
                     TL_CPU_ENTRY("mrs %0, pmevcntr\\n\\()_el0")
                     ".endr\n"
                     TL_CPU_ENTRY("mrs %0, pmccntr_el0")
                     TL_CPU_ENTRY("mrs %0, s3_3_c9_c4_0")
                     "2:"
                     : "=&r"(value) : "r"(index) : "memory");
    /* clang-format on */
    return value;
}

#else

#define TL_CPU_READS 0
#define TL_CPU_TIMER ""
#define TL_CPU_CLOCKSOURCE ""
#define TL_CPU_COUNTER ""
#define TL_CPU_ACCESS_FIX "use x86-64 or arm64"

TL_INLINE void tl_cpu_fence(void)
{
}

TL_INLINE uint64_t tl_cpu_timer(void)
{
    return 0;
}

TL_INLINE uint64_t tl_cpu_counter(TL_UNUSED uint32_t index)
{
    return 0;
}

#endif
#endif
