/* A history for a terminal, and as Markdown. Both are made of the same headings and tables. */
#include "command/export/put.h"
#include "command/history/history.h"
#include "core/base/strings.h"
#include "core/view/table.h"
#include "core/view/text.h"
#include "core/view/units.h"
#include <math.h>

enum { SPARKLINE_WIDTH = 24, DATE_LENGTH = sizeof "2000-01-01" - 1, MOST_LISTED = 20 };

typedef struct history_report {
    tl_printer *printer;
    tl_arena *arena;
    const tl_commit_history *history;
    bool markdown;
} history_report;

/* `marks` make it a heading in Markdown, or are "" for a paragraph. */
static void put_paragraph(const history_report *report, const char *marks, const char *text)
{
    tl_printer_gap(report->printer);
    if (report->markdown)
        tl_markdown_put(&report->printer->text, marks, text, "\n");
    else
        tl_printer_line(report->printer, *marks ? TL_BOLD : TL_PLAIN, 0, "%s", text);
}

static void put_item(const history_report *report, const char *text)
{
    if (report->markdown)
        tl_markdown_put(&report->printer->text, "- ", text, "\n");
    else
        tl_printer_line(report->printer, TL_PLAIN, 2, "%s", text);
}

/* In Markdown, the notes under a row go into a last column. */
static void draw(const history_report *report, tl_table *table)
{
    tl_text *out = &report->printer->text;
    if (!report->markdown) {
        tl_table_draw(table);
        return;
    }
    bool has_notes = false;
    TL_EACH(row, &table->rows)
        has_notes |= row->notes.count > 0;
    tl_printer_gap(report->printer);
    TL_EACH(column, &table->columns)
        tl_markdown_put(out, "| ", column->heading, " ");
    tl_text_put(out, has_notes ? "| why |\n" : "|\n");
    TL_EACH(column, &table->columns)
        tl_text_put(out, column->align == TL_RIGHT ? "|--:" : "|---");
    tl_text_put(out, has_notes ? "|---|\n" : "|\n");
    TL_EACH(row, &table->rows) {
        TL_EACH(cell, &row->cells)
            tl_markdown_put(out, "| ", cell->text, " ");
        tl_text_put(out, has_notes ? "| " : "");
        TL_EACH(note, &row->notes)
            tl_markdown_put(out, note == row->notes.items ? "" : "<br>", note->text, " ");
        tl_text_put(out, "|\n");
    }
}

static tl_table start_table(const history_report *report, const char *const figures[3],
                            const char *last)
{
    tl_table table = {.printer = report->printer, .squeezes_names = true};
    tl_table_column(&table, TL_LEFT, "");
    tl_table_column(&table, TL_LEFT, "metric");
    for (size_t i = 0; i < 3; i++)
        tl_table_column(&table, TL_RIGHT, figures[i]);
    tl_table_column(&table, TL_LEFT, last);
    return table;
}

static void start_row(tl_table *table, const tl_history_change *change, bool named, tl_ink ink)
{
    const char *unit = change->series->traits.unit;
    double size = tl_history_change_size(change);
    tl_table_row(table);
    tl_table_cell(table, TL_PLAIN, named ? change->benchmark->title : "");
    tl_table_cell(table, TL_PLAIN, change->series->traits.name);
    tl_table_cell(table, TL_PLAIN, tl_scaled(change->old, unit).text);
    tl_table_cell(table, TL_PLAIN, tl_scaled(change->new, unit).text);
    if (change->old == change->new)
        tl_table_cell(table, TL_DIM, "no change");
    else
        tl_table_cell(table, ink, isnan(size) ? "from 0" : tl_change(size).text);
}

static bool is_worse(const tl_history_change *change)
{
    return strcmp(tl_history_change_verdict(change), TL_WORSE) == 0;
}

static const char *commit_line(const history_report *report, const tl_commit *commit)
{
    return tl_arena_format(report->arena, "%.*s  %.*s  %s", TL_SHORT_ID, commit->id, DATE_LENGTH,
                           commit->date, commit->subject);
}

static void put_change_heading(const history_report *report, const tl_history_change *change,
                               bool is_drift)
{
    const tl_history_point *points = report->history->points.items;
    const char *base = points[change->from].commit->id;
    size_t gap = tl_history_change_gap(report->history, change);
    if (is_drift) {
        put_paragraph(report, "#### ",
                      tl_arena_format(report->arena, "Drift over %zu commits, %.*s..%.*s", gap + 1,
                                      TL_SHORT_ID, base, TL_SHORT_ID,
                                      points[change->to].commit->id));
        return;
    }
    put_paragraph(report, "#### ", commit_line(report, points[change->to].commit));
    if (gap)
        put_item(report, tl_arena_format(report->arena,
                                         "This commit, or the %zu since %.*s with no figures.", gap,
                                         TL_SHORT_ID, base));
}

/* Changes between the same two commits share a heading and a table. */
static void put_changes(const history_report *report, const tl_history_changes *changes,
                        bool is_drift)
{
    tl_table table = {0};
    TL_EACH(change, changes) {
        bool opens = !table.rows.count, closes = change + 1 == changes->items + changes->count ||
                                                 change[1].from != change->from ||
                                                 change[1].to != change->to;
        if (opens) {
            put_change_heading(report, change, is_drift);
            table = start_table(report, (const char *const[]){"old", "new", "change"}, "verdict");
        }
        tl_ink ink = is_worse(change) ? TL_RED : TL_GREEN;
        start_row(&table, change, opens || change[-1].benchmark != change->benchmark, ink);
        tl_table_format(&table, ink, "%s%s", tl_history_change_verdict(change),
                        change->confirmed ? ", confirmed by ab" : "");
        TL_EACH(cause, &change->causes)
            tl_table_note(&table, cause == change->causes.items ? TL_PLAIN : TL_DIM, cause->text);
        if (closes) {
            draw(report, &table);
            table = (tl_table){0};
        }
    }
}

/* The series that says most about a benchmark's speed, and wavers least. */
static const tl_history_series *leading_series(const tl_history_benchmark *benchmark)
{
    static const char *const choices[] = {TL_METRIC_INSTRUCTIONS, TL_METRIC_HARDWARE_INSTRUCTIONS,
                                          TL_METRIC_TIME};
    for (size_t i = 0; i < TL_COUNT(choices); i++) {
        const tl_history_series *series = TL_FIND(&benchmark->series, choices[i]);
        if (series && !series->ignored)
            return series;
    }
    TL_EACH(series, &benchmark->series)
        if (!series->ignored)
            return series;
    return NULL;
}

/* It starts from the least figure, so that a step shows, but keeps a tiny change flat. */
static const char *sparkline(const history_report *report, const tl_history_series *series)
{
    enum { LEAST_RANGE_IN_MARGINS = 4 };
    size_t count = report->history->points.count, width = TL_MIN(count, (size_t)SPARKLINE_WIDTH);
    double heights[SPARKLINE_WIDTH + 1], least = INFINITY;
    for (size_t i = 0; i < width; i++) {
        heights[i] = series->values[width > 1 ? i * (count - 1) / (width - 1) : 0];
        least = fmin(least, heights[i]);
    }
    for (size_t i = 0; i < width; i++)
        heights[i] -= least;
    heights[width] =
        LEAST_RANGE_IN_MARGINS * series->traits.margin * least; /* only sets the scale */
    const char *line = tl_sparkline(report->arena, heights, width + 1, false);
    size_t length = strlen(line);
    return tl_arena_format(report->arena, "%.*s", length ? (int)tl_utf8_cut(line, length - 1) : 0,
                           line);
}

static void put_overview(const history_report *report)
{
    const tl_commit_history *history = report->history;
    tl_table table = start_table(report, (const char *const[]){"first", "last", "change"}, "");
    TL_EACH(benchmark, &history->benchmarks) {
        const tl_history_series *series = leading_series(benchmark);
        tl_history_change whole = {benchmark, series, .old = NAN};
        for (size_t at = 0; series && at < history->points.count; at++) {
            whole.old = isnan(whole.old) ? series->values[at] : whole.old;
            whole.to = isnan(series->values[at]) ? whole.to : at;
        }
        if (!series)
            continue;
        whole.new = series->values[whole.to];
        start_row(&table, &whole, true, TL_PLAIN);
        tl_table_cell(&table, TL_DIM, sparkline(report, series));
        /* Otherwise a benchmark that has begun to crash would look like one that is unchanged. */
        if (whole.to + 1 < history->points.count)
            tl_table_note(&table, TL_YELLOW,
                          tl_arena_format(report->arena, "it has no figures after %.*s",
                                          TL_SHORT_ID, history->points.items[whole.to].commit->id));
    }
    tl_printer_gap(report->printer);
    draw(report, &table);
}

static void put_breaks_and_faults(const history_report *report)
{
    const tl_commit_history *history = report->history;
    tl_strings lists[2] = {0};
    TL_EACH(found, &history->breaks)
        TL_APPEND_FORMAT(report->arena, &lists[0], "%.*s: %s", TL_SHORT_ID,
                         history->points.items[found->at].commit->id, found->why);
    TL_EACH(fault, &history->faults)
        TL_APPEND_FORMAT(report->arena, &lists[1], "%s: %s%s",
                         tl_commit_revision(report->arena, fault->commit).name, fault->why,
                         fault->has_figures ? ", so only part of it was read" : "");
    for (size_t i = 0; i < TL_COUNT(lists); i++) {
        size_t left_out = lists[i].count - TL_MIN(lists[i].count, (size_t)MOST_LISTED);
        if (lists[i].count)
            put_paragraph(report, "#### ", i ? "Skipped" : "Breaks, which no commit is blamed for");
        if (left_out)
            put_item(report, tl_arena_format(report->arena,
                                             "%zu earlier, which --format json lists", left_out));
        for (size_t at = left_out; at < lists[i].count; at++)
            put_item(report, lists[i].items[at]);
    }
}

static void put_summary(const history_report *report)
{
    const tl_commit_history *history = report->history;
    size_t commits = 0, worse = 0, last_worse = SIZE_MAX;
    TL_EACH(step, &history->steps) {
        commits += step == history->steps.items || step[-1].to != step->to;
        worse += is_worse(step) && step->to != last_worse;
        last_worse = is_worse(step) ? step->to : last_worse;
    }
    size_t unconfirmed = tl_history_unconfirmed(history), drifts = history->drifts.count;
    const char *steps =
        commits ? tl_arena_format(report->arena, "Steps at %zu commit%s, %zu of them for the worse",
                                  commits, tl_plural(commits), worse)
                : "No steps";
    put_paragraph(report, "",
                  drifts ? tl_arena_format(report->arena, "%s, and %zu drift%s.", steps, drifts,
                                           tl_plural(drifts))
                         : tl_arena_format(report->arena, "%s, and no drift.", steps));
    if (unconfirmed)
        put_paragraph(report, "",
                      tl_arena_format(report->arena,
                                      "%zu move%s in figures that vary may be the machine's doing. "
                                      "With --build, ab finds out.",
                                      unconfirmed, tl_plural(unconfirmed)));
    else if (history->questions.count && commits)
        put_paragraph(report, "", "With --build, ab checks and explains the changes that need it.");
}

static void put_report(tl_printer *printer, const tl_commit_history *history, bool markdown)
{
    history_report report = {printer, &printer->scratch, history, markdown};
    size_t count = history->points.count, benchmarks = history->benchmarks.count;
    if (!count) {
        put_paragraph(&report, "",
                      "No figures are stored for these commits. Measure them with --build, or get "
                      "a remote's with --fetch.");
        put_breaks_and_faults(&report);
        return;
    }
    put_paragraph(&report, "### ",
                  tl_arena_format(report.arena, "%s: %zu benchmark%s at %zu commit%s, %.*s..%.*s",
                                  history->title, benchmarks, tl_plural(benchmarks), count,
                                  tl_plural(count), TL_SHORT_ID,
                                  history->points.items[0].commit->id, TL_SHORT_ID,
                                  history->points.items[count - 1].commit->id));
    put_overview(&report);
    put_changes(&report, &history->steps, false);
    put_changes(&report, &history->drifts, true);
    put_breaks_and_faults(&report);
    put_summary(&report);
}

void tl_history_text(tl_printer *printer, const tl_commit_history *history)
{
    put_report(printer, history, false);
}

void tl_history_markdown(tl_printer *printer, const tl_commit_history *history)
{
    put_report(printer, history, true);
}
