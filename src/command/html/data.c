/* The page's figures. They go by column, which for a large run is a fraction of the file's size. */
#include "command/html/html.h"

#include "command/export/put.h"
#include "command/top/locate.h"
#include "core/view/findings.h"
#include "core/view/report.h"
#include "core/view/tree.h"
#include <math.h>
#include <string.h>

static const char *comma(size_t index)
{
    return index ? "," : "";
}

static const char *boolean(bool truth)
{
    return truth ? "true" : "false";
}

/* A string that the page parses only if it is looked at: each bucket's distance from the one
 * before, then its count. */
static void put_histogram(tl_text *out, const tl_histogram *histogram)
{
    uint64_t before = 0;
    TL_EACH(bucket, histogram) {
        tl_put_json_number(out, bucket == histogram->items ? "\"" : " ",
                           (double)(bucket->index - before));
        tl_put_json_number(out, " ", (double)bucket->count);
        before = bucket->index;
    }
    tl_text_put(out, "\"");
}

static void open_sparse(tl_text *out, size_t *written, size_t row)
{
    tl_put_json_number(out, (*written)++ ? ",\"" : "\"", (double)row);
    tl_text_put(out, "\":");
}

static void put_remarks(tl_text *out, const tl_section *section, const tl_section_entry *entries)
{
    size_t written = 0;
    tl_text_put(out, ",\"histograms\":[");
    for (size_t i = 0; i < section->count; i++) {
        tl_text_put(out, comma(i));
        if (entries[i].histogram)
            put_histogram(out, entries[i].histogram);
        else
            tl_text_put(out, "\"\"");
    }
    tl_text_put(out, "],\"states\":\"");
    for (size_t i = 0; i < section->count; i++)
        tl_text_put(out, entries[i].present ? "=" : " ");
    tl_text_put(out, "\",\"estimated\":{");
    for (size_t i = 0, marked = 0; i < section->count; i++) {
        if (entries[i].estimated) {
            open_sparse(out, &marked, i);
            tl_json_number(out, entries[i].estimated);
        }
    }
    tl_text_put(out, "},\"notes\":{");
    for (size_t i = 0; i < section->count; i++) {
        if (entries[i].note) {
            open_sparse(out, &written, i);
            tl_json_string(out, entries[i].note);
        }
    }
    tl_text_put(out, "}");
}

/* The page shows three figures, so long fractions are only weight. */
static double rounded(double value)
{
    return fabs(value) >= 1e4 ? round(value) : value;
}

static void put_column(tl_text *out, const tl_section *section, const tl_metric_column *column)
{
    tl_put_json_string(out, "{\"metric\":", column->metric);
    tl_put_json_string(out, ",\"unit\":", column->unit);
    tl_put_json_number(out, ",\"bucketUnit\":", column->bucket_unit);
    tl_put_json_number(out, ",\"whole\":", column->type == TL_RUNNING_TOTAL ? column->whole : NAN);
    tl_text_put(out, ",\"statistics\":{");
    size_t written = 0;
    for (tl_statistic s = 0; s < TL_EXPORTED_STATISTICS; s++) {
        if (!(column->known & TL_BIT(s)))
            continue;
        tl_text_format(out, "%s\"%s\":[", comma(written++), tl_statistic_names[s]);
        for (size_t i = 0; i < section->count; i++)
            tl_put_json_number(out, comma(i), tl_entry_get(&column->entries[i], s));
        tl_text_put(out, "]");
    }
    tl_text_put(out, "}");
    put_remarks(out, section, column->entries);
    tl_text_put(out, "}");
}

static void put_rows(tl_text *out, const tl_section *section)
{
    tl_text_put(out, ",\"names\":[");
    for (size_t i = 0; i < section->count; i++)
        tl_put_json_string(out, comma(i), section->rows[i].name);
    tl_text_put(out, "],\"parents\":[");
    for (size_t i = 0; i < section->count; i++)
        tl_put_json_number(out, comma(i), (double)section->rows[i].parent);
    tl_text_put(out, "],\"extras\":{");
    for (size_t i = 0, written = 0; i < section->count; i++) {
        const tl_section_row *row = &section->rows[i];
        const char *error = tl_entry_of(section, "error", i)->text;
        if (!row->unit && !row->detail && !row->note && !row->label.text && !error)
            continue;
        open_sparse(out, &written, i);
        tl_put_json_string(out, "{\"unit\":", row->unit);
        tl_put_json_string(out, ",\"error\":", error);
        tl_put_json_string(out, ",\"label\":", row->label.text);
        tl_put_json_string(out, ",\"detail\":", row->detail);
        tl_put_json_string(out, ",\"note\":", row->note);
        tl_text_put(out, row->failed ? ",\"failed\":true}" : "}");
    }
    tl_text_put(out, "}");
}

static void put_section(tl_text *out, const tl_section *section)
{
    tl_put_json_string(out, "{\"kind\":", section->kind->name);
    tl_put_json_string(out, ",\"title\":", section->kind->title);
    tl_put_json_string(out, ",\"within\":", section->within);
    tl_put_json_string(out, ",\"note\":", section->note);
    tl_put_json_string(out, ",\"noun\":", section->kind->noun);
    tl_text_format(out, ",\"oneRow\":%s,\"longTail\":%s,\"ranked\":%s",
                   boolean(section->kind->traits & TL_ONE_ROW),
                   boolean(section->kind->traits & TL_LONG_TAIL), boolean(section->listed_by_rank));
    put_rows(out, section);
    tl_text_put(out, ",\"columns\":[");
    for (size_t i = 0; i < section->columns.count; i++) {
        tl_text_put(out, comma(i));
        put_column(out, section, &section->columns.items[i]);
    }
    /* The text has these too. A thread's id is in its name. */
    TL_EACH(unexported, &section->unexported) {
        tl_metric_column column = *unexported;
        for (size_t i = 0; i < section->count; i++)
            column.known |= column.entries[i].known;
        if (column.known && section->columns.count && strcmp(column.metric, "id") != 0) {
            tl_text_put(out, ",");
            put_column(out, section, &column);
        }
    }
    tl_text_put(out, "]}");
}

static void put_thread(tl_text *out, tl_arena *arena, const tl_run_sampled_thread *thread)
{
    const char *name = thread->name, *process = thread->process ? thread->process : "";
    if (thread->tid)
        name = tl_arena_format(arena, "%s %llu", name, (unsigned long long)thread->tid);
    if (thread->pid)
        process = tl_arena_format(arena, "%s %llu", process, (unsigned long long)thread->pid);
    tl_put_json_string(out, "{\"name\":", name);
    tl_put_json_string(out, ",\"process\":", tl_arena_format(arena, "process %s", process));
    tl_text_put(out, "}");
}

static void put_slicing(tl_text *out, const tl_tree *tree, const tl_run_cpu *profile)
{
    tl_put_json_number(out, ",\"slicing\":{\"interval\":", profile->slicing->interval);
    tl_put_json_number(out, ",\"duration\":", profile->slicing->duration);
    tl_text_put(out, ",\"threads\":[");
    for (size_t i = 0; i < profile->slicing->threads.count; i++) {
        tl_text_put(out, comma(i));
        put_thread(out, tree->arena, &profile->slicing->threads.items[i]);
    }
    tl_text_put(out, "],\"slices\":[");
    for (size_t i = 0, written = 0; i < TL_MIN(tree->leaves.count, profile->stacks.count); i++) {
        const tl_reals *slices = &profile->stacks.items[i].slices;
        for (size_t at = 0; at + TL_SLICE_SIZE <= slices->count; at += TL_SLICE_SIZE) {
            tl_put_json_number(out, comma(written++), (double)tree->leaves.items[i]);
            for (size_t part = 0; part < TL_SLICE_SIZE; part++)
                tl_put_json_number(out, ",", slices->items[at + part]);
        }
    }
    tl_text_put(out, "]}");
}

static void put_tree(tl_text *out, const tl_tree *tree, const tl_run_cpu *profile)
{
    tl_put_json_string(out, "{\"source\":", tl_tree_source_names[tree->source]);
    if (profile && profile->slicing)
        put_slicing(out, tree, profile);
    tl_text_format(out, ",\"perStep\":%s,\"names\":[", boolean(tree->per_step));
    for (size_t i = 0; i < tree->nodes.count; i++)
        tl_put_json_string(out, comma(i), tree->nodes.items[i].name);
    tl_text_put(out, "],\"parents\":[");
    for (size_t i = 0; i < tree->nodes.count; i++)
        tl_put_json_number(out, comma(i), (double)tree->nodes.items[i].parent);
    tl_text_put(out, "],\"places\":[");
    for (size_t i = 0; i < tree->functions.count; i++)
        tl_put_json_string(out, comma(i),
                           tl_function_place(tree->arena, &tree->functions.items[i]));
    tl_text_put(out, "],\"functions\":[");
    for (size_t i = 0; i < tree->nodes.count; i++)
        tl_put_json_number(out, comma(i), (double)tree->nodes.items[i].function);
    tl_text_put(out, "],\"inlined\":\"");
    TL_EACH(node, &tree->nodes)
        tl_text_put(out, node->inlined ? "i" : " ");
    tl_put_json_string(out, "\",\"noCallers\":", tree->no_callers);
    tl_text_put(out, ",\"columns\":[");
    TL_EACH(column, &tree->columns) {
        tl_text_put(out, comma((size_t)(column - tree->columns.items)));
        tl_put_json_string(out, "{\"metric\":", column->metric);
        tl_put_json_string(out, ",\"unit\":", column->unit);
        tl_text_format(out, ",\"estimated\":%s,\"selves\":[", boolean(column->estimated));
        for (size_t i = 0; i < tree->nodes.count; i++)
            tl_put_json_number(out, comma(i), rounded(tl_tree_self(column, i)));
        tl_text_put(out, "]}");
    }
    tl_text_put(out, "]}");
}

static void put_trees(tl_text *out, tl_arena *arena, const tl_run *run)
{
    const tl_run_cpu *profiles[TL_TREE_SOURCES] = {
        [TL_TREE_CPU] = run->stacks.cpu, [TL_TREE_WALL] = run->stacks.wall};
    size_t written = 0;
    for (tl_tree_source source = 0; source < TL_TREE_SOURCES; source++) {
        tl_tree tree = tl_tree_of(arena, run, source, false);
        if (tree.columns.count && source != TL_TREE_BENCHMARKS) {
            tl_text_put(out, comma(written++));
            put_tree(out, &tree, profiles[source]);
        }
    }
}

static void put_histories(tl_text *out, const tl_section *section, size_t *written)
{
    for (size_t i = 0; i < section->count; i++) {
        const tl_history *history = section->rows[i].history;
        if (!history || history->count < 2)
            continue;
        tl_text_put(out, comma((*written)++));
        tl_put_json_string(out, "{\"kind\":", section->kind->name);
        tl_put_json_string(out, ",\"name\":", section->rows[i].name);
        tl_put_json_number(
            out, ",\"limit\":", tl_entry_get(tl_entry_of(section, "capacity", i), TL_STAT_VALUE));
        tl_text_put(out, ",\"points\":[");
        TL_EACH(point, history) {
            tl_put_json_number(out, point == history->items ? "[" : ",[", point->time);
            tl_put_json_number(out, ",", point->value);
            tl_text_put(out, "]");
        }
        tl_text_put(out, "]}");
    }
}

static void put_arguments(tl_text *out, const tl_run *run)
{
    for (size_t i = 0, written = 0; i < run->benchmarks.count; i++) {
        const tl_run_benchmark *benchmark = &run->benchmarks.items[i];
        if (!benchmark->family || isnan(benchmark->arg))
            continue;
        tl_text_put(out, comma(written++));
        tl_put_json_number(out, "{\"row\":", (double)i);
        tl_put_json_string(out, ",\"family\":", benchmark->family);
        tl_put_json_number(out, ",\"arg\":", benchmark->arg);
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
    tl_put_json_string(out, "{\"title\":", tl_run_title(run));
    const tl_run_process *process = run->profile.flow.process;
    tl_text_format(out, ",\"snapshot\":%s,\"running\":%s", boolean(process && process->running),
                   boolean(tl_run_is_live(run)));
    tl_text_put(out, ",\"about\":");
    put_about(out, run);
    tl_text_put(out, ",\"findings\":[");
    tl_strings findings = tl_find_bottlenecks(arena, run);
    for (size_t i = 0; i < findings.count; i++)
        tl_put_json_string(out, comma(i), findings.items[i]);
    tl_text_put(out, "],\"sections\":[");
    tl_report report = tl_report_of(arena, run, NULL);
    size_t sections = 0, histories = 0;
    TL_EACH(section, &report.sections) {
        if (section->count) {
            tl_text_put(out, comma(sections++));
            put_section(out, section);
        }
    }
    tl_text_put(out, "],\"trees\":[");
    put_trees(out, arena, run);
    tl_text_put(out, "],\"histories\":[");
    TL_EACH(section, &report.sections)
        put_histories(out, section, &histories);
    tl_text_put(out, "],\"arguments\":[");
    put_arguments(out, run);
    tl_text_put(out, "]}");
}

static void put_listing(tl_text *out, const tl_source_listing *listing)
{
    tl_put_json_string(out, "{\"within\":", listing->within);
    tl_put_json_string(out, ",\"name\":", listing->function);
    tl_put_json_string(out, ",\"file\":", listing->file);
    tl_put_json_string(out, ",\"metric\":", listing->metric);
    tl_put_json_string(out, ",\"unit\":", listing->unit);
    tl_put_json_string(out, ",\"note\":", listing->note);
    tl_text_format(out, ",\"estimated\":%s,\"compared\":%s,\"rows\":[", boolean(listing->estimated),
                   boolean(listing->compared));
    TL_EACH(row, &listing->rows) {
        tl_text_put(out, comma((size_t)(row - listing->rows.items)));
        tl_put_json_number(out, "{\"line\":", (double)row->line);
        tl_put_json_number(out, ",\"oldLine\":", (double)row->old_line);
        tl_put_json_number(out, ",\"self\":", rounded(row->self));
        tl_put_json_number(out, ",\"total\":", rounded(row->total));
        tl_put_json_number(out, ",\"old\":", rounded(row->old_total));
        tl_put_json_string(out, ",\"text\":", row->text);
        tl_text_format(out, ",\"followsGap\":%s}", boolean(row->follows_gap));
    }
    tl_text_put(out, "]}");
}

void tl_html_source_data(tl_text *out, const tl_source_listings *listings)
{
    tl_text_put(out, "[");
    for (size_t i = 0; i < listings->count; i++) {
        tl_text_put(out, comma(i));
        put_listing(out, &listings->items[i]);
    }
    tl_text_put(out, "]");
}
