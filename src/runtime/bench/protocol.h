/* What a controller and a worker say to each other.
 *
 * A message is a JSON object and a NUL. The worker speaks first, with its protocol version; then it
 * answers each request. Unknown keys are ignored. `tally ab` drives binaries built with any earlier
 * release, so a key never changes its meaning, and a controller must do without any new one. */
#ifndef TL_RUNTIME_BENCH_PROTOCOL_H
#define TL_RUNTIME_BENCH_PROTOCOL_H

#include "core/run/run.h"

enum { TL_PROTOCOL = 1 };

/* Every metric list starts with `time`. */
enum { TL_TIME_SLOT = 0 };

/* Commands. */
#define TL_LIST_BENCHMARKS "list"
#define TL_OPEN_METER "open" /* once for each worker, before it runs anything */
#define TL_RUN_BATCHES "run"

/* Passes: each has workers of its own, so that none pays for another. */
#define TL_NO_PASS "none" /* only describes the metrics */
#define TL_TIMED_PASS "timed"
#define TL_HEAP_PASS "heap"
#define TL_EXACT_PASS "exact"
#define TL_SIMULATED_PASS "simulated"
#define TL_LATENCY_PASS "latency"
#define TL_SPANS_PASS "spans"
#define TL_SITES_PASS "sites"

#define TL_LOOP_FORM "loop"
#define TL_STEPS_FORM "steps"

typedef struct tl_batch_order {
    uint64_t steps;
    uint64_t turn; /* which group of counters runs */
    double weight; /* of this batch in a profile: 1, -1, or 0 for a warm-up */
    bool fresh;    /* it starts from a new set-up */
} tl_batch_order;

typedef struct tl_worker_request {
    const char *command;
    const char *metrics, *pass;
    const char *span_metrics;
    bool kernel;
    bool thread_cpu_time; /* cpu-time is to be the calling thread's */
    const char *name;
    TL_LIST(tl_batch_order) orders;
    bool keep; /* stay in the loop, for a further request about the same benchmark */
    /* With `keep`: the steps that those requests will order, if that is known. It lets a loop whose
     * length is fixed in advance serve them all. */
    uint64_t later_steps;
    bool reads_baseline; /* before and after each batch */
} tl_worker_request;

typedef struct tl_listed_benchmark {
    const char *name, *family;
    double arg;
    uint64_t threads; /* 0 unless its family chooses a number */
    bool manual_time, thread_cpu_time;
    bool google; /* it is written for Google Benchmark; only such a one sets the next three */
    uint64_t repetitions;
    double least_seconds, warm_up_seconds; /* for each repetition, and each worker */
} tl_listed_benchmark;

typedef struct tl_user_counter {
    const char *name;
    double value;
    uint64_t flags; /* those of tally_counter */
} tl_user_counter;

/* What a benchmark said of itself in one whole call. */
typedef struct tl_call_report {
    uint64_t steps; /* of each thread */
    double size;
    const char *label;
    TL_LIST(tl_user_counter) counters;
} tl_call_report;

/* A metric, as a worker has it. */
typedef struct tl_slot {
    tl_run_metric about;
    const char *pass; /* NULL for a ratio */
    bool hidden;      /* it is only half of a ratio */
    bool noisy;       /* disturbances inflate it, so its median says more than its mean */
} tl_slot;

typedef struct tl_batch {
    uint64_t steps;    /* of each thread; the values are then divided by the threads */
    double wall;       /* ns, with set-up and pauses */
    double overhead;   /* ns of our own, already taken out of the time */
    tl_reals values;   /* a total for each slot; NaN where missing */
    tl_reals coverage; /* for each slot */
    /* Under the translator: the exact counts of all that `wall` covers, in their own order, and
     * how often measuring started. The first release sends neither. */
    tl_reals all_counts;
    uint64_t intervals;
    /* Of the whole process, and NaN or 0 from the first release: the CPU time within `wall`, how
     * often a thread blocked, and the most bytes that have been resident so far. */
    double cpu;
    double own_cpu; /* the part of `cpu` that the thread which runs the steps used */
    uint64_t waits;
    double resident;
    double baseline; /* ns: the slower reading of the CPU baseline beside it; NaN if not taken */
} tl_batch;

typedef struct tl_worker_reply {
    /* The greeting. */
    uint64_t protocol;
    /* To "list". */
    TL_LIST(tl_listed_benchmark) benchmarks;
    const char *compiler, *libc, *tally;
    tl_strings built_in_metrics; /* those that its release has; the first release does not say */
    bool unoptimised;
    const char *preload; /* a library that workers must preload, to see allocations */
    /* To "open". */
    TL_LIST(tl_slot) slots;
    uint64_t turns;
    /* To "run". */
    tl_run_benchmark *found; /* its error, form, throughput, latency and spans */
    TL_LIST(tl_batch) batches;
    tl_call_report *call; /* the latest to have ended during this request, or NULL */
    tl_strings whys;      /* for each slot, why it was missing, or "" */
    uint64_t fixed_batch; /* from tally_batch */
    double empty_step;    /* ns, of a loop with no body */
    bool threaded, has_spans;
    bool has_children; /* its batches waited for child processes */
    /* To anything. */
    const char *refusal;
} tl_worker_reply;

extern const tl_shape tl_request_shape, tl_reply_shape, tl_slot_shape;

/* A copy with all its text, or NULL when out of memory. */
tl_call_report *tl_call_report_copy(tl_arena *arena, const tl_call_report *from);

#endif
