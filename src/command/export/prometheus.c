/* Prometheus's text format, version 0.0.4. */
#include "command/export/formats.h"
#include "command/export/put.h"
#include "core/base/format.h"
#include "core/run/merge/spans.h"
#include <ctype.h>
#include <math.h>
#include <string.h>

enum { USUAL_HISTOGRAMS = 200 };

/* A histogram's bounds, in steps of half an octave: from 16 ns, or a count of 1, up to 2^37. */
enum { FIRST_TIME_STEP = 8, LAST_STEP = 74 };

/* A family's samples must stand together, whichever run they come from. */
typedef struct family {
    const char *name;
    const char *meaning; /* what it was made from, since two names may come out alike */
    tl_text samples;
} family;

typedef struct prometheus_writer {
    tl_arena *arena;
    TL_LIST(family) families;
    tl_text draft;
    tl_index label_sets;
} prometheus_writer;

static const char *keep_draft(prometheus_writer *w)
{
    const char *kept = tl_arena_copy(w->arena, tl_text_string(&w->draft));
    w->arena->failed |= w->draft.failed;
    tl_text_truncate(&w->draft, 0);
    return kept;
}

static void put_word(tl_text *out, const char *word)
{
    for (bool gap = true; *word; word++) {
        bool plain = isalnum((unsigned char)*word);
        tl_text_put(out, plain && gap ? "_" : "");
        tl_text_repeat(out, (char)tolower((unsigned char)*word), plain);
        gap = !plain;
    }
}

static void put_label(tl_text *out, const char *name, const char *value)
{
    if (!value)
        return;
    tl_text_put(out, out->length ? "," : "");
    tl_text_put(out, name);
    tl_text_put(out, "=\"");
    tl_put_escaped(out, value, "\\\"", TL_AFTER_BACKSLASH);
    tl_text_put(out, "\"");
}

/* The result is valid until the next call. */
static family *family_of(prometheus_writer *w, const char *name, const char *type,
                         const char *meaning)
{
    family *f;
    while ((f = TL_FIND(&w->families, name)) && strcmp(f->meaning, meaning) != 0)
        name = tl_arena_format(w->arena, "tally_other%s", name + strlen("tally"));
    if (f || !(f = TL_PUSH(w->arena, &w->families)))
        return f;
    *f = (family){.name = name, .meaning = meaning};
    tl_text_format(&f->samples, "# HELP %s ", name);
    tl_put_escaped(&f->samples, meaning, "\\", TL_AFTER_BACKSLASH);
    tl_text_format(&f->samples, "\n# TYPE %s %s\n", name, type);
    return f;
}

static void put_sample(family *f, const char *suffix, const char *labels, const char *bound,
                       double value)
{
    if (!f || !isfinite(value))
        return;
    tl_text *out = &f->samples;
    tl_text_put(out, f->name);
    tl_text_put(out, suffix);
    tl_text_put(out, *labels || bound ? "{" : "");
    tl_text_put(out, labels);
    if (bound)
        tl_text_format(out, "%sle=\"%s\"", *labels ? "," : "", bound);
    tl_text_put(out, *labels || bound ? "} " : " ");
    if (value == floor(value))
        tl_json_number(out, value);
    else
        tl_text_format(out, "%.15g", value);
    tl_text_put(out, "\n");
}

static bool is_time(const tl_metric_column *column)
{
    return strcmp(column->unit, "ns") == 0;
}

static family *column_family(prometheus_writer *w, const tl_section *section,
                             const tl_metric_column *column, const char *aspect, const char *type)
{
    static const char *const units[][2] = {{"ns", "seconds"},
                                           {"bytes", "bytes"},
                                           {"bytes/s", "bytes per second"},
                                           {"count/s", "per second"},
                                           {"share", "ratio"}};
    /* promtool objects to the name of a type inside a name. */
    tl_text_put(&w->draft, "tally");
    put_word(&w->draft, strcmp(section->kind->name, "gauge") ? section->kind->name : "reading");
    put_word(&w->draft, aspect);
    put_word(&w->draft, column->metric);
    for (size_t i = 0; i < TL_COUNT(units); i++)
        if (!strcmp(column->unit, units[i][0]) && !strstr(column->metric, units[i][1]))
            put_word(&w->draft, units[i][1]);
    put_word(&w->draft, strcmp(type, "counter") ? "" : "total");
    const char *meaning =
        tl_arena_format(w->arena, "%s: %s%s%s%s.", section->kind->title, aspect, *aspect ? " " : "",
                        column->metric, !strcmp(type, "histogram") ? ", one at a time" : "");
    return family_of(w, keep_draft(w), type, meaning);
}

/* Histograms can be added across programs only if all have the same bounds, whatever their data.
 * These are 1 and 1.5 times each power of two, which are edges of our own buckets too. */
static void put_histogram(family *f, const char *labels, const tl_metric_column *column,
                          const tl_section_entry *entry)
{
    const tl_histogram *histogram = entry->histogram;
    double scale = is_time(column) ? 1e9 : 1, seen = 0, sum = 0;
    size_t at = 0;
    char bound[32];
    for (int step = is_time(column) ? FIRST_TIME_STEP : 0; step <= LAST_STEP; step++) {
        double edge = ldexp(step % 2 ? 1.5 : 1, step / 2);
        if (step == 1) /* no count lies between 1 and 2 */
            continue;
        for (; at < histogram->count; at++) {
            const tl_bucket *bucket = &histogram->items[at];
            if (tl_bucket_middle((unsigned)bucket->index) * column->bucket_unit > edge)
                break;
            seen += (double)bucket->count;
        }
        tl_format(bound, sizeof bound, "%.12g", edge / scale);
        put_sample(f, "_bucket", labels, bound, seen);
    }
    TL_EACH(bucket, histogram)
        sum += tl_bucket_middle((unsigned)bucket->index) * (double)bucket->count;
    double count = (double)tl_histogram_count(histogram), mean = tl_entry_get(entry, TL_STAT_MEAN);
    put_sample(f, "_bucket", labels, "+Inf", count);
    put_sample(f, "_sum", labels, NULL,
               (isnan(mean) ? sum * column->bucket_unit : mean * count) / scale);
    put_sample(f, "_count", labels, NULL, count);
}

static void put_statistic(prometheus_writer *w, const tl_section *section,
                          const tl_metric_column *column, const char **labels, tl_statistic s,
                          const char *aspect)
{
    if (!(column->known & TL_BIT(s)))
        return;
    bool counts = column->type == TL_RUNNING_TOTAL && (s == TL_STAT_VALUE || s == TL_STAT_SELF);
    family *f = column_family(w, section, column, aspect, counts ? "counter" : "gauge");
    for (size_t i = 0; i < section->count; i++)
        put_sample(f, "", labels[i], NULL,
                   tl_entry_get(&column->entries[i], s) / (is_time(column) ? 1e9 : 1));
}

static void put_column(prometheus_writer *w, const tl_section *section,
                       const tl_metric_column *column, const char **labels, size_t limit)
{
    /* The name of a span's total has "inclusive" in it, which keeps it apart from the histogram's.
     */
    bool needs_own_name =
        column->known & TL_BIT(TL_STAT_VALUE) && strcmp(section->kind->name, "span") != 0;
    family *f = NULL;
    for (size_t i = 0; i < section->count && i < limit; i++) {
        if (!column->entries[i].histogram)
            continue;
        f = f ? f : column_family(w, section, column, needs_own_name ? "each" : "", "histogram");
        put_histogram(f, labels[i], column, &column->entries[i]);
    }
    put_statistic(w, section, column, labels, TL_STAT_VALUE,
                  column->known & TL_BIT(TL_STAT_SELF) ? "inclusive" : "");
    put_statistic(w, section, column, labels, TL_STAT_SELF, "self");
    put_statistic(w, section, column, labels, TL_STAT_LOW, "low");
    put_statistic(w, section, column, labels, TL_STAT_HIGH, "high");
}

/* Prometheus drops a series that repeats another's labels, so namesakes are numbered. */
static const char *row_labels(prometheus_writer *w, const tl_section *section, size_t row,
                              const char *run, uint64_t section_number)
{
    put_label(&w->draft, "run", run);
    if (!(section->kind->traits & TL_ONE_ROW))
        put_label(&w->draft, section->kind->noun, section->rows[row].name);
    const char *labels = keep_draft(w);
    size_t before = w->label_sets.keys.count;
    if (tl_index_of(&w->label_sets, labels, section_number) == before)
        return labels;
    return tl_arena_format(w->arena, "%s,row=\"%zu\"", labels, row);
}

/* A series for each path would be too many, so spans of one name are added. Only the first `limit`
 * names need their histograms. */
static tl_run_spans by_name(tl_arena *arena, const tl_run_spans *spans, size_t limit)
{
    tl_span_merger merger = {.arena = arena, .flat = true};
    TL_EACH(span, spans) {
        tl_run_span bare = *span;
        bare.slowest = bare.latest = (tl_run_calls){0};
        int64_t known = tl_merger_find(&merger, -1, span->name);
        merger.brief = (known < 0 ? merger.spans.count : (size_t)known) >= limit;
        tl_merger_add(&merger, &(tl_run_spans){&bare, 1, 1});
    }
    tl_spans_settle(&merger.spans);
    return merger.spans;
}

static void put_run(prometheus_writer *w, const tl_exposed *exposed, size_t limit)
{
    tl_run flat = *exposed->run;
    flat.profile.spans = by_name(w->arena, &exposed->run->profile.spans, limit);
    tl_report report = tl_report_of(w->arena, &flat, &(tl_view){0});
    TL_EACH(section, &report.sections) {
        const char **labels = tl_arena_alloc(w->arena, section->count, sizeof *labels);
        if (!labels || !(section->kind->traits & TL_HAS_SERIES))
            continue;
        for (size_t i = 0; i < section->count; i++)
            labels[i] = row_labels(w, section, i, exposed->name, (uintptr_t)section);
        TL_EACH(column, &section->columns)
            if (column->unit)
                put_column(w, section, column, labels, limit);
    }
}

static void put_state(prometheus_writer *w, const tl_exposed *exposed)
{
    put_label(&w->draft, "run", exposed->name);
    const char *labels = keep_draft(w);
    put_sample(family_of(w, "tally_run_up", "gauge", "Whether the run's file could be read."), "",
               labels, NULL, exposed->run != NULL);
    if (!isnan(exposed->saved))
        put_sample(family_of(w, "tally_run_saved_timestamp_seconds", "gauge",
                             "When the run's file was last written."),
                   "", labels, NULL, exposed->saved);
}

void tl_export_prometheus(tl_printer *printer, const tl_exposed *runs, size_t count, size_t limit)
{
    prometheus_writer w = {.arena = &printer->scratch, .label_sets.arena = &printer->scratch};
    for (size_t i = 0; i < count; i++) {
        put_state(&w, &runs[i]);
        if (runs[i].run)
            put_run(&w, &runs[i], limit ? limit : USUAL_HISTOGRAMS);
    }
    TL_EACH(f, &w.families) {
        tl_text_add(&printer->text, tl_text_string(&f->samples), f->samples.length);
        printer->text.failed |= f->samples.failed;
        tl_text_free(&f->samples);
    }
    tl_text_free(&w.draft);
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    tl_export_prometheus(printer, &(tl_exposed){export->run, NULL, NAN}, 1, export->view->limit);
    return 0;
}

const tl_export_format tl_export_as_prometheus = {"prometheus", ".prom", TL_TAKES_LIMIT, write_run,
                                                  NULL};
