/* The benchmarks of one program, while they are being measured.
 *
 * The controller, which is the program itself or the tally command, measures each benchmark in
 * several passes (passes.h). A pass starts fresh copies of the program, called workers, and has
 * each run some batches of steps (runner.h). Every worker gives one sample of each metric, and in
 * the end the samples become the run's figures (summary.c).
 *
 * A trial is one benchmark with all that is known about it so far. A slot is one metric's place in
 * the lists of values that workers send. */
#ifndef TL_MEASURE_SUITE_SUITE_H
#define TL_MEASURE_SUITE_SUITE_H

#include "measure/suite/connection.h"
#include "measure/suite/options.h"
#include <regex.h>

/* What is known so far about one metric of one benchmark. */
typedef struct tl_series {
    tl_reals samples; /* a cost per step from each worker */
    /* The least cost per step that any batch had. With tally_steps, it is the long run's least less
     * the short run's. */
    double least_long, least_short;
    double coverage;
    double far_cost;      /* per step, over `far_steps`; NaN if unknown */
    uint64_t steps;       /* that it was counted over, where it may depend on them; else 0 */
    const char *why;      /* why it was missing, or NULL */
    const char *unsteady; /* the likely cause, should a repeatable figure vary */
} tl_series;

/* The repeatable figures cover this many steps, unless those take milliseconds each. */
enum { TL_USUAL_COUNTED_STEPS = 100 };

/* Six timed workers are the fewest that give a 95% interval. Many short ones beat a few long ones.
 */
enum { TL_LEAST_WORKERS = 6, TL_USUAL_WORKERS = 60 };

/* The two sides of a comparison take the same steps, unless one is this many times faster. */
enum { TL_UNLIKE_SIDES = 8 };

/* A batch that takes this long is not made longer, or run more often, for a steadier figure. */
#define TL_LONG_BATCH_NS 1e7

/* How a benchmark is to be run, as the pilot pass found. */
typedef struct tl_pace {
    bool differential;      /* it uses tally_steps, so a short run is taken from a long one */
    uint64_t fixed_batch;   /* from tally_batch, or 0 */
    uint64_t group;         /* where its loop takes steps in groups: how many; else 0 */
    uint64_t steps;         /* in a timed batch, or extra in a long run */
    uint64_t counted_steps; /* the same, for the repeatable figures */
    uint64_t far_steps;     /* a few milliseconds' worth, to find a cost that comes seldom */
    uint64_t mean_steps;    /* from the long pass: what a fair mean takes, if steps are uneven */
    bool takes_means;       /* a worker's time is then the mean of its batches, not the median */
    double step_ns;         /* the measured time of a step */
    double step_wall_ns;    /* the same, with its pauses */
    double batch_ns;        /* the wall time of a batch, or of a short and a long run */
    double start_ns;        /* the wall time before a worker's first batch */
    double empty_step_ns;
    /* From the exact pass: the work of one step with its pauses, and of the rest of a worker's
     * life. It is in instructions, with allowances for what is slow to simulate. */
    double step_work, start_work;
    double step_syscalls;
    bool threaded, has_spans, has_children;
} tl_pace;

/* One benchmark. */
typedef struct tl_trial {
    const char *name;
    struct tl_suite *suite;
    tl_run_benchmark *result;
    tl_pace pace;
    tl_series *series; /* one for each slot */
    const tl_listed_benchmark *listed;
    const tl_call_report *pilot_call; /* its first, or NULL */
    TL_LIST(tl_call_report) calls;    /* the last of each timed worker */
    bool crashed;                     /* its error is not one that it gave itself */
    double spent_ns, timed_ns;
    uint64_t timed_waits;                  /* how often its timed batches blocked */
    double timed_cpu_ns, timed_own_cpu_ns; /* in them: of all threads, and of the calling one */
    bool is_watched;                       /* these three are for crowding.c */
    double watched_ns, free_cpu_ns;
    double overhead_ns; /* ours, per step, that was taken out of the time */
} tl_trial;

typedef struct tl_suite {
    tl_bench_target target;
    const tl_bench_options *options;
    tl_run *run; /* its arena holds everything here */
    const char *metric_list, *preload;
    tl_cpus cpus;
    tl_cpu_level cpu_level;
    tl_sim_processor processor;
    TL_LIST(tl_slot) slots;
    TL_LIST(tl_trial) trials;
    size_t unfiltered;    /* how many benchmarks the program has */
    double cut_search_ns; /* what the long pass covered, if flags cut it to under half; else 0 */
    bool had_slow_spells; /* and a warning has said so */
    struct tl_symbols *symbols;
} tl_suite;

/* Checks the options, and asks the program for its benchmarks and metrics. `run` is empty. */
int tl_suite_open(tl_suite *suite, const tl_bench_target *target, const tl_bench_options *options,
                  tl_run *run, tally_error *err);

/* Its first step, which sets `cpus`, `cpu_level` and `processor` from `options`. */
int tl_suite_check_options(tl_suite *suite, tally_error *err);

/* Compiles a pattern for benchmarks' names. `flag` and what it was `given` are for the message. */
int tl_filter_compile(regex_t *filter, const char *pattern, const char *flag, const char *given,
                      tally_error *err);

/* Fails if there is no benchmark to run. */
int tl_suite_require_trials(const tl_suite *suite, tally_error *err);

/* Turns what the trials have found so far into the run's figures, in place of any earlier ones. */
void tl_suite_summarise(tl_suite *suite);

/* Once the figures are in the run, these add the warnings about them. */
void tl_advise_on_benchmarks(const tl_suite *suite);
void tl_advise_on_machine(const tl_suite *suite);

void tl_suite_close(tl_suite *suite);

static inline bool tl_trial_is_live(const tl_trial *trial)
{
    return !trial->result->error && !trial->result->skipped;
}

/* The trial whose result has this name, which in `tally ab` two different ones may share; or NULL.
 */
tl_trial *tl_trial_find(const tl_suite *suite, const char *name);

/* The number of a metric's slot; -1 if it is not measured, or is NULL. */
int tl_slot_number(const tl_suite *suite, const char *metric);

bool tl_slot_is_in(const tl_slot *slot, const char *pass);

/* Whether any metric belongs to the pass, and is not known to be missing. */
bool tl_suite_needs(const tl_suite *suite, const char *pass);

#endif
