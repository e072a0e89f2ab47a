#include "measure/suite/suite.h"

#include "core/base/format.h"
#include "core/base/platform.h"
#include "core/run/simulator.h"
#include "core/symbols/symbols.h"
#include <math.h>
#include <string.h>

enum { USUAL_TIMEOUT = 30 };

tl_trial *tl_trial_find(const tl_suite *suite, const char *name)
{
    const tl_run_benchmark *result = TL_FIND(&suite->run->benchmarks, name);
    return result ? &suite->trials.items[result - suite->run->benchmarks.items] : NULL;
}

int tl_slot_number(const tl_suite *suite, const char *metric)
{
    const tl_slot *slot = metric ? TL_FIND(&suite->slots, metric) : NULL;
    return slot ? (int)(slot - suite->slots.items) : -1;
}

bool tl_slot_is_in(const tl_slot *slot, const char *pass)
{
    return slot->pass && strcmp(slot->pass, pass) == 0;
}

bool tl_suite_needs(const tl_suite *suite, const char *pass)
{
    TL_EACH(slot, &suite->slots)
        if (tl_slot_is_in(slot, pass) && !slot->about.missing)
            return true;
    return false;
}

static int choose_cpus(tl_suite *suite, const char *list, tally_error *err)
{
    tl_cpus allowed;
    if (!tl_parse_ranges(list, suite->cpus.words, TL_COUNT(suite->cpus.words)))
        return tl_fail(err, EINVAL, "--pin takes processors, such as 2 or 0-3, not '%s'", list);
    if (tl_cpus_allowed(&allowed) == -ENOTSUP)
        return tl_fail(err, ENOTSUP, TL_NEEDS_LINUX("--pin") ", so drop it");
    for (size_t cpu = 0; cpu < TL_MOST_CPUS; cpu++)
        if (tl_cpus_have(&suite->cpus, cpu) && !tl_cpus_have(&allowed, cpu))
            return tl_fail(err, EINVAL,
                           "--pin: this process may not use processor %zu; choose "
                           "from those that `taskset -cp $$` lists",
                           cpu);
    suite->target.cpus = &suite->cpus;
    return 0;
}

int tl_suite_check_options(tl_suite *suite, tally_error *err)
{
    const tl_bench_options *options = suite->options;
    suite->target.timeout = options->timeout > 0 ? options->timeout : USUAL_TIMEOUT;
    if (options->exact && options->latency)
        return tl_fail(err, EINVAL, "--exact takes no times, and --latency does; choose one");
    if (options->cpu_level && tl_cpu_level_parse(options->cpu_level, &suite->cpu_level) != 0)
        return tl_fail(err, EINVAL, "--cpu-level takes x86-64-v2, x86-64-v3 or native, not '%s'",
                       options->cpu_level);
    if (!tl_bench_simulates(options) && tl_bench_asks_to_simulate(options))
        return tl_fail(err, EINVAL, "--metrics names a simulated figure; drop --simulate=off");
    if (tl_bench_simulates(options) &&
        tl_simulator_choose(options->simulate, &suite->processor, err) != 0)
        return err->code;
    return options->pin ? choose_cpus(suite, options->pin, err) : 0;
}

static int take_slots(tl_suite *suite, const tl_worker_reply *reply, tally_error *err)
{
    TL_EACH(offered, &reply->slots) {
        tl_slot slot = *offered;
        bool unwanted = suite->options->exact && tl_slot_is_in(&slot, TL_TIMED_PASS);
        if (unwanted && !slot.hidden && strcmp(slot.about.name, TL_METRIC_TIME) != 0)
            return tl_fail(err, EINVAL,
                           "'%s' is not repeatable, so --exact cannot give it; drop "
                           "one or the other",
                           slot.about.name);
        slot.hidden |= unwanted || TL_FIND(&suite->slots, slot.about.name);
        slot.about.missing = unwanted ? "--exact takes no times; leave that flag out" : NULL;
        TL_APPEND(&suite->run->arena, &suite->slots, slot);
    }
    return suite->slots.count ? 0 : tl_fail(err, EPROTO, "the program offered no metrics");
}

static void add_benchmark(tl_suite *suite, const tl_listed_benchmark *listing)
{
    tl_run *run = suite->run;
    TL_APPEND(&run->arena, &suite->trials, {listing->name, suite, .listed = listing});
    tl_run_benchmark *result = tl_shape_push(&tl_benchmark_shape, &run->arena, &run->benchmarks);
    if (result) {
        result->name = listing->name;
        result->family = listing->family;
        result->arg = listing->arg;
        result->threads = listing->threads;
        result->manual_time = listing->manual_time;
    }
}

int tl_filter_compile(regex_t *filter, const char *pattern, const char *flag, const char *given,
                      tally_error *err)
{
    char reason[128];
    int failure = regcomp(filter, pattern, REG_EXTENDED | REG_NOSUB);
    if (!failure)
        return 0;
    regerror(failure, filter, reason, sizeof reason);
    return tl_fail(err, EINVAL, "%s '%s' is not a regular expression: %s; for any text, write .*",
                   flag, given, reason);
}

static int take_benchmarks(tl_suite *suite, const tl_worker_reply *reply, tally_error *err)
{
    const char *pattern = suite->options->filter;
    regex_t filter;
    if (pattern && tl_filter_compile(&filter, pattern, "--filter", pattern, err))
        return err->code;
    TL_EACH(listing, &reply->benchmarks)
        if (!pattern || regexec(&filter, listing->name, 0, NULL, 0) == 0)
            add_benchmark(suite, listing);
    if (pattern)
        regfree(&filter);
    suite->unfiltered = reply->benchmarks.count;
    return 0;
}

static void prepare_trials(tl_suite *suite)
{
    tl_arena *arena = &suite->run->arena;
    suite->trials.count = arena->failed ? 0 : suite->trials.count;
    TL_EACH(trial, &suite->trials) {
        tl_series *series = tl_arena_alloc(arena, suite->slots.count, sizeof *series);
        for (size_t i = 0; series && i < suite->slots.count; i++)
            series[i] = (tl_series){
                .least_long = INFINITY, .least_short = INFINITY, .coverage = 1, .far_cost = NAN};
        trial->series = series;
        trial->result = &suite->run->benchmarks.items[trial - suite->trials.items];
    }
}

/* What cpu-time covers is then up to each benchmark, so no one worker can describe it. */
static void describe_cpu_time(tl_suite *suite, const tl_worker_reply *listing)
{
    tl_slot *slot = TL_FIND(&suite->slots, TL_METRIC_CPU_TIME);
    TL_EACH(listed, &listing->benchmarks) {
        if (slot && (listed->thread_cpu_time || listed->google)) {
            slot->about.scope = "each benchmark's own threads, or the process if it chooses that";
            slot->about.source = "clock_gettime";
        }
    }
}

static void describe_origin(tl_suite *suite, const tl_worker_reply *listing)
{
    tl_run *run = suite->run;
    run->label = suite->options->label;
    run->machine = tl_machine_describe(&run->arena);
    run->program = tl_program_describe(&run->arena, suite->target.argv);
    if (!run->machine || !run->program)
        return;
    run->machine->libc = listing->libc;
    run->program->compiler = listing->compiler;
    run->program->tally = listing->tally;
    suite->preload = listing->preload;
    if (listing->unoptimised)
        TL_WARN(run, "the benchmarks were compiled without optimisation; build them with -O2");
}

static int query_program(tl_suite *suite, tl_worker_reply *listing, tl_worker_reply *metrics,
                         tally_error *err)
{
    tl_arena *arena = &suite->run->arena;
    tl_worker_request list = {.command = TL_LIST_BENCHMARKS};
    tl_connection connection;
    int status = tl_connection_open(&connection, &suite->target,
                                    &(tl_worker_options){.in_process = suite->target.serve}, err);
    if (status)
        tl_error_set(err, -status, "'%s' does not work as a tally benchmark: it %s",
                     suite->target.argv[0], err->message);
    status = status ? status : tl_connection_ask(&connection, &list, 0, listing, arena, err);
    suite->metric_list = tl_bench_metric_list(suite->options, &listing->built_in_metrics, arena);
    tl_worker_request open = {
        .command = TL_OPEN_METER, .metrics = suite->metric_list, .pass = TL_NO_PASS};
    status = status ? status : tl_connection_ask(&connection, &open, 0, metrics, arena, err);
    tl_connection_close(&connection);
    return status;
}

int tl_suite_open(tl_suite *suite, const tl_bench_target *target, const tl_bench_options *options,
                  tl_run *run, tally_error *err)
{
    *suite = (tl_suite){.target = *target, .options = options, .run = run};
    tl_worker_reply listing = {0}, metrics = {0};
    if (tl_suite_check_options(suite, err) || query_program(suite, &listing, &metrics, err) ||
        take_slots(suite, &metrics, err) || take_benchmarks(suite, &listing, err))
        return err->code;
    prepare_trials(suite);
    describe_cpu_time(suite, &listing);
    describe_origin(suite, &listing);
    return run->arena.failed ? tl_no_memory(err) : 0;
}

int tl_suite_require_trials(const tl_suite *suite, tally_error *err)
{
    if (suite->trials.count)
        return 0;
    if (!suite->unfiltered)
        return tl_fail(err, ENOENT,
                       "there are no benchmarks; define one with TALLY_BENCH or tally_bench_add");
    return tl_fail(err, ENOENT, "no benchmark matches '%s'; the program's --list prints the names",
                   suite->options->filter);
}

void tl_suite_close(tl_suite *suite)
{
    tl_symbols_close(suite->symbols);
    suite->symbols = NULL;
}
