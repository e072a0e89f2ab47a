/* `cpu-time`, by asking the system each time. */
#include "core/base/thread.h"
#include "core/base/vitals.h"
#include "runtime/meter/rusage.h"
#include "runtime/meter/source.h"

typedef struct cpu_time {
    int thread;
    uint64_t latest;
} cpu_time;

static int open_cpu_time(tally_meter *meter, tally_error *err)
{
    cpu_time *state = tl_arena_alloc(&meter->arena, 1, sizeof *state);
    if (!state)
        return tl_no_memory(err);
    meter->state[TL_FROM_CPU_TIME] = state;
    state->thread = tl_thread_id();
    const char *how = meter->options.child                                     ? "wait4()"
                      : TL_ON_DARWIN && tl_meter_has(meter, TALLY_ALL_THREADS) ? "proc_pid_rusage()"
                                                                               : "clock_gettime()";
    TL_EACH_METRIC(metric, meter, TL_FROM_CPU_TIME) {
        tl_metric_serve(metric, how, tl_meter_subject(meter), "user and kernel");
        metric->lapse = "the thread that opened the meter has ended, or cannot be seen from here; "
                        "read it on that thread, or use TALLY_ALL_THREADS";
    }
    return tl_meter_admit_syscall(meter, &meter->metrics.at[meter->first[TL_FROM_CPU_TIME]],
                                  "only Linux has another way, so leave it out", err);
}

/* 0 if there is no reading. */
static uint64_t read_cpu_time(const tally_meter *meter, const cpu_time *state)
{
    TL_KEEP_ERRNO;
    if (meter->options.child) /* 0 would stand for no reading */
        return 1 + tl_usage_cpu_ns(meter->options.usage);
    return tl_meter_has(meter, TALLY_ALL_THREADS) ? tl_process_cpu_ns()
                                                  : tl_thread_cpu_ns(state->thread);
}

static void sample_cpu_time(tally_meter *meter, tl_raw *raw, tl_edge edge)
{
    cpu_time *state = meter->state[TL_FROM_CPU_TIME];
    uint64_t ns = read_cpu_time(meter, state);
    state->latest = TL_MAX(state->latest, ns); /* another thread is given a rounded figure */
    uint64_t lapses = tl_raw_mark(meter->lapses[TL_FROM_CPU_TIME], ns, edge);
    TL_EACH_METRIC(metric, meter, TL_FROM_CPU_TIME)
        raw[metric->index] = (tl_raw){.value = state->latest, .lapses = lapses};
}

/* A child's CPU time starts from 0. */
static void reopen_cpu_time(tally_meter *meter)
{
    cpu_time *state = meter->state[TL_FROM_CPU_TIME];
    *state = (cpu_time){.thread = tl_thread_id()};
    tl_meter_restart(meter, TL_FROM_CPU_TIME);
}

const tl_source tl_cpu_time_source = {open_cpu_time, sample_cpu_time, reopen_cpu_time, NULL};
