/* The part of a run that the span profiler fills. */
#ifndef TL_CORE_RUN_PROFILE_H
#define TL_CORE_RUN_PROFILE_H

#include "core/run/flow.h"
#include "core/run/timeline.h"

/* One metric of one span. */
typedef struct tl_span_metric {
    const char *name;
    double total, self;
    tl_spread spread; /* over finished, outermost calls */
    double p50, p90, p99;
    double coverage; /* the share that was counted, if not all */
    /* Calls that `total` leaves out, as after a merge with a run that lacks the metric; or NaN. */
    double uncounted;
    bool peak;                           /* totals combine by the greatest */
    const char *numerator, *denominator; /* of a ratio, which has only a total and a self */
    const char *missing;                 /* why there is no total */
    tl_histogram histogram;
} tl_span_metric;

/* One call of a span. */
typedef struct tl_run_call {
    uint64_t thread;
    double ended; /* since the profile began */
    const char *note;
    tl_amounts metrics;     /* time comes first */
    double self;            /* time outside every child */
    tl_amounts children;    /* time in the costliest ones */
    const char *waited_for; /* the lock or queue of its longest wait */
} tl_run_call;

enum { TL_KEPT_CALLS = 3 };
typedef TL_LIST(tl_run_call) tl_run_calls;

/* A name appears once on any path from a root: a recursive call counts in its ancestor. */
typedef struct tl_run_span {
    const char *name;
    int64_t parent;
    double calls;
    uint64_t recursive;  /* calls made inside another call of this span */
    uint64_t unfinished; /* still open, or left without being ended */
    uint64_t measured;   /* under sampling, the calls that the figures come from */
    int64_t suspended;   /* not saved: calls that left in a task, less those that came in one */
    bool estimated;
    TL_LIST(tl_span_metric) metrics;
    tl_run_calls slowest, latest; /* in that order */
} tl_run_span;

typedef TL_LIST(tl_run_span) tl_run_spans;

typedef struct tl_run_thread {
    const char *name;
    uint64_t id;     /* 0 for the pool of ended threads */
    uint64_t pooled; /* how many threads that stands for */
    bool ended;
    tl_thread_usage *usage; /* NULL if it was not read */
    tl_run_spans spans;     /* without histograms or calls; empty if it is the only thread */
} tl_run_thread;

/* The thread CPU time of one fixed workload. */
typedef struct tl_run_probe {
    const char *name;
    tl_spread spread;
} tl_run_probe;

typedef TL_LIST(tl_run_probe) tl_baseline;

/* Embedded in a run, and in each benchmark. */
typedef struct tl_run_profile {
    tl_run_spans spans;
    TL_LIST(tl_run_thread) threads;
    uint64_t span_steps;      /* if set, calls, totals and selves are per step, over this many */
    uint64_t span_sample;     /* one tree in this many was measured */
    tl_amounts span_overhead; /* what one span cost, which no figure includes */
    tl_baseline cpu_baseline;
    tl_run_flow flow;
    tl_timeline *timeline; /* NULL unless TALLY_TIMELINE asked for one */
} tl_run_profile;

extern const tl_shape tl_profile_shape, tl_span_shape, tl_span_metric_shape, tl_call_shape;

/* NaN if the span lacks the metric. */
double tl_span_total(const tl_run_span *span, const char *metric);
double tl_span_self(const tl_run_span *span, const char *metric);

/* Spans have these two metrics whenever the program has locks, or queues. */
typedef enum tl_wait_kind { TL_LOCK_WAIT, TL_QUEUE_WAIT, TL_WAIT_KINDS } tl_wait_kind;
#define TL_OFF_CPU_TIME "off-cpu-time"

const char *tl_wait_metric(tl_wait_kind kind);

/* Gives a span that metric, with a 0 for each call that it has no figure for. */
void tl_span_pad_waits(tl_arena *arena, tl_run_span *span, tl_wait_kind kind);

/* Adds calls of one value to a metric's spread and histogram. */
void tl_span_metric_add(tl_arena *arena, tl_span_metric *metric, uint64_t value, uint64_t count);

/* Any percentile, with `share` from 0 to 1; NaN if the run does not tell. */
double tl_span_quantile(const tl_span_metric *metric, double share);

#endif
