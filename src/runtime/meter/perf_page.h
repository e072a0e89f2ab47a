/* Reading a counter from user space, through its event's page. Only on the counted thread. */
#ifndef TL_RUNTIME_METER_PERF_PAGE_H
#define TL_RUNTIME_METER_PERF_PAGE_H

#include "core/base/perf_kernel.h"
#include "runtime/meter/cpu.h"
#include "runtime/meter/metric.h"

/* Brings the page's times, which date from when the kernel last wrote it, up to the present. */
static inline void tl_perf_page_extrapolate(const tl_perf_page *page, tl_raw *raw)
{
    uint64_t ticks = tl_cpu_timer();
    if (page->cap_user_time_short)
        ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
    unsigned shift = page->time_shift;
    uint64_t whole = ticks >> shift, part = ticks & ((UINT64_C(1) << shift) - 1);
    uint64_t since =
        page->time_offset + whole * page->time_mult + (part * page->time_mult >> shift);
    raw->enabled += since;
    raw->running += since;
}

/* One try, which fails if the counter is off the processor, or the kernel rewrote the page. */
TL_INLINE bool tl_perf_page_try(const tl_perf_page *page, tl_raw *raw, bool present_times)
{
    uint32_t lock = page->lock;
    TL_BARRIER(); /* the kernel writes the page on this processor, so the compiler is the risk */
    uint32_t index = page->index;
    if (TL_UNLIKELY(!TL_CPU_READS || !index || !page->cap_user_rdpmc))
        return false;
    /* The offset assumes that the counter's top bit is a sign. */
    unsigned unused_bits = -(unsigned)page->pmc_width & 63;
    int64_t count = (int64_t)(tl_cpu_counter(index) << unused_bits) >> unused_bits;
    raw->value = (uint64_t)page->offset + (uint64_t)count;
    raw->enabled = page->time_enabled;
    raw->running = page->time_running;
    if (present_times) {
        if (!page->cap_user_time)
            return false;
        tl_perf_page_extrapolate(page, raw);
    }
    TL_BARRIER();
    return page->lock == lock;
}

static inline bool tl_perf_page_read(const tl_perf_page *page, tl_raw *raw, bool present_times)
{
    for (int tries = 0; page && tries < 4; tries++)
        if (tl_perf_page_try(page, raw, present_times))
            return true;
    return false;
}

#endif
