/* `cpu-time` without a system call.
 *
 * The kernel bumps the lock in a perf event's page whenever it switches the thread in. While the
 * lock stands still the thread has been running, and its CPU time has kept pace with the clock. */
#include "core/base/perf_kernel.h"
#include "core/base/sandbox.h"
#include "runtime/meter/clock.h"
#include "runtime/meter/rusage.h"
#include "runtime/meter/source.h"
#include <pthread.h>

/* Time that a hypervisor takes moves no lock, so a reading this old is checked with the kernel. */
#define STALE_NS 10e6

typedef struct cpu_time {
    const tl_perf_page *page;
    const tl_clock *clock;
    clockid_t id;
    uint32_t lock;
    uint64_t ticks, ns; /* at the last system call */
    uint64_t fresh_ticks, latest;
} cpu_time;

static const tl_perf_page *map_switch_page(void)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    int fd = tl_sandbox_allows_perf() ? tl_perf_open(&attr, 0, -1) : -1;
    if (fd < 0)
        return NULL;
    const tl_perf_page *page = tl_perf_map(fd); /* the mapping keeps the event alive */
    tl_perf_close(fd);
    return page;
}

static void attach(tally_meter *meter, cpu_time *state)
{
    state->id = CLOCK_PROCESS_CPUTIME_ID;
    state->page = NULL;
    state->clock = tl_clock_get();
    state->ticks = state->latest = 0;
    state->fresh_ticks = tl_meter_has(meter, TALLY_NO_SYSCALL)
                             ? INT64_MAX
                             : (uint64_t)(STALE_NS / state->clock->ns_per_tick);
    if (!tl_meter_has(meter, TALLY_ALL_THREADS) && !meter->options.child) {
        pthread_getcpuclockid(pthread_self(), &state->id);
        state->page = map_switch_page();
        state->lock = 1; /* odd, as the page's never is while this thread runs */
    }
    const char *how = state->page            ? "perf page"
                      : meter->options.child ? "wait4()"
                                             : "clock_gettime()";
    TL_EACH_METRIC(metric, meter, TL_FROM_CPU_TIME) {
        tl_metric_serve(metric, how, tl_meter_subject(meter), "user and kernel");
        metric->lapse =
            "its thread has ended, or the process forked; reset the meter on the thread";
    }
}

static int open_cpu_time(tally_meter *meter, tally_error *err)
{
    cpu_time *state = tl_arena_alloc(&meter->arena, 1, sizeof *state);
    if (!state)
        return tl_no_memory(err);
    meter->state[TL_FROM_CPU_TIME] = state;
    attach(meter, state);
    if (state->page)
        return 0;
    return tl_meter_admit_syscall(meter, &meter->metrics.at[meter->first[TL_FROM_CPU_TIME]],
                                  "count one thread, where perf events are allowed", err);
}

TL_NOINLINE static uint64_t ask_kernel(const tally_meter *meter, cpu_time *state, bool cache)
{
    TL_KEEP_ERRNO;
    if (meter->options.child) /* 0 would stand for no reading */
        return 1 + tl_usage_cpu_ns(meter->options.usage);
    uint32_t lock = cache ? state->page->lock : 0;
    uint64_t ns = tl_clock_ns(state->id);
    if (cache) {
        state->lock = lock;
        state->ns = ns;
        state->ticks = tl_clock_ticks(state->clock);
    }
    return ns;
}

/* 0 if there is no reading. */
TL_INLINE uint64_t read_cpu_time(const tally_meter *meter, cpu_time *state)
{
    if (!state->page || !tl_is_same_thread(&meter->owner))
        return ask_kernel(meter, state, false);
    uint64_t elapsed = tl_clock_ticks(state->clock) - state->ticks;
    TL_BARRIER(); /* the lock vouches only for time before it is read */
    if (TL_UNLIKELY(state->page->lock != state->lock || elapsed > state->fresh_ticks))
        return ask_kernel(meter, state, true);
    return state->ns + (uint64_t)(int64_t)((double)(int64_t)elapsed * state->clock->ns_per_tick);
}

static void sample_cpu_time(tally_meter *meter, tl_raw *raw, TL_UNUSED tl_edge edge)
{
    cpu_time *state = meter->state[TL_FROM_CPU_TIME];
    uint64_t ns = read_cpu_time(meter, state);
    state->latest = TL_MAX(state->latest, ns); /* the estimate may have run a little ahead */
    tl_raw reading = {.value = state->latest, .lapses = meter->lapses[TL_FROM_CPU_TIME]};
    if (TL_UNLIKELY(!ns))
        tl_raw_spoil(&reading, &meter->lapses[TL_FROM_CPU_TIME]);
    TL_EACH_METRIC(metric, meter, TL_FROM_CPU_TIME)
        raw[metric->index] = reading;
}

/* The child has no copy of the page, and its CPU time starts from 0. */
static void reopen_cpu_time(tally_meter *meter)
{
    attach(meter, meter->state[TL_FROM_CPU_TIME]);
    tl_meter_restart(meter, TL_FROM_CPU_TIME);
}

static void close_cpu_time(tally_meter *meter)
{
    const cpu_time *state = meter->state[TL_FROM_CPU_TIME];
    if (state->page && tl_is_same_process(&meter->owner))
        tl_perf_unmap(state->page);
}

const tl_source tl_cpu_time_source = {open_cpu_time, sample_cpu_time, reopen_cpu_time,
                                      close_cpu_time};
