#include "command/load/from_gbench.h"

#include "core/base/format.h"
#include "core/base/index.h"
#include "core/base/strings.h"
#include "core/json/value.h"
#include "core/run/reduce.h"
#include "core/stats/sample.h"
#include <math.h>

enum { MOST_METRICS = 4096 };

/* What a benchmark's figures come from. A better kind of row replaces a lesser. */
typedef enum basis { NOTHING, MEAN, MEDIAN, REPETITIONS } basis;

typedef struct rows_taken {
    basis basis;
    tl_reals byte_rates, item_rates;
} rows_taken;

typedef struct gbench_import {
    tl_run *run;
    const char *path;
    tally_error *err;
    tl_index names;
    rows_taken *taken; /* of each benchmark */
} gbench_import;

static const char *text_of(const tl_json *object, const char *key)
{
    return tl_json_member(object, key)->string;
}

static const char *copy_of(const gbench_import *im, const tl_json *object, const char *key)
{
    return tl_arena_copy(&im->run->arena, text_of(object, key));
}

static double number_of(const tl_json *object, const char *key)
{
    return tl_json_member(object, key)->number;
}

static bool is_true(const tl_json *object, const char *key)
{
    return tl_json_member(object, key)->type == TL_JSON_TRUE;
}

static bool is_figure(const tl_json *value)
{
    return value->type == TL_JSON_NUMBER || value->type == TL_JSON_NULL;
}

static uint64_t count_of(const tl_json *object, const char *key)
{
    double number = number_of(object, key);
    return number >= 0 && number < (double)INT64_MAX ? (uint64_t)number : 0;
}

/* Before version 1.5, only the end of its name tells that a row is an aggregate. */
static basis classify(const gbench_import *im, const tl_json *row, const char **name)
{
    static const char *const known[] = {"mean", "median", "stddev", "cv", "BigO", "RMS", NULL};
    const char *type = text_of(row, "run_type"), *tail = strrchr(*name, '_');
    const char *aggregate = text_of(row, "aggregate_name");
    bool has_suffix = tail && tl_is_one_of(tail + 1, known);
    if (type ? strcmp(type, "aggregate") != 0 : !has_suffix)
        return REPETITIONS;
    if (!aggregate)
        aggregate = tail ? tail + 1 : "";
    if (has_suffix)
        *name = tl_arena_format(&im->run->arena, "%.*s", (int)(tail - *name), *name);
    if (strcmp(aggregate, "median") == 0)
        return MEDIAN;
    return strcmp(aggregate, "mean") == 0 ? MEAN : NOTHING;
}

/* "sort/64/real_time" is sort/real_time at 64. */
static void find_argument(tl_arena *arena, tl_run_benchmark *benchmark)
{
    const char *name = benchmark->name;
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        size_t digits = strspn(slash + 1, "0123456789");
        const char *rest = slash + 1 + digits;
        if (digits && (!*rest || *rest == '/') && tl_scan_real(slash + 1, &benchmark->arg)) {
            benchmark->family = tl_arena_format(arena, "%.*s%s", (int)(slash - name), name, rest);
            return;
        }
    }
    benchmark->arg = NAN;
}

static tl_run_benchmark *benchmark_named(gbench_import *im, const char *name)
{
    tl_run *run = im->run;
    size_t at = tl_index_of(&im->names, name, 0);
    if (at < run->benchmarks.count)
        return &run->benchmarks.items[at];
    tl_run_benchmark *added = tl_shape_push(&tl_benchmark_shape, &run->arena, &run->benchmarks);
    if (added) {
        added->name = name;
        find_argument(&run->arena, added);
    }
    return added;
}

static void add_sample(tl_run *run, tl_run_benchmark *benchmark, const char *name, double value)
{
    tl_run_metric *metric = tl_run_metric_get(run, name);
    tl_figure *figure = TL_FIND(&benchmark->per_step, name);
    if (!figure)
        figure = tl_shape_push(&tl_figure_shape, &run->arena, &benchmark->per_step);
    if (!metric || !figure)
        return;
    metric->source = "Google Benchmark";
    figure->name = metric->name;
    TL_APPEND(&run->arena, &figure->samples, value);
}

static void add_counter(tl_run *run, tl_run_benchmark *benchmark, const char *key, double value)
{
    /* clang-format off */
    static const char *const not_counters[] = {
        "family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads",
        "iterations", "real_time", "cpu_time", TL_METRIC_TIME, TL_METRIC_CPU_TIME, "bytes_per_second",
        "items_per_second", "total_allocated_bytes", "net_heap_growth", "label", NULL};
    /* clang-format on */
    /* The figures of its memory manager are metrics of ours, and so have their traits. */
    if (strcmp(key, "allocs_per_iter") == 0)
        add_sample(run, benchmark, TL_METRIC_ALLOCS, value);
    else if (strcmp(key, "max_bytes_used") == 0)
        add_sample(run, benchmark, TL_METRIC_PEAK_BYTES, value);
    else if (!tl_is_one_of(key, not_counters))
        add_sample(run, benchmark, key, value);
}

static double nanoseconds_in(const char *unit)
{
    tl_amount units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    return tl_amount_of(&(tl_amounts){units, TL_COUNT(units), 0}, unit ? unit : "ns");
}

static int add_figures(gbench_import *im, tl_run_benchmark *b, rows_taken *rows, const tl_json *row)
{
    double scale = nanoseconds_in(text_of(row, "time_unit"));
    if (isnan(scale) || !is_figure(tl_json_member(row, "real_time")))
        return tl_fail(im->err, EINVAL,
                       "'%s' is damaged: %.100s should have %s; restore it, or measure again",
                       im->path, b->name,
                       isnan(scale) ? "a time_unit of ns, us, ms or s" : "a number as real_time");
    add_sample(im->run, b, TL_METRIC_TIME, number_of(row, "real_time") * scale);
    if (!is_true(row, TL_GBENCH_NO_CPU_TIME))
        add_sample(im->run, b, TL_METRIC_CPU_TIME, number_of(row, "cpu_time") * scale);
    TL_EACH(member, &row->items) {
        if (is_figure(member))
            add_counter(im->run, b, member->key, member->number);
        if (im->run->metrics.count > MOST_METRICS)
            return tl_fail(im->err, EINVAL, "'%s' has more than 4,096 counters; keep fewer",
                           im->path);
    }
    TL_APPEND(&im->run->arena, &rows->byte_rates, number_of(row, "bytes_per_second"));
    TL_APPEND(&im->run->arena, &rows->item_rates, number_of(row, "items_per_second"));
    return 0;
}

static bool note_trouble(const gbench_import *im, const tl_json *row, const char *flag,
                         const char *key, const char **trouble)
{
    if (!is_true(row, flag))
        return false;
    *trouble = text_of(row, key) ? copy_of(im, row, key) : "no reason was given";
    return true;
}

static int add_row(gbench_import *im, const tl_json *row, size_t number)
{
    const char *name = copy_of(im, row, "name");
    if (!name)
        return tl_fail(im->err, EINVAL,
                       "'%s' is damaged: benchmarks[%zu] should have a name; restore it, or "
                       "measure again",
                       im->path, number);
    basis offered = classify(im, row, &name);
    if (offered == NOTHING)
        return 0;
    tl_run_benchmark *benchmark = benchmark_named(im, name);
    if (!benchmark)
        return tl_no_memory(im->err);
    rows_taken *taken = &im->taken[benchmark - im->run->benchmarks.items];
    if (note_trouble(im, row, "error_occurred", "error_message", &benchmark->error) ||
        note_trouble(im, row, "skipped", "skip_message", &benchmark->skipped) ||
        offered < taken->basis)
        return 0;
    if (taken->basis == REPETITIONS && number_of(row, "repetition_index") == 0)
        TL_WARN(im->run, "several benchmarks are named %s, and are taken for one; rename them",
                name);
    if (offered > taken->basis) {
        benchmark->per_step.count = 0;
        *taken = (rows_taken){.basis = offered};
    }
    benchmark->steps = offered == REPETITIONS ? count_of(row, "iterations") : 0;
    benchmark->label = copy_of(im, row, "label");
    benchmark->threads = strstr(name, "/threads:") ? count_of(row, "threads") : 0;
    benchmark->manual_time = strstr(name, "/manual_time");
    return add_figures(im, benchmark, taken, row);
}

static void settle(tl_run *run, const rows_taken *taken)
{
    bool repeated = false;
    TL_EACH(benchmark, &run->benchmarks) {
        const rows_taken *rows = &taken[benchmark - run->benchmarks.items];
        repeated |= rows->byte_rates.count > 1;
        benchmark->bytes_per_second = tl_median_of(&run->arena, &rows->byte_rates);
        benchmark->items_per_second = tl_median_of(&run->arena, &rows->item_rates);
        benchmark->workers = 1;
        if (benchmark->error)
            benchmark->per_step.count = 0;
        TL_EACH(figure, &benchmark->per_step) {
            tl_figure_reduce(&run->arena, figure, TL_NOISY_SAMPLES, NULL);
            figure->why = isnan(figure->value) ? "Google Benchmark gave no number" : NULL;
        }
    }
    tl_growth_fit_all(run);
    if (repeated)
        TL_WARN(run,
                "Google Benchmark repeats within one process, so these intervals leave out the "
                "difference between one process and the next");
}

static void read_context(const gbench_import *im, const tl_json *context)
{
    tl_run *run = im->run;
    run->machine = tl_shape_new(&tl_machine_shape, &run->arena);
    run->program = tl_shape_new(&tl_program_shape, &run->arena);
    if (!run->machine || !run->program)
        return;
    run->machine->host = copy_of(im, context, "host_name");
    run->machine->cpus = count_of(context, "num_cpus");
    run->program->name = copy_of(im, context, "executable");
    run->program->date = copy_of(im, context, "date");
    if (is_true(context, "cpu_scaling_enabled"))
        TL_WARN(run, "CPU frequency scaling was on, so times may be noisy");
}

int tl_run_from_gbench(tl_run *run, const char *path, const char *text, tally_error *err)
{
    tl_arena scratch = {0};
    tl_scanner scanner = tl_scan_start(text);
    scanner.lenient = true; /* the library writes NaN and Infinity bare, which is not JSON */
    const tl_json json = tl_json_read(&scanner, &scratch),
                  *rows = tl_json_member(&json, "benchmarks");
    gbench_import im = {run,
                        path,
                        err,
                        {.arena = &run->arena},
                        tl_arena_alloc(&scratch, rows->items.count, sizeof *im.taken)};
    int status = scratch.failed ? tl_no_memory(err) : 0;
    if (!status && rows->type != TL_JSON_ARRAY)
        status = tl_fail(err, EINVAL, "'%s' is damaged: %s; restore it, or measure again", path,
                         scanner.fault ? scanner.fault : "benchmarks should be an array");
    for (size_t i = 0; !status && i < rows->items.count; i++)
        status = add_row(&im, &rows->items.items[i], i);
    read_context(&im, tl_json_member(&json, "context"));
    if (!status)
        settle(run, im.taken);
    tl_text_free(&scanner.string);
    tl_arena_free(&scratch);
    return run->arena.failed ? tl_no_memory(err) : status;
}
