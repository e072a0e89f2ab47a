/* One call of a benchmark's function, and what that function may ask of us. */
#ifndef TL_RUNTIME_BENCH_BODY_H
#define TL_RUNTIME_BENCH_BODY_H

#include "runtime/bench/registry.h"
#include "runtime/bench/stopwatch.h"

typedef enum tl_stage { TL_BEFORE_LOOP, TL_IN_LOOP, TL_AFTER_LOOP } tl_stage;

/* Whoever calls a benchmark, and decides its steps. */
typedef struct tl_driver {
    /* The steps that the present batch still needs. */
    uint64_t (*wanted)(struct tl_driver *driver);
    /* Steps have been taken, and their intervals are in the stopwatch. Returns whether the loop, if
     * it `can_go_on`, is to take more. */
    bool (*taken)(struct tl_driver *driver, uint64_t steps, bool can_go_on);
    /* The first measured step is about to be taken. */
    void (*set_up)(struct tl_driver *driver);
    /* The steps that a loop starting now could take without a new set-up. */
    uint64_t (*planned)(struct tl_driver *driver);
    bool one_at_a_time;
} tl_driver;

struct tally_bench {
    tl_stopwatch *stopwatch;
    tl_driver *driver;
    const tl_benchmark *benchmark;
    unsigned thread_index;
    bool is_teammate; /* it is one of several threads, whose steps another tally_bench decides */
    /* About this call. */
    tl_stage stage;
    bool paused, measuring;
    uint64_t asked;      /* what tally_steps gave it before any loop, or 0 */
    uint64_t steps;      /* that it was last told to take */
    uint64_t batch_left; /* where it takes only one batch: the steps not yet given out */
    uint64_t length;     /* of the whole loop, where that is settled in advance; else 0 */
    uint64_t loop_left;  /* of those, the steps not yet taken */
    bool surplus;        /* they are no longer wanted, so they go unmeasured */
    tl_call_report report;
    tl_arena report_arena;
    /* What the calls so far have told us. */
    bool uses_loop, has_returned;
    uint64_t fixed_batch;
    double bytes, items;
    bool failed, skipped;
    char message[512];
};

/* Calls the benchmark on all its threads, between its family's set-up and tear-down. */
void tl_body_call(tally_bench *b);

/* The part of that which each thread does. */
void tl_body_run(tally_bench *b);

/* Stands in for the function of a benchmark that has threads. The caller is thread 0. */
void tl_team_run(tally_bench *whole);

static inline bool tl_body_has_ended(const tally_bench *b)
{
    return b->failed || b->skipped;
}

/* Adds one thread's counters, label and rates to those of the whole call. */
void tl_body_merge_report(tally_bench *whole, const tally_bench *thread);

/* Finds what the stopwatch costs, in the passes where that matters. */
void tl_body_calibrate(tl_stopwatch *stopwatch);

/* The time of one step of a loop with no body, in ns. */
double tl_body_empty_step(void);

#endif
