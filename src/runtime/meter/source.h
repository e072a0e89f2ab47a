/* The inside of a meter, and what each source of metrics provides. */
#ifndef TL_RUNTIME_METER_SOURCE_H
#define TL_RUNTIME_METER_SOURCE_H

#include "core/base/memory.h"
#include "runtime/meter/identity.h"
#include "runtime/meter/meter.h"

typedef enum tl_edge {
    TL_END,
    TL_BEGIN,
    TL_RESET, /* a begin that may take longer, to be precise */
} tl_edge;

typedef void tl_sample_fn(tally_meter *meter, tl_raw *raw, tl_edge edge);

typedef struct tl_source {
    /* Serves or loses each of its metrics. Fails only where the meter's flags demand it. */
    int (*open)(tally_meter *meter, tally_error *err);
    tl_sample_fn *sample;
    /* Optional. In a forked child: lets go of the parent's resources, and opens anew. */
    void (*reopen)(tally_meter *meter);
    void (*close)(tally_meter *meter);
} tl_source;

extern const tl_source tl_user_source, tl_rusage_source, tl_heap_source, tl_simulator_source,
    tl_exact_source, tl_perf_source, tl_cpu_time_source, tl_clock_source;

struct tally_meter {
    /* tl_meter_read_all, or the short cut of a source that has every metric. */
    int (*read)(tally_meter *meter, tally_value *values);
    tl_identity owner;
    unsigned sampler_count;
    tl_sample_fn *samplers[TL_SOURCES];
    unsigned opened, sampled;    /* TL_SOURCE_BITs */
    void *state[TL_SOURCES];     /* each source's own */
    uint64_t lapses[TL_SOURCES]; /* for a source's readings; each fork adds one */
    uint8_t first[TL_SOURCES], next[TALLY_MAX_METRICS]; /* each source's metrics, as a chain */
    double ns_per_tick;
    tl_meter_options options;
    tl_arena arena;
    tl_raw start[TALLY_MAX_METRICS], now[TALLY_MAX_METRICS], sum[TALLY_MAX_METRICS];
    tl_metrics metrics;
};

static inline tl_metric *tl_meter_chain(tally_meter *meter, unsigned index)
{
    return index < TALLY_MAX_METRICS ? &meter->metrics.at[index] : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `metric` is declared here */
#define TL_EACH_METRIC(metric, meter, source)                                       \
    for (tl_metric *metric = tl_meter_chain(meter, (meter)->first[source]); metric; \
         metric = tl_meter_chain(meter, (meter)->next[metric->index]))
/* NOLINTEND(bugprone-macro-parentheses) */

/* tally_meter_read by the general way, once the arguments are checked. */
int tl_meter_read_all(tally_meter *meter, tally_value *values);

/* Makes a meter that was inherited through fork count the calling thread of this process. */
void tl_meter_follow_fork(tally_meter *meter);

/* In a forked child, for a source whose figures start from 0 there. */
void tl_meter_restart(tally_meter *meter, tl_source_id source);

/* Puts a metric in service. `detail`, if any, follows `who` in its scope. */
void tl_metric_serve(tl_metric *metric, const char *how, const char *who, const char *detail);

/* "this thread", "all threads" or "the command and its children". */
const char *tl_meter_subject(const tally_meter *meter);

static inline bool tl_meter_has(const tally_meter *meter, unsigned flag)
{
    return meter->options.flags & flag;
}

/* Loses every metric of a source, for one reason. Returns 0, for `open` to pass on. */
int tl_meter_lose_all(tally_meter *meter, tl_source_id source, const char *why);

/* The error for TALLY_NO_SYSCALL, if the meter has that flag; else 0. */
int tl_meter_admit_syscall(const tally_meter *meter, const tl_metric *metric, const char *because,
                           tally_error *err);

/* The `lapses` of a reading. A failed one stands apart, but the totals are sound again at the next
 * good one. */
static inline uint64_t tl_raw_mark(uint64_t lapses, bool succeeded, tl_edge edge)
{
    return succeeded ? lapses : ~lapses - (edge == TL_END);
}

/* Marks a reading as worthless: neither the interval before it nor the one after counts. */
static inline void tl_raw_spoil(tl_raw *raw, uint64_t *lapses)
{
    raw->lapses = *lapses + 1;
    *lapses += 2;
}

#endif
