#include "command/load/from_gbench.h"

#include "core/base/format.h"
#include "core/base/index.h"
#include "core/json/scan.h"
#include "core/run/refit.h"
#include <jansson.h>
#include <math.h>
#include <string.h>

enum { MOST_METRICS = 4096 };

/* What a benchmark's figures come from. A better kind of row replaces a lesser. */
typedef enum basis { NOTHING, MEAN, MEDIAN, REPETITIONS } basis;

typedef struct importer {
    tl_run *run;
    const char *path;
    tally_error *err;
    tl_index names;
    basis *bases; /* of each benchmark */
} importer;

/* The library writes NaN and Infinity bare, which is not JSON. */
static json_t *parse(const char *text, json_error_t *error)
{
    tl_text strict = {0};
    bool quoted = false;
    while (*text) {
        size_t undefined = quoted ? 0 : tl_scan_undefined(text);
        size_t length = *text == '\\' && text[1] ? 2 : 1;
        quoted ^= *text == '"';
        tl_text_add(&strict, undefined ? "null" : text, undefined ? 4 : length);
        text += undefined ? undefined : length;
    }
    json_t *json = json_loads(tl_text_string(&strict), JSON_DECODE_INT_AS_REAL, error);
    tl_text_free(&strict);
    return json;
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static const char *copy_of(const importer *im, const json_t *object, const char *key)
{
    return tl_arena_copy(&im->run->arena, text_of(object, key));
}

static double number_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static uint64_t count_of(const json_t *object, const char *key)
{
    double number = number_of(object, key);
    return number >= 0 && number < 9e18 ? (uint64_t)number : 0;
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && strcmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

/* Before version 1.5, only the end of its name tells that a row is an aggregate. */
static basis classify(const importer *im, const json_t *row, const char **name)
{
    static const char *const known[] = {"mean", "median", "stddev", "cv", "BigO", "RMS", NULL};
    const char *type = text_of(row, "run_type"), *tail = strrchr(*name, '_');
    const char *aggregate = text_of(row, "aggregate_name");
    bool has_suffix = tail && is_among(tail + 1, known);
    if (type ? strcmp(type, "aggregate") != 0 : !has_suffix)
        return REPETITIONS;
    aggregate = aggregate ? aggregate : tail ? tail + 1 : "";
    if (has_suffix)
        *name = tl_arena_format(&im->run->arena, "%.*s", (int)(tail - *name), *name);
    return !strcmp(aggregate, "median") ? MEDIAN : !strcmp(aggregate, "mean") ? MEAN : NOTHING;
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

static tl_run_benchmark *benchmark_named(importer *im, const char *name)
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

static void add_sample(tl_run *run, tl_run_benchmark *benchmark, const char *name, const char *unit,
                       double value)
{
    tl_run_metric *metric = tl_run_metric_get(run, name);
    tl_figure *figure = TL_FIND(&benchmark->per_step, name);
    if (!figure)
        figure = tl_shape_push(&tl_figure_shape, &run->arena, &benchmark->per_step);
    if (!metric || !figure)
        return;
    metric->unit = metric->unit ? metric->unit : unit;
    metric->source = "Google Benchmark";
    metric->peak = strcmp(name, "peak-bytes") == 0;
    figure->name = metric->name;
    TL_APPEND(&run->arena, &figure->samples, value);
}

static void add_counter(tl_run *run, tl_run_benchmark *benchmark, const char *key, double value)
{
    static const char *const not_counters[] = {"family_index",
                                               "per_family_instance_index",
                                               "repetitions",
                                               "repetition_index",
                                               "threads",
                                               "iterations",
                                               "real_time",
                                               "cpu_time",
                                               "time",
                                               "cpu-time",
                                               "bytes_per_second",
                                               "items_per_second",
                                               "total_allocated_bytes",
                                               "net_heap_growth",
                                               "label",
                                               NULL};
    if (is_among(key, not_counters))
        return;
    key = !strcmp(key, "allocs_per_iter")  ? "allocs"
          : !strcmp(key, "max_bytes_used") ? "peak-bytes"
                                           : key;
    const char *dash = strrchr(key, '-');
    add_sample(run, benchmark, key, dash && !strcmp(dash, "-bytes") ? "bytes" : "count", value);
}

static double nanoseconds_in(const char *unit)
{
    return !unit || !strcmp(unit, "ns") ? 1
           : !strcmp(unit, "us")        ? 1e3
           : !strcmp(unit, "ms")        ? 1e6
           : !strcmp(unit, "s")         ? 1e9
                                        : NAN;
}

static double running_mean(double mean, uint64_t count, double value)
{
    return count == 1 ? value : mean + (value - mean) / (double)count;
}

static int add_figures(importer *im, tl_run_benchmark *b, json_t *row)
{
    double scale = nanoseconds_in(text_of(row, "time_unit"));
    const json_t *time = json_object_get(row, "real_time");
    if (isnan(scale) || (!json_is_number(time) && !json_is_null(time)))
        return tl_fail(im->err, EINVAL,
                       "'%s' is damaged: %.100s should have %s; restore it, or measure again",
                       im->path, b->name,
                       isnan(scale) ? "a time_unit of ns, us, ms or s" : "a number as real_time");
    add_sample(im->run, b, "time", "ns", number_of(row, "real_time") * scale);
    if (!json_is_true(json_object_get(row, TL_GBENCH_NO_CPU_TIME)))
        add_sample(im->run, b, "cpu-time", "ns", number_of(row, "cpu_time") * scale);
    for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at)) {
        const char *key = json_object_iter_key(at);
        if (json_is_number(json_object_iter_value(at)) || json_is_null(json_object_iter_value(at)))
            add_counter(im->run, b, key, number_of(row, key));
        if (im->run->metrics.count > MOST_METRICS)
            return tl_fail(im->err, EINVAL, "'%s' has more than 4,096 counters; keep fewer",
                           im->path);
    }
    b->workers++;
    b->bytes_per_second =
        running_mean(b->bytes_per_second, b->workers, number_of(row, "bytes_per_second"));
    b->items_per_second =
        running_mean(b->items_per_second, b->workers, number_of(row, "items_per_second"));
    return 0;
}

static bool note_trouble(const importer *im, const json_t *row, const char *flag, const char *key,
                         const char **trouble)
{
    if (!json_is_true(json_object_get(row, flag)))
        return false;
    *trouble = text_of(row, key) ? copy_of(im, row, key) : "no reason was given";
    return true;
}

static int add_row(importer *im, json_t *row, size_t number)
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
    basis *held = &im->bases[benchmark - im->run->benchmarks.items];
    if (note_trouble(im, row, "error_occurred", "error_message", &benchmark->error) ||
        note_trouble(im, row, "skipped", "skip_message", &benchmark->skipped) || offered < *held)
        return 0;
    if (*held == REPETITIONS && number_of(row, "repetition_index") == 0)
        TL_APPEND(&im->run->arena, &im->run->warnings,
                  tl_arena_format(
                      &im->run->arena,
                      "several benchmarks are named %s, and are taken for one; rename them", name));
    if (offered > *held)
        benchmark->per_step.count = benchmark->workers = 0;
    *held = offered;
    benchmark->steps = offered == REPETITIONS ? count_of(row, "iterations") : 0;
    return add_figures(im, benchmark, row);
}

static void settle(tl_run *run)
{
    bool repeated = false;
    TL_EACH(benchmark, &run->benchmarks) {
        repeated |= benchmark->workers > 1;
        benchmark->workers = 1;
        if (benchmark->error)
            benchmark->per_step.count = 0;
        TL_EACH(figure, &benchmark->per_step) {
            tl_figure_refit(&run->arena, figure);
            figure->why = isnan(figure->value) ? "Google Benchmark gave no number" : NULL;
        }
    }
    tl_growth_refit(run);
    if (repeated)
        TL_APPEND(&run->arena, &run->warnings,
                  "Google Benchmark repeats within one process, so these intervals leave out the "
                  "difference between one process and the next");
}

static void read_context(const importer *im, const json_t *context)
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
    if (json_is_true(json_object_get(context, "cpu_scaling_enabled")))
        TL_APPEND(&run->arena, &run->warnings,
                  "CPU frequency scaling was on, so times may be noisy");
}

int tl_run_from_gbench(tl_run *run, const char *path, const char *text, tally_error *err)
{
    json_error_t error;
    json_t *json = parse(text, &error), *rows = json_object_get(json, "benchmarks");
    importer im = {run, path, err, {.arena = &run->arena}, NULL};
    im.bases = tl_arena_alloc(&run->arena, json_array_size(rows), sizeof *im.bases);
    int status = im.bases ? 0 : tl_no_memory(err);
    if (!json_is_array(rows))
        status = tl_fail(err, EINVAL, "'%s' is damaged: %s; restore it, or measure again", path,
                         json ? "benchmarks should be an array" : error.text);
    for (size_t i = 0; !status && i < json_array_size(rows); i++)
        status = add_row(&im, json_array_get(rows, i), i);
    read_context(&im, json_object_get(json, "context"));
    settle(run);
    json_decref(json);
    return run->arena.failed ? tl_no_memory(err) : status;
}
