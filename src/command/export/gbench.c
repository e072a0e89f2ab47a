/* A run as Google Benchmark's JSON. Each worker process is a repetition. */
#include "command/export/formats.h"
#include "command/load/from_gbench.h"
#include "core/base/strings.h"
#include "core/json/write.h"
#include "core/run/merge/spans.h"
#include "core/stats/sample.h"
#include "measure/gbench/print.h"
#include <math.h>

typedef enum summary { REPETITION, MEAN, MEDIAN, STDDEV, SUMMARIES } summary;

typedef struct gbench_writer {
    tl_printer *printer;
    size_t rows;
    /* The row that is being made. */
    tally_gbench_row row;
    TL_LIST(tally_gbench_counter) counters;
} gbench_writer;

/* What the present row shows of a figure, which may be NULL. */
static double pick(const gbench_writer *w, const tl_figure *figure, summary how)
{
    if (!figure)
        return NAN;
    const tl_reals *samples = &figure->samples;
    if (how == MEDIAN || samples->count < 2 ||
        (how == REPETITION && samples->count != (size_t)w->row.repetitions))
        return how == STDDEV && !isnan(figure->value) ? 0 : figure->value;
    if (how == REPETITION) {
        double sample = samples->items[w->row.repetition_index];
        return isnan(sample) ? figure->value : sample;
    }
    tl_reals known = tl_sorted(&w->printer->scratch, samples);
    return (how == MEAN ? tl_mean : tl_stddev)(known.items, known.count);
}

static void begin_family(gbench_writer *w, size_t index, uint64_t threads, size_t repetitions)
{
    w->row = (tally_gbench_row){.label = "",
                                .family_index = (int64_t)index,
                                .threads = (int64_t)TL_MAX(threads, 1),
                                .repetitions = (int64_t)repetitions};
}

static void add_counter(gbench_writer *w, const char *name, double value)
{
    if (isfinite(value))
        TL_APPEND(&w->printer->scratch, &w->counters, {name, .value = value});
}

/* These have places of their own. The writer leaves out any other key that the row already has. */
static void add_metric(gbench_writer *w, const char *name, double value)
{
    static const char *const reserved[] = {TL_METRIC_TIME,
                                           TL_METRIC_CPU_TIME,
                                           "repetition_index",
                                           "aggregate_name",
                                           "aggregate_unit",
                                           "bytes_per_second",
                                           "items_per_second",
                                           "label",
                                           NULL};
    if (!tl_is_one_of(name, reserved))
        add_counter(w, name, value);
}

/* Consumers do arithmetic on cpu_time, so it must be a number even where it was not measured. */
static void put_row(gbench_writer *w, const char *name, double iterations, double time,
                    double cpu_time)
{
    const char *aggregate = w->row.aggregate;
    tl_shown_row shown = {
        .name = aggregate ? tl_arena_format(&w->printer->scratch, "%s_%s", name, aggregate) : name,
        .run_name = name,
        .unit = "ns",
        .iterations = iterations,
        .real_time = time,
        .cpu_time = isnan(cpu_time) ? time : cpu_time,
        .mark = isnan(cpu_time) ? TL_GBENCH_NO_CPU_TIME : NULL,
        .takes_one_line = true};
    w->row.counters = w->counters.items;
    w->row.counter_count = w->counters.count;
    tl_gbench_json_row(w->printer, &w->row, shown, !w->rows++);
    w->counters.count = 0;
}

static void put_figures(gbench_writer *w, const tl_run_benchmark *b, const tl_figure *time,
                        summary how)
{
    static const char *const names[] = {NULL, "mean", "median", "stddev"};
    w->row.kind = how ? TALLY_GBENCH_AGGREGATE : TALLY_GBENCH_REPETITION;
    w->row.aggregate = names[how];
    w->row.label = b->label ? b->label : "";
    if (how != STDDEV) {
        double faster = time->value / pick(w, time, how);
        add_counter(w, "bytes_per_second", b->bytes_per_second * faster);
        add_counter(w, "items_per_second", b->items_per_second * faster);
    }
    TL_EACH(figure, &b->per_step)
        add_metric(w, figure->name, pick(w, figure, how));
    put_row(w, b->name, how ? (double)w->row.repetitions : (double)TL_MAX(b->steps, 1),
            pick(w, time, how), pick(w, TL_FIND(&b->per_step, TL_METRIC_CPU_TIME), how));
}

/* Returns false if the benchmark worked, and yet has no time. */
static bool put_benchmark(gbench_writer *w, const tl_run_benchmark *b, size_t index)
{
    const tl_figure *time = TL_FIND(&b->per_step, TL_METRIC_TIME);
    const char *why = b->error ? b->error : b->skipped;
    if (why || !time || isnan(time->value)) {
        begin_family(w, index, b->threads, 1);
        w->row.outcome = b->error ? TALLY_GBENCH_FAILED : TALLY_GBENCH_SKIPPED;
        w->row.message = why ? why : "it was not timed";
        put_row(w, b->name, 0, 0, 0); /* the library gives these zeros, and its tools expect them */
        return why;
    }
    begin_family(w, index, b->threads, TL_MAX(time->samples.count, 1));
    for (; w->row.repetition_index < w->row.repetitions; w->row.repetition_index++)
        put_figures(w, b, time, REPETITION);
    for (summary how = MEAN; w->row.repetitions > 1 && how < SUMMARIES; how++)
        put_figures(w, b, time, how);
    return true;
}

/* A dashboard of benchmarks can also follow spans: each name, with its cost per call. */
static void put_spans(gbench_writer *w, const tl_run_spans *spans, size_t index)
{
    tl_span_merger flat = {.arena = &w->printer->scratch, .flat = true, .brief = true};
    tl_merger_add(&flat, spans);
    TL_EACH(span, &flat.spans) {
        double time = tl_span_per_call(span, TL_METRIC_TIME);
        if (!isfinite(time))
            continue;
        begin_family(w, index++, 1, 1);
        TL_EACH(metric, &span->metrics)
            if (!metric->numerator)
                add_metric(w, metric->name, tl_span_per_call(span, metric->name));
        put_row(w, span->name, span->calls, time, tl_span_per_call(span, TL_METRIC_CPU_TIME));
    }
}

static void put_string(tl_text *out, const char *prefix, const char *string)
{
    if (!string)
        return;
    tl_text_put(out, prefix);
    tl_json_string(out, string);
}

/* It describes where the run was made, of which less is known than of this machine. */
static void put_context(tl_text *out, const tl_run *run)
{
    const tl_machine *machine = run->machine ? run->machine : &(const tl_machine){0};
    const tl_program *program = run->program ? run->program : &(const tl_program){0};
    put_string(
        out, "{\"context\": {\"executable\": ", program->name ? program->name : tl_run_title(run));
    put_string(out, ", \"date\": ", program->date);
    put_string(out, ", \"host_name\": ", machine->host);
    if (machine->cpus)
        tl_text_format(out, ", \"num_cpus\": %llu", (unsigned long long)machine->cpus);
    tl_text_put(out, ", \"caches\": [], \"library_version\": \"tally " TL_VERSION "\"},\n");
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    const tl_run *run = export->run;
    gbench_writer w = {.printer = printer};
    bool any = false;
    put_context(&printer->text, run);
    tl_text_put(&printer->text, " \"benchmarks\": [");
    for (size_t i = 0; i < run->benchmarks.count; i++)
        any |= put_benchmark(&w, &run->benchmarks.items[i], i);
    put_spans(&w, &run->profile.spans, run->benchmarks.count);
    double time = tl_run_total(run, TL_METRIC_TIME);
    if (!w.rows && !isnan(time)) {
        begin_family(&w, 0, 1, 1);
        put_row(&w, tl_run_title(run), 1, time, tl_run_total(run, TL_METRIC_CPU_TIME));
    }
    tl_text_put(&printer->text, "\n ]}\n");
    if (any || w.rows > run->benchmarks.count)
        return 0;
    return tl_fail(export->err, EINVAL,
                   "this run has no times, which Google Benchmark's format needs; measure "
                   "without --exact, or use --format csv");
}

const tl_export_format tl_export_as_gbench = {"gbench", ".gbench.json", 0, write_run, NULL};
