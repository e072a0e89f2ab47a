/* RunSpecifiedBenchmarks. Standard output gets what Google Benchmark would write there, so that
 * scripts can read it, and our own table goes to standard error. */
#include "core/base/file.h"
#include "core/view/text.h"
#include "measure/gbench/print.h"
#include "measure/suite/passes.h"
#include "runtime/bench/worker.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NARROWEST_NAME = 10 };

/* Standard output, or the file. */
typedef struct report_target {
    const tally_gbench_reporter *reporter; /* the program's own, or NULL */
    tally_gbench_style style;
    bool is_display;
    tl_printer printer;
} report_target;

typedef struct gbench_session {
    tl_arena arena;
    tl_gbench_settings settings;
    tl_instances instances;
    tl_run run;
    tl_suite suite;
    TL_LIST(tl_instance_rows) results;
    report_target targets[2];
    size_t target_count;
} gbench_session;

static tally_gbench_style display_style(const tl_gbench_settings *settings)
{
    bool is_chosen = settings->colour != TALLY_GBENCH_UNSET;
    return (tally_gbench_style){settings->format,
                                is_chosen ? settings->colour : tl_printer_for(STDOUT_FILENO).colour,
                                .tabular = settings->tabular};
}

tally_gbench_style tally_gbench_display_style(void)
{
    TL_KEEP_ERRNO;
    tl_arena arena = {0};
    tl_gbench_settings settings = tl_gbench_settings_get(&arena);
    tl_arena_free(&arena);
    return display_style(&settings);
}

/* Nobody would see the counts beside JSON or CSV, so they are taken only if our flags are given. */
static bool shows_own_table(const tl_gbench_settings *settings)
{
    return settings->has_own_flags ||
           (settings->format == TALLY_GBENCH_CONSOLE && !settings->dry_run);
}

static void choose_metrics(tl_gbench_settings *settings, tl_arena *arena)
{
    tl_bench_options *options = &settings->own.bench;
    if (options->exact)
        return;
    if (options->metrics)
        options->metrics = tl_arena_format(arena, "%s," TL_METRIC_CPU_TIME, options->metrics);
    else
        options->metrics = shows_own_table(settings) && !settings->dry_run ? "+" TL_METRIC_CPU_TIME
                                                                           : TL_METRIC_CPU_TIME;
    TL_EACH(name, &settings->perf_counters)
        options->metrics =
            tl_arena_format(arena, "%s,%s", options->metrics, tl_perf_counter_metric(*name, arena));
}

static int check_targets(const gbench_session *s, tally_error *err)
{
    const tl_gbench_settings *settings = &s->settings;
    if (s->targets[1].reporter && !settings->out)
        return tl_fail(err, EINVAL,
                       "the program has a file reporter; name its file with --benchmark_out=FILE");
    if (settings->own.bench.exact &&
        (settings->out || settings->format != TALLY_GBENCH_CONSOLE || settings->dry_run))
        return tl_fail(err, EINVAL,
                       "--exact takes no times, which --benchmark_out, --benchmark_format and "
                       "--benchmark_dry_run need; save the run with --out");
    return settings->out ? tl_file_check_writable(settings->out, err) : 0;
}

static size_t name_width(const gbench_session *s)
{
    size_t longest = NARROWEST_NAME, suffix = 0;
    TL_EACH(instance, &s->instances.all) {
        longest = TL_MAX(longest, strlen(instance->name));
        if (instance->row.repetitions < 2)
            continue;
        suffix = TL_MAX(suffix, strlen("_stddev"));
        for (size_t i = 0; i < instance->family->statistic_count; i++)
            suffix = TL_MAX(suffix, 1 + strlen(instance->family->statistics[i].name));
    }
    return longest + suffix;
}

/* Returns false if a reporter wants nothing run. */
static bool begin_report(report_target *target, size_t width)
{
    target->style.name_width = width;
    if (target->reporter)
        return target->reporter->begin(target->reporter->ctx, width);
    tl_gbench_print(&target->printer, &target->style, TALLY_GBENCH_PRINT_CONTEXT, NULL, 0);
    if (target->is_display && target->style.format != TALLY_GBENCH_JSON) {
        tl_main_print(&target->printer, STDERR_FILENO);
        target->printer = (tl_printer){0};
    }
    return true;
}

static bool hides_repetitions(const gbench_session *s, const tl_instance_rows *rows,
                              bool is_display)
{
    const tally_gbench_family *family = rows->instance->family;
    bool in_file = s->settings.report_aggregates_only;
    bool on_display = in_file || s->settings.display_aggregates_only;
    if (family->display_aggregates_only != TALLY_GBENCH_UNSET) { /* either of its calls sets this */
        in_file = family->report_aggregates_only > 0;
        on_display = family->display_aggregates_only;
    }
    return rows->repetitions.count > 1 && rows->aggregates.count &&
           (is_display ? on_display : in_file);
}

static void pass_on(const report_target *target, const tl_gbench_rows *rows, tl_gbench_rows *all,
                    tl_arena *arena)
{
    if (target->reporter && rows->count)
        target->reporter->rows(target->reporter->ctx, rows->items, rows->count);
    TL_EACH(row, rows)
        TL_APPEND(arena, all, *row);
}

static int end_report(gbench_session *s, report_target *target)
{
    tl_gbench_rows all = {0};
    TL_EACH(rows, &s->results) {
        if (!hides_repetitions(s, rows, target->is_display))
            pass_on(target, &rows->repetitions, &all, &s->arena);
        pass_on(target, &rows->aggregates, &all, &s->arena);
    }
    if (target->reporter) {
        tl_text_put(&target->printer.text, target->reporter->end(target->reporter->ctx));
    } else {
        tl_gbench_print(&target->printer, &target->style, TALLY_GBENCH_PRINT_ROWS, all.items,
                        all.count);
        tl_gbench_print(&target->printer, &target->style, TALLY_GBENCH_PRINT_END, NULL, 0);
    }
    tally_error err;
    if (s->arena.failed && tl_no_memory(&err))
        return tl_main_refuse(&err);
    if (target->is_display)
        return tl_main_print(&target->printer, tl_descriptor_beside(s->settings.own.out));
    int failure = tl_file_save(s->settings.out, &target->printer.text, 0666, &err);
    tl_printer_free(&target->printer);
    return failure ? tl_main_refuse(&err) : TL_MAIN_FINE;
}

static void gather_rows(gbench_session *s)
{
    TL_EACH(trial, &s->suite.trials) {
        const tl_instance *instance = tl_instance_of(&s->instances, trial);
        if (!instance)
            continue;
        tl_instance_rows rows = tl_instance_rows_of(instance, trial, &s->settings, &s->arena);
        tl_observers_run(&rows, trial, &s->arena);
        TL_APPEND(&s->arena, &s->results, rows);
    }
    tl_instance_rows *all = s->results.items;
    for (size_t from = 0, to = 1; to <= s->results.count; to++) {
        if (to == s->results.count || all[to].instance->family != all[from].instance->family) {
            tl_complexity_add(all + from, to - from, s->settings.unit, &s->arena);
            from = to;
        }
    }
}

static void complain_of_omissions(gbench_session *s)
{
    TL_EACH(remark, &s->settings.remarks)
        tl_complain("%s", *remark);
    TL_EACH(name, &s->settings.perf_counters) {
        const tl_run_metric *metric =
            TL_FIND(&s->run.metrics, tl_perf_counter_metric(*name, &s->arena));
        if (metric && metric->missing)
            tl_complain("--benchmark_perf_counters: %s is missing: %s", *name, metric->missing);
    }
}

static int report(gbench_session *s)
{
    const char *out = s->settings.own.out;
    int status = TL_MAIN_FINE;
    if (s->target_count)
        gather_rows(s);
    for (size_t i = 0; i < s->target_count; i++)
        status |= end_report(s, &s->targets[i]);
    if (shows_own_table(&s->settings)) {
        if (s->target_count)
            tl_write_all(STDERR_FILENO, "\n", 1);
        status |= tl_main_report(&s->run,
                                 s->target_count ? STDERR_FILENO : tl_descriptor_beside(out), out);
    }
    complain_of_omissions(s);
    TL_EACH(trial, &s->suite.trials)
        status = !status && trial->crashed ? TL_MAIN_BENCHMARK_FAILED : status;
    return status;
}

static int measure(gbench_session *s)
{
    tally_error err;
    const tl_gbench_settings *settings = &s->settings;
    s->targets[0].style = display_style(settings);
    s->targets[0].is_display = true;
    s->targets[1].style = (tally_gbench_style){settings->out_format, .tabular = settings->tabular};
    s->target_count = settings->own.bench.exact ? 0 : 1 + (settings->out != NULL);
    if (check_targets(s, &err) || tl_suite_require_trials(&s->suite, &err))
        return tl_main_refuse(&err);
    bool is_wanted = true;
    for (size_t i = 0; i < s->target_count; i++)
        is_wanted &= begin_report(&s->targets[i], name_width(s));
    if (!is_wanted)
        s->suite.trials.count = s->run.benchmarks.count = 0;
    else if (tl_main_measure(&s->suite, settings->own.out,
                             settings->dry_run ? tl_suite_try_once : tl_suite_measure, &err))
        return tl_main_refuse(&err);
    return report(s);
}

static int list(const gbench_session *s)
{
    tl_printer printer = {0};
    if (!s->settings.list)
        printer = tl_benchmark_names(&s->run);
    for (size_t i = 0; s->settings.list && i < s->suite.trials.count; i++) {
        const tl_instance *instance = tl_instance_of(&s->instances, &s->suite.trials.items[i]);
        tl_text_visible(&printer.text, instance ? instance->name : s->suite.trials.items[i].name);
        tl_text_put(&printer.text, "\n");
    }
    return tl_main_print(&printer, STDOUT_FILENO);
}

static int control(gbench_session *s, const char *filter, unsigned earlier_suites)
{
    tally_error err;
    int status = TL_MAIN_FINE;
    choose_metrics(&s->settings, &s->arena);
    if (tl_main_open(&s->suite, &s->run, &s->settings.own, s->settings.argv, &err))
        status = tl_main_refuse(&err);
    else if (!s->suite.unfiltered)
        tl_complain("Failed to match any benchmarks against regex: %s", *filter ? filter : ".");
    else if (s->settings.list || s->settings.own.bench.list)
        status = list(s);
    else {
        s->suite.target.earlier_suites = earlier_suites;
        status = measure(s);
    }
    tl_main_close(&s->suite);
    return status;
}

size_t tally_gbench_run(const char *filter, const tally_gbench_reporter *display,
                        const tally_gbench_reporter *file)
{
    TL_KEEP_ERRNO;
    static unsigned calls;
    unsigned earlier_suites = calls++;
    gbench_session s = {.targets = {{.reporter = display}, {.reporter = file}}};
    s.settings = tl_gbench_settings_get(&s.arena);
    tally_error err;
    if (tl_instances_open(&s.instances, filter, &s.settings, &s.arena, &err))
        tl_gbench_give_up(&err);
    if (tl_worker_is_wanted() && earlier_suites == tl_worker_earlier_suites()) {
        tl_worker_serve();
        exit(TL_MAIN_FINE);
    }
    int status = tl_worker_is_wanted() ? TL_MAIN_FINE : control(&s, filter, earlier_suites);
    if (status)
        exit(status);
    tl_instances_close(&s.instances);
    tl_arena_free(&s.arena);
    return s.instances.all.count;
}

int tally_gbench_main(int argc, char **argv)
{
    tally_gbench_initialize(&argc, argv, NULL);
    if (tally_gbench_report_unrecognized(argc, argv))
        return 1; /* as Google Benchmark's own main does */
    tally_gbench_run(tally_gbench_flag("benchmark_filter"), NULL, NULL);
    return TL_MAIN_FINE;
}
