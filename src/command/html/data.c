/* The page's figures. They go by column, which for a large run is a fraction of the file's size. */
#include "command/html/html.h"

#include "command/export/comparison.h"
#include "command/export/put.h"
#include "command/top/locate.h"
#include "core/json/copy.h"
#include "core/view/report.h"
#include "core/view/sampled_threads.h"
#include <math.h>
#include <string.h>

/* A string that the page parses only if it is looked at: each bucket's distance from the one
 * before, then its count. It is empty if there is no histogram. */
static void put_histogram(tl_text *out, const tl_histogram *histogram)
{
    tl_put_json(out, NULL, "\"");
    for (size_t i = 0; histogram && i < histogram->count; i++) {
        const tl_bucket *bucket = &histogram->items[i];
        tl_put_number(out, i ? " " : "", (double)(bucket->index - (i ? bucket[-1].index : 0)));
        tl_put_number(out, " ", (double)bucket->count);
    }
    tl_text_put(out, "\"");
}

/* What few rows have goes in an object, by the row's number. */
static tl_shown key_of(size_t row)
{
    return tl_as_given((double)row);
}

static void put_remarks(tl_text *out, const tl_section *section, const tl_section_entry *entries)
{
    tl_put_json(out, "histograms", "[");
    for (size_t i = 0; i < section->count; i++)
        put_histogram(out, entries[i].histogram);
    tl_text_put(out, "],\"states\":\"");
    for (size_t i = 0; i < section->count; i++)
        tl_text_put(out, entries[i].present ? "=" : " ");
    tl_text_put(out, "\",\"estimated\":{");
    for (size_t i = 0; i < section->count; i++)
        if (entries[i].estimated)
            tl_put_json_number(out, key_of(i).text, entries[i].estimated);
    tl_text_put(out, "},\"notes\":{");
    for (size_t i = 0; i < section->count; i++)
        if (entries[i].note)
            tl_put_json_string(out, key_of(i).text, entries[i].note);
    tl_text_put(out, "}");
}

/* The page shows three figures, so long fractions are only weight. */
static double rounded(double value)
{
    return fabs(value) >= 1e4 ? round(value) : value;
}

static void put_column(tl_text *out, const tl_section *section, const tl_metric_column *column)
{
    tl_put_json(out, NULL, "{");
    tl_put_json_string(out, "metric", column->metric);
    tl_put_json_string(out, "unit", column->unit);
    tl_put_json_number(out, "bucketUnit", column->bucket_unit);
    tl_put_json_number(out, "whole", column->type == TL_RUNNING_TOTAL ? column->whole : NAN);
    tl_put_json(out, "statistics", "{");
    for (tl_statistic s = 0; s < TL_EXPORTED_STATISTICS; s++) {
        if (!(column->known & TL_BIT(s)))
            continue;
        tl_put_json(out, tl_statistic_names[s], "[");
        for (size_t i = 0; i < section->count; i++)
            tl_put_json_number(out, NULL, tl_entry_get(&column->entries[i], s));
        tl_text_put(out, "]");
    }
    tl_text_put(out, "}");
    put_remarks(out, section, column->entries);
    tl_text_put(out, "}");
}

static void put_rows(tl_text *out, const tl_section *section)
{
    tl_put_json(out, "names", "[");
    for (size_t i = 0; i < section->count; i++)
        tl_put_json_string(out, NULL, section->rows[i].name);
    tl_text_put(out, "],\"parents\":[");
    for (size_t i = 0; i < section->count; i++)
        tl_put_json_number(out, NULL, (double)section->rows[i].parent);
    tl_text_put(out, "],\"extras\":{");
    for (size_t i = 0; i < section->count; i++) {
        const tl_section_row *row = &section->rows[i];
        const char *error = tl_entry_of(section, "error", i)->text;
        if (!row->unit && !row->detail && !row->note && !row->label.text && !error)
            continue;
        tl_put_json(out, key_of(i).text, "{");
        tl_put_json_string(out, "unit", row->unit);
        tl_put_json_string(out, "error", error);
        tl_put_json_string(out, "label", row->label.text);
        tl_put_json_string(out, "detail", row->detail);
        tl_put_json_string(out, "note", row->note);
        tl_text_put(out, row->failed ? ",\"failed\":true}" : "}");
    }
    tl_text_put(out, "}");
}

static void put_section(tl_text *out, const tl_section *section)
{
    tl_put_json(out, NULL, "{");
    tl_put_json_string(out, "kind", section->kind->name);
    tl_put_json_string(out, "title", section->kind->title);
    tl_put_json_string(out, "within", section->within);
    tl_put_json_string(out, "note", section->note);
    tl_put_json_string(out, "noun", section->kind->noun);
    tl_put_json_boolean(out, "oneRow", section->kind->traits & TL_ONE_ROW);
    tl_put_json_boolean(out, "longTail", section->kind->traits & TL_LONG_TAIL);
    tl_put_json_boolean(out, "ranked", section->listed_by_rank);
    put_rows(out, section);
    tl_put_json(out, "columns", "[");
    TL_EACH(column, &section->columns)
        put_column(out, section, column);
    /* The text has these too. A thread's id is in its name. */
    TL_EACH(column, &section->unexported)
        if (column->known && strcmp(column->metric, "id") != 0)
            put_column(out, section, column);
    tl_text_put(out, "]}");
}

static void put_thread(tl_text *out, tl_arena *arena, const tl_run_sampled_thread *thread)
{
    const char *process = thread->process ? thread->process : "";
    if (thread->pid)
        process = tl_arena_format(arena, "%s %llu", process, (unsigned long long)thread->pid);
    tl_put_json(out, NULL, "{");
    tl_put_json_string(out, "name", tl_sampled_thread_title(arena, thread));
    tl_put_json_string(out, "process", tl_arena_format(arena, "process %s", process));
    tl_text_put(out, "}");
}

static void put_slicing(tl_text *out, const tl_tree *tree, const tl_run_cpu *profile)
{
    tl_put_json(out, "slicing", "{");
    tl_put_json_number(out, "interval", profile->slicing->interval);
    tl_put_json_number(out, "duration", profile->slicing->duration);
    tl_put_json(out, "threads", "[");
    TL_EACH(thread, &profile->slicing->threads)
        put_thread(out, tree->arena, thread);
    tl_text_put(out, "],\"slices\":[");
    for (size_t i = 0; i < TL_MIN(tree->leaves.count, profile->stacks.count); i++) {
        TL_EACH_SLICE(slice, &profile->stacks.items[i]) {
            tl_put_json_number(out, NULL, (double)tree->leaves.items[i]);
            for (size_t part = 0; part < TL_SLICE_SIZE; part++)
                tl_put_json_number(out, NULL, slice[part]);
        }
    }
    tl_text_put(out, "]}");
}

static void put_tree(tl_text *out, const tl_run *run, const tl_tree *tree,
                     const tl_run_cpu *profile)
{
    tl_put_json(out, NULL, "{");
    tl_put_json_string(out, "source", tl_tree_source_names[tree->source]);
    if (profile && profile->slicing)
        put_slicing(out, tree, profile);
    tl_put_json_boolean(out, "perStep", tree->per_step);
    tl_put_json(out, "names", "[");
    TL_EACH(node, &tree->nodes)
        tl_put_json_string(out, NULL, node->name);
    tl_text_put(out, "],\"parents\":[");
    TL_EACH(node, &tree->nodes)
        tl_put_json_number(out, NULL, (double)node->parent);
    tl_text_put(out, "],\"places\":[");
    TL_EACH(function, &tree->functions)
        tl_put_json_string(out, NULL, tl_function_place(tree->arena, function));
    tl_text_put(out, "],\"functions\":[");
    TL_EACH(node, &tree->nodes)
        tl_put_json_number(out, NULL, (double)node->function);
    tl_text_put(out, "],\"inlined\":\"");
    TL_EACH(node, &tree->nodes) {
        const char *mark = tl_tree_is_folded(tree, node) ? "f" : "i";
        tl_text_put(out, node->inlined ? mark : " ");
    }
    tl_text_put(out, "\"");
    tl_put_json_string(out, "noCallers", tree->no_callers);
    tl_put_json(out, "columns", "[");
    TL_EACH(column, &tree->columns) {
        tl_put_json(out, NULL, "{");
        tl_put_json_string(out, "metric", column->metric);
        tl_put_json_string(out, "unit", column->unit);
        tl_put_json_boolean(out, "estimated", column->estimated);
        tl_put_json_boolean(out, "simulated", tl_run_traits(run, column->metric).simulated);
        tl_put_json(out, "selves", "[");
        for (size_t i = 0; i < tree->nodes.count; i++)
            tl_put_json_number(out, NULL, rounded(tl_tree_self(column, i)));
        tl_text_put(out, "]}");
    }
    tl_text_put(out, "]}");
}

static void put_trees(tl_text *out, tl_arena *arena, const tl_run *run)
{
    const tl_run_cpu *profiles[TL_TREE_SOURCES] = {
        [TL_TREE_CPU] = run->stacks.cpu, [TL_TREE_WALL] = run->stacks.wall};
    for (tl_tree_source source = 0; source < TL_TREE_SOURCES; source++) {
        tl_tree tree = tl_tree_within(arena, run, NULL, source, false);
        if (tree.columns.count && source != TL_TREE_BENCHMARKS)
            put_tree(out, run, &tree, profiles[source]);
    }
}

static void put_histories(tl_text *out, const tl_section *section)
{
    for (size_t i = 0; i < section->count; i++) {
        const tl_history *history = section->rows[i].history;
        if (!history || history->count < 2)
            continue;
        tl_put_json(out, NULL, "{");
        tl_put_json_string(out, "kind", section->kind->name);
        tl_put_json_string(out, "name", section->rows[i].name);
        tl_put_json_number(out, "limit",
                           tl_entry_get(tl_entry_of(section, "capacity", i), TL_STAT_VALUE));
        tl_put_json(out, "points", "[");
        TL_EACH(point, history) {
            tl_put_json(out, NULL, "[");
            tl_put_json_number(out, NULL, point->time);
            tl_put_json_number(out, NULL, point->value);
            tl_text_put(out, "]");
        }
        tl_text_put(out, "]}");
    }
}

static void put_arguments(tl_text *out, const tl_run *run)
{
    for (size_t i = 0; i < run->benchmarks.count; i++) {
        const tl_run_benchmark *benchmark = &run->benchmarks.items[i];
        if (!benchmark->family || isnan(benchmark->arg))
            continue;
        tl_put_json(out, NULL, "{");
        tl_put_json_number(out, "row", (double)i);
        tl_put_json_string(out, "family", benchmark->family);
        tl_put_json_number(out, "arg", benchmark->arg);
        tl_text_put(out, "}");
    }
}

static void put_about(tl_text *out, const tl_run *run)
{
    tl_run about;
    tl_run_init(&about);
    about.label = run->label;
    about.metrics = run->metrics;
    about.growth = run->growth;
    about.warnings = run->warnings;
    about.machine = run->machine;
    about.program = run->program;
    about.profile.span_sample = run->profile.span_sample;
    about.profile.span_overhead = run->profile.span_overhead;
    tl_json_write(out, &tl_run_shape, &about);
}

void tl_html_run_data(tl_text *out, tl_arena *arena, const tl_run *run)
{
    tl_text_put(out, "{");
    tl_put_json_string(out, "title", tl_run_title(run));
    const tl_run_process *process = run->profile.flow.process;
    tl_put_json_boolean(out, "snapshot", process && process->running);
    tl_put_json_boolean(out, "running", tl_run_is_live(run));
    tl_put_json(out, "about", "");
    put_about(out, run);
    tl_put_json(out, "findings", "[");
    tl_strings findings = tl_find_bottlenecks(arena, run);
    TL_EACH(finding, &findings)
        tl_put_json_string(out, NULL, *finding);
    tl_text_put(out, "],\"sections\":[");
    tl_report report = tl_report_of(arena, run, NULL);
    TL_EACH(section, &report.sections)
        if (section->count)
            put_section(out, section);
    tl_text_put(out, "],\"trees\":[");
    put_trees(out, arena, run);
    tl_text_put(out, "],\"histories\":[");
    TL_EACH(section, &report.sections)
        put_histories(out, section);
    tl_text_put(out, "],\"arguments\":[");
    put_arguments(out, run);
    tl_text_put(out, "]}");
}

static void put_listing(tl_text *out, const tl_source_listing *listing)
{
    tl_put_json(out, NULL, "{");
    tl_put_json_string(out, "within", listing->within);
    tl_put_json_string(out, "name", listing->function);
    tl_put_json_string(out, "file", listing->file);
    tl_put_json_string(out, "metric", listing->metric);
    tl_put_json_string(out, "unit", listing->unit);
    tl_put_json_string(out, "note", listing->note);
    tl_put_json_boolean(out, "estimated", listing->estimated);
    tl_put_json_boolean(out, "compared", listing->compared);
    tl_put_json(out, "rows", "[");
    TL_EACH(row, &listing->rows) {
        tl_put_json(out, NULL, "{");
        tl_put_json_number(out, "line", (double)row->line);
        tl_put_json_number(out, "oldLine", (double)row->old_line);
        tl_put_json_number(out, "self", rounded(row->self));
        tl_put_json_number(out, "total", rounded(row->total));
        tl_put_json_number(out, "old", rounded(row->old_total));
        tl_put_json_string(out, "text", row->text);
        tl_put_json_boolean(out, "followsGap", row->follows_gap);
        tl_text_put(out, "}");
    }
    tl_text_put(out, "]}");
}

static void put_side(tl_text *out, tl_arena *arena, const char *key, const tl_run *run)
{
    if (!run)
        return;
    tl_put_json(out, key, "");
    tl_html_run_data(out, arena, run);
}

/* Each cause has its words, and a row has its causes only where the text gives them. */
static void put_comparison(tl_text *out, tl_arena *arena, const tl_comparison *comparison)
{
    tl_comparison alone = *comparison;
    alone.old_run = alone.new_run = NULL;
    tl_shape_detach(&tl_comparison_shape, &alone, arena, false);
    TL_EACH(row, &alone.rows) {
        if (arena->failed)
            return;
        row->causes.count = tl_row_only_explains(row) ? 0 : row->causes.count;
        TL_EACH(cause, &row->causes)
            cause->text = tl_cause_phrase(arena, cause);
    }
    tl_put_json(out, "comparison", "");
    tl_json_write(out, &tl_comparison_shape, &alone);
}

void tl_html_report_data(tl_text *out, tl_arena *arena, const tl_html_contents *contents)
{
    tl_text_put(out, "{\"sources\":[");
    TL_EACH(listing, &contents->listings)
        put_listing(out, listing);
    tl_text_put(out, "]");
    if (contents->comparison) {
        put_comparison(out, arena, contents->comparison);
        put_side(out, arena, "old", contents->comparison->old_run);
    }
    put_side(out, arena, "run", contents->run);
    tl_text_put(out, "}");
}
