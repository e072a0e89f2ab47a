/* Google Benchmark's JSON. Each worker process is a repetition. */
#include "command/export/formats.h"
#include "command/export/put.h"
#include "command/load/from_gbench.h"
#include "core/run/merge/spans.h"
#include <math.h>
#include <string.h>

typedef enum summary { REPETITION, MEAN, MEDIAN, STDDEV, SUMMARIES } summary;

typedef struct gbench_writer {
    tl_printer *printer;
    size_t rows, family;
} gbench_writer;

static void put_string(tl_text *out, const char *prefix, const char *string)
{
    tl_text_put(out, prefix);
    tl_json_string(out, string);
}

static double pick(const tl_figure *figure, summary how, size_t repetition, size_t repetitions)
{
    const tl_reals *samples = &figure->samples;
    if (how == MEDIAN || samples->count < 2 || (how == REPETITION && samples->count != repetitions))
        return how == STDDEV && !isnan(figure->value) ? 0 : figure->value;
    if (how == REPETITION)
        return isnan(samples->items[repetition]) ? figure->value : samples->items[repetition];
    double sum = 0, squares = 0, count = 0;
    TL_EACH(sample, samples) {
        sum += isnan(*sample) ? 0 : *sample;
        count += !isnan(*sample);
    }
    TL_EACH(sample, samples)
        squares += isnan(*sample) ? 0 : pow(*sample - sum / count, 2);
    return how == MEAN ? sum / count : sqrt(squares / fmax(1, count - 1));
}

static void open_row(gbench_writer *w, const char *name, summary how, size_t repetition,
                     size_t count, uint64_t threads)
{
    static const char *const names[] = {NULL, "mean", "median", "stddev"};
    tl_text *out = &w->printer->text;
    put_string(out, w->rows++ ? ",\n  {\"name\": " : "\n  {\"name\": ",
               how ? tl_arena_format(&w->printer->scratch, "%s_%s", name, names[how]) : name);
    tl_put_number(out, ", \"family_index\": ", (double)w->family);
    put_string(out, ", \"per_family_instance_index\": 0, \"run_name\": ", name);
    put_string(out, ", \"run_type\": ", how ? "aggregate" : "iteration");
    tl_put_number(out, ", \"repetitions\": ", (double)count);
    if (how)
        put_string(out, ", \"aggregate_unit\": \"time\", \"aggregate_name\": ", names[how]);
    else
        tl_put_number(out, ", \"repetition_index\": ", (double)repetition);
    tl_put_number(out, ", \"threads\": ", (double)TL_MAX(threads, 1));
    tl_text_put(out, ", \"time_unit\": \"ns\"");
}

static bool is_reserved(const char *key)
{
    /* clang-format off */
    static const char *const keys[] = {
        TL_METRIC_TIME, TL_METRIC_CPU_TIME, "name", "family_index", "per_family_instance_index",
        "run_name", "run_type", "repetitions", "repetition_index", "threads", "time_unit",
        "iterations", "real_time", "cpu_time", "aggregate_name", "aggregate_unit",
        "bytes_per_second", "items_per_second", "label"};
    /* clang-format on */
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

static void put_counter(tl_text *out, const char *name, double value)
{
    if (!isfinite(value))
        return;
    put_string(out, ", ", name);
    tl_put_number(out, ": ", value);
}

/* Consumers do arithmetic on cpu_time, so it must be a number even where it was not measured. */
static void put_times(tl_text *out, double iterations, double time, double cpu_time)
{
    put_counter(out, "iterations", iterations);
    put_counter(out, "real_time", time);
    put_counter(out, "cpu_time", isnan(cpu_time) ? time : cpu_time);
    tl_text_put(out, isnan(cpu_time) ? ", \"" TL_GBENCH_NO_CPU_TIME "\": true" : "");
}

static void put_row(gbench_writer *w, const tl_run_benchmark *b, summary how, size_t at,
                    size_t count)
{
    tl_text *out = &w->printer->text;
    const tl_figure *time = TL_FIND(&b->per_step, TL_METRIC_TIME),
                    *cpu = TL_FIND(&b->per_step, TL_METRIC_CPU_TIME);
    open_row(w, b->name, how, at, count, b->threads);
    put_times(out, how ? (double)count : (double)TL_MAX(b->steps, 1), pick(time, how, at, count),
              cpu ? pick(cpu, how, at, count) : NAN);
    if (how != STDDEV) {
        double faster = time->value / pick(time, how, at, count);
        put_counter(out, "bytes_per_second", b->bytes_per_second * faster);
        put_counter(out, "items_per_second", b->items_per_second * faster);
    }
    TL_EACH(figure, &b->per_step)
        if (!is_reserved(figure->name))
            put_counter(out, figure->name, pick(figure, how, at, count));
    if (b->label)
        put_string(out, ", \"label\": ", b->label);
    tl_text_put(out, "}");
}

/* The library gives these rows zeros for their times, and its tools expect that. */
static void put_unmeasured(gbench_writer *w, const tl_run_benchmark *b)
{
    tl_text *out = &w->printer->text;
    open_row(w, b->name, REPETITION, 0, 1, b->threads);
    if (b->error)
        put_string(out, ", \"error_occurred\": true, \"error_message\": ", b->error);
    else
        put_string(out, ", \"skipped\": true, \"skip_message\": ",
                   b->skipped ? b->skipped : "it was not timed");
    put_times(out, 0, 0, 0);
    tl_text_put(out, "}");
}

static bool put_benchmark(gbench_writer *w, const tl_run_benchmark *b)
{
    const tl_figure *time = TL_FIND(&b->per_step, TL_METRIC_TIME);
    if (b->error || b->skipped || !time || isnan(time->value)) {
        put_unmeasured(w, b);
        return b->error || b->skipped;
    }
    size_t count = TL_MAX(time->samples.count, 1);
    for (size_t i = 0; i < count; i++)
        put_row(w, b, REPETITION, i, count);
    for (summary how = MEAN; count > 1 && how < SUMMARIES; how++)
        put_row(w, b, how, 0, count);
    return true;
}

/* A dashboard of benchmarks can also follow spans: each name, with its cost per call. */
static void put_spans(gbench_writer *w, const tl_run_spans *spans)
{
    tl_text *out = &w->printer->text;
    tl_span_merger flat = {.arena = &w->printer->scratch, .flat = true, .brief = true};
    tl_merger_add(&flat, spans);
    TL_EACH(span, &flat.spans) {
        double time = tl_span_per_call(span, TL_METRIC_TIME);
        if (!isfinite(time))
            continue;
        open_row(w, span->name, REPETITION, 0, 1, 1);
        put_times(out, span->calls, time, tl_span_per_call(span, TL_METRIC_CPU_TIME));
        TL_EACH(metric, &span->metrics)
            if (!is_reserved(metric->name) && !metric->numerator)
                put_counter(out, metric->name, tl_span_per_call(span, metric->name));
        tl_text_put(out, "}");
        w->family++;
    }
}

static void put_context(tl_text *out, const tl_run *run)
{
    const tl_machine *machine = run->machine ? run->machine : &(const tl_machine){0};
    const tl_program *program = run->program ? run->program : &(const tl_program){0};
    put_string(
        out, "{\"context\": {\"executable\": ", program->name ? program->name : tl_run_title(run));
    if (program->date)
        put_string(out, ", \"date\": ", program->date);
    if (machine->host)
        put_string(out, ", \"host_name\": ", machine->host);
    put_counter(out, "num_cpus", machine->cpus ? (double)machine->cpus : NAN);
    tl_text_put(out, ", \"caches\": [], \"library_version\": \"tally " TL_VERSION "\"},\n");
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    const tl_run *run = export->run;
    gbench_writer w = {.printer = printer};
    bool any = false;
    put_context(&printer->text, run);
    tl_text_put(&printer->text, " \"benchmarks\": [");
    for (; w.family < run->benchmarks.count; w.family++)
        any |= put_benchmark(&w, &run->benchmarks.items[w.family]);
    put_spans(&w, &run->profile.spans);
    double time = tl_run_total(run, TL_METRIC_TIME);
    if (!w.rows && !isnan(time)) {
        open_row(&w, tl_run_title(run), REPETITION, 0, 1, 1);
        put_times(&printer->text, 1, time, tl_run_total(run, TL_METRIC_CPU_TIME));
        tl_text_put(&printer->text, "}");
    }
    tl_text_put(&printer->text, "\n ]}\n");
    if (any || w.rows > run->benchmarks.count)
        return 0;
    return tl_fail(export->err, EINVAL,
                   "this run has no times, which Google Benchmark's format needs; measure "
                   "without --exact, or use --format csv");
}

const tl_export_format tl_export_as_gbench = {"gbench", ".gbench.json", 0, write_run, NULL};
