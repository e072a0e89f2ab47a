#include "runtime/bench/job.h"

#include "core/base/monotonic.h"
#include "core/base/platform.h"
#include "core/base/self.h"
#include "core/base/sort.h"
#include "core/exact/client.h"
#include "runtime/bench/body.h"
#include "runtime/heap/pass.h"
#include "runtime/meter/rusage.h"
#include "runtime/process/baseline.h"
#include "runtime/span/pass.h"
#include <math.h>
#include <string.h>

typedef struct job {
    tl_driver driver;
    tally_bench bench;
    tl_exchange *exchange;
    bool abandoned; /* the controller has gone */
    /* About the present batch, which is the first that the reply lacks. */
    uint64_t steps_taken, started_ns;
    long children_before;
    double baseline_before;
    struct rusage usage_before;
    uint64_t own_cpu_before;
    tl_exact_counts counts_before;
    /* For the breakdown by span or by site, from the batches that have a weight. */
    tl_run_profile long_run, short_run;
    bool has_short_run;
    int64_t weighted_steps;
    /* In the latency pass. */
    uint64_t *buckets;
    double slowest;
} job;

static const tl_batch_order *present_order(const job *j)
{
    const tl_worker_request *request = j->exchange->request;
    size_t done = j->exchange->reply->batches.count;
    bool working = !j->abandoned && !j->exchange->arena->failed;
    return working && done < request->orders.count ? &request->orders.items[done] : NULL;
}

/* Rises whenever a child process has been waited for. */
static long children_so_far(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_minflt;
}

static void note_start(job *j)
{
    j->own_cpu_before = tl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    getrusage(RUSAGE_SELF, &j->usage_before);
    tl_exact_read(true, &j->counts_before);
    j->started_ns = tl_monotonic_ns();
}

static void note_usage(const job *j, tl_batch *batch)
{
    struct rusage usage = j->usage_before;
    getrusage(RUSAGE_SELF, &usage);
    batch->cpu = (double)(tl_usage_cpu_ns(&usage) - tl_usage_cpu_ns(&j->usage_before));
    batch->own_cpu = (double)(tl_clock_ns(CLOCK_THREAD_CPUTIME_ID) - j->own_cpu_before);
    batch->waits = (uint64_t)(usage.ru_nvcsw - j->usage_before.ru_nvcsw);
    batch->resident = (double)usage.ru_maxrss * TL_MAX_RSS_UNIT;
}

static double read_baseline(const job *j)
{
    return j->exchange->request->reads_baseline ? tl_baseline_brief() : NAN;
}

static void begin_batch(job *j)
{
    const tl_batch_order *order = present_order(j);
    tl_stopwatch *stopwatch = j->bench.stopwatch;
    if (!order)
        return;
    tl_meter_turn(stopwatch->meter, (unsigned)order->turn);
    tl_stopwatch_clear(stopwatch);
    stopwatch->weight = TL_ORDER(order->weight, 0);
    j->steps_taken = 0;
    j->children_before = children_so_far();
    note_start(j);
}

static void add_to_breakdown(job *j, uint64_t steps, tl_arena *arena)
{
    int weight = j->bench.stopwatch->weight;
    j->weighted_steps += weight * (int64_t)steps;
    if (j->bench.stopwatch->pass != TL_FOR_SPANS || !weight)
        return;
    j->has_short_run |= weight < 0;
    tl_run_profile *profile = weight < 0 ? &j->short_run : &j->long_run;
    *profile = (tl_run_profile){0};
    arena->failed |= tl_spans_take(arena, tl_shape_clear(&tl_profile_shape, profile)) != 0;
}

static void end_batch(job *j)
{
    tl_stopwatch *stopwatch = j->bench.stopwatch;
    tl_arena *arena = j->exchange->arena;
    tl_worker_reply *reply = j->exchange->reply;
    tl_batch batch = {.steps = j->steps_taken,
                      .wall = (double)(tl_monotonic_ns() - j->started_ns),
                      .overhead = (double)stopwatch->intervals * stopwatch->overhead[0],
                      .intervals = stopwatch->intervals};
    tl_exact_counts counts;
    if (tl_exact_read(true, &counts) == 0)
        for (size_t i = 0; i < TL_EXACT_COUNTS; i++)
            TL_APPEND(arena, &batch.all_counts,
                      (double)(counts.value[i] - j->counts_before.value[i]));
    note_usage(j, &batch);
    double totals[TALLY_MAX_METRICS], coverage[TALLY_MAX_METRICS];
    tl_stopwatch_take(stopwatch, totals, coverage);
    double baseline = read_baseline(j);
    batch.baseline = TL_MAX(j->baseline_before, baseline);
    j->baseline_before = baseline;
    for (unsigned i = 0; i < stopwatch->count; i++) {
        TL_APPEND(arena, &batch.values, totals[i]);
        TL_APPEND(arena, &batch.coverage, coverage[i]);
    }
    TL_APPEND(arena, &reply->batches, batch);
    reply->has_children |= children_so_far() != j->children_before;
    add_to_breakdown(j, batch.steps, arena);
}

static void note_latency(job *j)
{
    double totals[TALLY_MAX_METRICS];
    bool counts = j->bench.stopwatch->weight > 0;
    tl_stopwatch_take(j->bench.stopwatch, totals, NULL);
    double ns = totals[0] > 0 ? totals[0] : 0;
    j->buckets[tl_bucket_of((uint64_t)(ns * 1000))] += counts;
    j->slowest = counts && ns > j->slowest ? ns : j->slowest;
}

static tl_latency *collect_latency(const job *j, tl_arena *arena)
{
    tl_latency *latency = tl_shape_new(&tl_latency_shape, arena);
    for (unsigned i = 0; latency && i < TL_BUCKETS; i++)
        tl_histogram_add(arena, &latency->histogram, i, j->buckets[i]);
    if (latency)
        latency->max = j->slowest;
    return latency;
}

static void complete_reply(const job *j)
{
    const tally_bench *b = &j->bench;
    tl_arena *arena = j->exchange->arena;
    tl_worker_reply *reply = j->exchange->reply;
    tl_run_benchmark *found = reply->found = tl_shape_new(&tl_benchmark_shape, arena);
    if (!found)
        return;
    found->name = b->benchmark->about.name;
    found->error = b->failed ? tl_arena_copy(arena, b->message) : NULL;
    found->skipped = b->skipped ? tl_arena_copy(arena, b->message) : NULL;
    found->form = b->uses_loop ? TL_LOOP_FORM : TL_STEPS_FORM;
    found->bytes_per_step = b->bytes;
    found->items_per_step = b->items;
    found->latency = j->buckets ? collect_latency(j, arena) : NULL;
    tally_error err;
    if (b->stopwatch->pass == TL_FOR_SPANS && j->weighted_steps > 0)
        tl_profile_per_step(arena, &j->long_run, j->has_short_run ? &j->short_run : NULL,
                            (uint64_t)j->weighted_steps, &found->profile);
    if (b->stopwatch->pass == TL_FOR_SITES && j->weighted_steps > 0 &&
        tl_sites_take(arena, (double)j->weighted_steps, &found->sites, &err) != 0)
        reply->refusal = tl_arena_copy(arena, err.message);
    reply->has_spans = tl_spans_ran();
    reply->fixed_batch = b->fixed_batch;
    reply->threaded = tl_self_is_threaded();
    if (!j->exchange->request->orders.count)
        reply->empty_step = tl_body_empty_step();
    for (unsigned i = 0; i < b->stopwatch->count; i++) {
        const char *why = tl_meter_why(b->stopwatch->meter, i);
        TL_APPEND(arena, &reply->whys, tl_arena_copy(arena, why ? why : ""));
    }
}

/* With every batch done, waits inside the loop for more, if the controller asked for that. */
static void await_more(job *j)
{
    tl_exchange *exchange = j->exchange;
    while (!present_order(j) && !j->abandoned && exchange->request->keep && exchange->next) {
        complete_reply(j);
        j->abandoned = !exchange->next(exchange) || !exchange->request->name ||
                       strcmp(exchange->request->name, j->bench.benchmark->about.name) != 0;
    }
}

static uint64_t wanted(tl_driver *driver)
{
    const job *j = (job *)driver;
    const tl_batch_order *order = present_order(j);
    return order && order->steps > j->steps_taken ? order->steps - j->steps_taken : 1;
}

static uint64_t planned(tl_driver *driver)
{
    const job *j = (job *)driver;
    const tl_worker_request *request = j->exchange->request;
    const tl_batch_order *order = present_order(j),
                         *end = request->orders.items + request->orders.count;
    uint64_t steps = wanted(driver);
    if (!order)
        return steps;
    while (++order < end && !order->fresh)
        steps += order->steps;
    return order == end && request->keep ? steps + request->later_steps : steps;
}

static void set_up(tl_driver *driver)
{
    job *j = (job *)driver;
    /* A set-up that will serve many batches is charged to none of them. */
    if (!j->steps_taken && !j->bench.fixed_batch && !j->bench.asked)
        note_start(j);
    if (!j->steps_taken)
        tl_stopwatch_clear(j->bench.stopwatch);
    j->children_before = children_so_far();
}

static bool taken(tl_driver *driver, uint64_t steps, bool can_go_on)
{
    job *j = (job *)driver;
    const tl_batch_order *order = present_order(j);
    if (j->buckets)
        note_latency(j);
    j->steps_taken += steps;
    if (order && (j->steps_taken < order->steps || j->bench.batch_left))
        return can_go_on;
    /* Our work between two batches must not cool the simulated processor's caches. */
    tl_exact_suspend();
    end_batch(j);
    if (can_go_on)
        await_more(j);
    begin_batch(j);
    tl_exact_resume();
    order = present_order(j);
    return can_go_on && order && !order->fresh;
}

void tl_job_run(tl_stopwatch *stopwatch, tl_exchange *exchange)
{
    const char *name = exchange->request->name;
    const tl_benchmark *benchmark = name ? tl_benchmarks_find(name) : NULL;
    if (!benchmark || !stopwatch->meter) {
        exchange->reply->refusal = "its worker does not have this benchmark; register the same "
                                   "names each time the program starts";
        return;
    }
    job j = {.driver = {wanted, taken, set_up, planned, stopwatch->pass == TL_FOR_LATENCY},
             .exchange = exchange};
    j.bench =
        (tally_bench){stopwatch,    &j.driver,   benchmark, .fixed_batch = benchmark->fixed_batch,
                      .bytes = NAN, .items = NAN};
    uint64_t buckets[TL_BUCKETS];
    if (j.driver.one_at_a_time)
        j.buckets = memset(buckets, 0, sizeof buckets);
    j.baseline_before = read_baseline(&j);
    tl_sim_forget_branches();
    begin_batch(&j);
    while (present_order(&j) && !tl_body_has_ended(&j.bench))
        tl_body_call(&j.bench);
    if (j.bench.report.steps)
        exchange->reply->call = tl_call_report_copy(exchange->arena, &j.bench.report);
    tl_arena_free(&j.bench.report_arena);
    complete_reply(&j);
}
