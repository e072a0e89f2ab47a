#include "core/view/browse.h"

#include "core/base/format.h"
#include "core/base/sort.h"
#include "core/view/narrow.h"
#include "core/view/pattern.h"
#include "core/view/units.h"
#include <math.h>
#include <string.h>

enum { USUAL_ROWS = 40, USUAL_FUNCTIONS = 5, USUAL_CALLS = 15, DEEPEST_INDENT = 40 };

/* Unless the reader sets a limit, a tree leaves out what has less of the whole than this. */
#define LEAST_SHARE 0.001
#define LEAST_CHANGE 1e-4 /* that a line of source is shown to have, as a share of its cost */

const tl_flag tl_browsing_flags[] = {
    TL_FLAG(tl_browsing, "tree", SWITCH, tree, NULL, "show the call tree"),
    TL_FLAG(tl_browsing, "bottom-up", SWITCH, bottom_up, NULL,
            "show the costliest functions, each with its callers"),
    TL_FLAG(tl_browsing, "callers", TEXT, callers, "FUNCTION",
            "show what calls it, and what it calls"),
    TL_FLAG(tl_browsing, "source", TEXT, source, "FUNCTION",
            "show its lines with their costs; '*' is all of your own"),
    TL_FLAG(tl_browsing, "of", TEXT, of, "PROFILE",
            "only this: cpu, wall, heap, locks, spans, exact or benchmarks"),
    {0},
};

int tl_browse_choose(tl_arena *arena, const tl_run *run, const char *of, const tl_view *view,
                     bool by_line, tl_browsed_list *profiles, tally_error *err)
{
    tl_browsed whole = {0};
    int status = tl_tree_choose(arena, run, of, view->metric, by_line, &whole.tree, err);
    if (status)
        return status;
    whole.column = whole.tree.columns.items;
    if (!whole.tree.per_step) {
        if (view->focus && !tl_tree_focus(&whole.tree, view->focus))
            return tl_fail(err, EINVAL, TL_NOTHING_IN_FOCUS, view->focus);
        TL_APPEND(arena, profiles, whole);
        return 0;
    }
    TL_EACH(benchmark, &run->benchmarks) {
        if (view->focus && !tl_patterns_admit(view->focus, benchmark->name))
            continue;
        tl_browsed one = {benchmark->name,
                          tl_tree_within(arena, run, benchmark, whole.tree.source, by_line), NULL};
        one.column = TL_FIND(&one.tree.columns, whole.column->metric);
        if (one.column)
            TL_APPEND(arena, profiles, one);
    }
    return profiles->count ? 0
                           : tl_fail(err, EINVAL, "no benchmark with that profile matches '%.100s'",
                                     view->focus ? view->focus : "");
}

int tl_browse_refuse(const tl_browsed_list *profiles, const char *patterns, tally_error *err)
{
    const char *closest = NULL;
    TL_EACH(profile, profiles)
        TL_EACH(function, &profile->tree.functions)
            tl_suggest(patterns, function->name, &closest);
    if (closest)
        return tl_fail(err, EINVAL, "this profile has no function '%.100s'; did you mean '%.100s'?",
                       patterns, closest);
    return tl_fail(err, EINVAL,
                   "this profile has no function '%.100s'; --tree lists them, and --of chooses "
                   "another profile",
                   patterns);
}

/* Figures come first on a line, since a name or a line of source may be of any length. */
static void put_figure(tl_printer *printer, tl_ink ink, size_t width, const char *text)
{
    size_t columns = tl_columns(text);
    tl_text_repeat(&printer->text, ' ', columns < width ? width - columns : 1);
    tl_printer_put(printer, ink, text);
}

static void end_line(tl_printer *printer, tl_ink ink, const char *text, const char *aside)
{
    tl_text_put(&printer->text, *text ? "  " : "");
    tl_printer_put(printer, ink, tl_printer_visible(printer, text));
    tl_text_put(&printer->text, *aside ? "  " : "");
    tl_printer_put(printer, TL_DIM, tl_printer_visible(printer, aside));
    tl_text_put(&printer->text, "\n");
}

/* A line's cost is divided among paths and added up again, which leaves it a hair off. */
static double tidied(double cost)
{
    return fabs(cost - round(cost)) < 1e-9 * cost ? round(cost) : cost;
}

static tl_shown cost_text(double cost, const char *unit, bool estimated)
{
    return cost > 0 ? tl_marked(tl_in_full(tidied(cost), unit), estimated) : (tl_shown){""};
}

static size_t width_for(double greatest, const char *unit)
{
    enum { NARROWEST = 9, GAP = 3 };
    return TL_MAX(tl_columns(tl_in_full(greatest, unit).text), NARROWEST) + GAP;
}

enum { SHARE_WIDTH = 8, CALLS_WIDTH = 13, LINE_WIDTH = 7 };

typedef struct cost_table {
    tl_printer *printer;
    const tl_browsed *profile;
    double whole;
    bool has_self, has_calls;
} cost_table;

static void put_headings(const cost_table *t, const char *cost, const char *names)
{
    size_t width = width_for(t->whole, t->profile->column->unit);
    put_figure(t->printer, TL_DIM, width, cost);
    put_figure(t->printer, TL_DIM, SHARE_WIDTH, "share");
    if (t->has_self)
        put_figure(t->printer, TL_DIM, width, "self");
    if (t->has_calls)
        put_figure(t->printer, TL_DIM, CALLS_WIDTH, "calls");
    end_line(t->printer, TL_DIM, names, "");
}

static void put_costs(const cost_table *t, double total, double self, double calls)
{
    const tl_tree_column *column = t->profile->column;
    size_t width = width_for(t->whole, column->unit);
    put_figure(t->printer, TL_PLAIN, width, cost_text(total, column->unit, column->estimated).text);
    put_figure(t->printer, TL_PLAIN, SHARE_WIDTH,
               total > 0 ? tl_percent(total / t->whole).text : "");
    if (t->has_self)
        put_figure(t->printer, TL_PLAIN, width,
                   isnan(self) ? "n/a" : cost_text(self, column->unit, column->estimated).text);
    if (t->has_calls)
        put_figure(t->printer, TL_PLAIN, CALLS_WIDTH, cost_text(calls, "count", false).text);
}

static const char *place_of(tl_arena *arena, const tl_tree_function *function, const char *file,
                            uint64_t line, bool inlined)
{
    const char *place =
        tl_function_place(arena, &(tl_tree_function){NULL, file, function->module, .line = line});
    return inlined ? tl_arena_format(arena, "%s%sinlined", place, *place ? ", " : "") : place;
}

static void put_title(tl_printer *printer, const tl_browsed *profile, const char *what)
{
    const char *caveat = tl_tree_caveat(profile->column);
    tl_printer_gap(printer);
    tl_printer_line(
        printer, TL_BOLD, 0, "%s%s%s, in %s%s%s%s%s:", profile->within ? profile->within : "",
        profile->within ? ": " : "", what, profile->column->metric,
        profile->within ? " per step" : "", *caveat ? " (" : "", caveat, *caveat ? ")" : "");
    if (profile->tree.no_callers)
        tl_printer_line(printer, TL_YELLOW, 0, "Callers are unknown: %s.",
                        profile->tree.no_callers);
    if (profile->tree.cut)
        tl_printer_line(printer, TL_YELLOW, 0,
                        "There were too many paths, or too deep: some of them lack some callers.");
}

static int costliest_first(const void *left, const void *right, const void *totals)
{
    const double *of = totals;
    return TL_ORDER(of[*(const size_t *)right], of[*(const size_t *)left]);
}

typedef struct shown_tree {
    cost_table table;
    const double *totals;
    TL_LIST(size_t) nodes; /* those to show, costliest first */
    const char *link;      /* what comes before a child's name */
} shown_tree;

static void put_children(const shown_tree *s, int64_t parent)
{
    const tl_tree *tree = &s->table.profile->tree;
    tl_printer *printer = s->table.printer;
    TL_EACH(at, &s->nodes) {
        const tl_tree_node *node = &tree->nodes.items[*at];
        if (node->parent != parent)
            continue;
        const tl_tree_function *function = &tree->functions.items[node->function];
        put_costs(&s->table, s->totals[*at], tl_tree_self(s->table.profile->column, *at),
                  node->calls);
        tl_text_repeat(&printer->text, ' ', 2 * TL_MIN(node->depth, DEEPEST_INDENT));
        end_line(
            printer, TL_PLAIN,
            tl_arena_format(&printer->scratch, "%s%s", node->depth ? s->link : "", node->name),
            place_of(&printer->scratch, function, function->file, function->line, node->inlined));
        put_children(s, (int64_t)*at);
    }
}

/* Chooses the costliest nodes, and returns how many others have a cost. No child ranks above its
 * parent, and the sort is stable, so they form a tree.
 *
 * Idle threads have most of a server's elapsed time. Their root keeps its place but is shown last,
 * and what is under it gets only the rows that are left over. */
static size_t choose_nodes(shown_tree *s, size_t limit)
{
    const tl_tree *tree = &s->table.profile->tree;
    double *ranks = tl_arena_alloc(tree->arena, tree->nodes.count, sizeof *ranks);
    size_t idle = 0, count = 0;
    while (idle < tree->nodes.count && (tree->nodes.items[idle].parent >= 0 ||
                                        strcmp(tree->nodes.items[idle].name, TL_IDLE_THREADS) != 0))
        idle++;
    double busy = s->table.whole - (idle < tree->nodes.count ? s->totals[idle] : 0);
    for (size_t i = 0; ranks && i < tree->nodes.count; i++) {
        int64_t parent = tree->nodes.items[i].parent;
        bool is_idle = parent >= 0 && ((size_t)parent == idle || ranks[parent] < 0);
        ranks[i] = s->totals[i] - (is_idle ? s->table.whole + 1 : 0);
        if (!(s->totals[i] > 0 || tree->nodes.items[i].calls > 0))
            continue;
        count++;
        if (limit || s->totals[i] >= LEAST_SHARE * (is_idle ? s->table.whole : busy))
            TL_APPEND(tree->arena, &s->nodes, i);
    }
    tl_merge_sort(tree->arena, s->nodes.items, s->nodes.count, sizeof(size_t), costliest_first,
                  ranks);
    s->nodes.count = TL_MIN(s->nodes.count, limit ? limit : USUAL_ROWS);
    for (size_t i = 1; i < s->nodes.count; i++) {
        if (s->nodes.items[i - 1] == idle) {
            s->nodes.items[i - 1] = s->nodes.items[i];
            s->nodes.items[i] = idle;
        }
    }
    return count - s->nodes.count;
}

static void put_tree(tl_printer *printer, const tl_browsed *profile, size_t limit, bool is_inverted)
{
    const tl_tree *tree = &profile->tree;
    const double *totals = tl_tree_totals(tree, profile->column);
    if (!totals)
        return;
    shown_tree s = {{printer, profile, totals[tree->nodes.count], !is_inverted,
                     TL_FIND(&tree->columns, TL_CALLS) && !is_inverted},
                    totals,
                    .link = is_inverted ? "← " : ""};
    size_t left_out = choose_nodes(&s, limit);
    put_title(printer, profile, is_inverted ? "Bottom-up" : "Call tree");
    if (!s.nodes.count && !left_out) {
        tl_printer_line(printer, TL_PLAIN, 0, TL_NO_COST ".", profile->column->metric);
        return;
    }
    put_headings(&s.table, is_inverted ? "self" : "total",
                 is_inverted ? "function, then its callers" : "function");
    put_children(&s, -1);
    if (left_out)
        tl_printer_line(printer, TL_DIM, 0, "and %zu more, which --limit N shows", left_out);
}

static void put_calls(const cost_table *t, const char *heading, const tl_call_costs *calls,
                      size_t limit)
{
    if (!calls->count)
        return;
    put_headings(t, "total", heading);
    for (size_t i = 0; i < calls->count && i < limit; i++) {
        const tl_call_cost *call = &calls->items[i];
        const tl_tree_function *function = &t->profile->tree.functions.items[call->function];
        put_costs(t, call->cost, 0, call->calls);
        end_line(t->printer, TL_PLAIN, function->name,
                 place_of(&t->printer->scratch, function, call->file, call->line, call->inlined));
    }
    if (calls->count > limit)
        tl_printer_line(t->printer, TL_DIM, 0, "and %zu more, which --limit N shows",
                        calls->count - limit);
}

/* Returns how many functions it showed. */
static size_t put_callers(tl_printer *printer, const tl_browsed *profile, const char *patterns,
                          size_t limit)
{
    tl_functions_costs found = tl_functions_named(&profile->tree, profile->column, patterns,
                                                  TL_MAX(limit, USUAL_FUNCTIONS));
    TL_EACH(costs, &found) {
        const tl_tree_function *function = &profile->tree.functions.items[costs->function];
        cost_table t = {printer, profile, costs->total, false,
                        TL_FIND(&profile->tree.columns, TL_CALLS)};
        put_title(printer, profile,
                  tl_arena_format(&printer->scratch, "Callers and callees of %s", function->name));
        put_calls(&t, "called from", &costs->callers, limit ? limit : USUAL_CALLS);
        put_headings(&t, "total", "function");
        put_costs(&t, costs->total, 0, costs->calls);
        end_line(printer, TL_BOLD, function->name,
                 place_of(&printer->scratch, function, function->file, function->line, false));
        put_costs(&t, costs->self, 0, NAN);
        end_line(printer, TL_PLAIN, "(self)", "");
        put_calls(&t, "calls", &costs->callees, limit ? limit : USUAL_CALLS);
    }
    return found.count;
}

int tl_browse_text(tl_printer *printer, const tl_run *run, const tl_browsing *browsing,
                   const tl_view *view, tally_error *err)
{
    tl_browsed_list by_function = {0}, by_line = {0};
    size_t rows = view->limit, shown = 0;
    int status = 0;
    if (browsing->tree || browsing->bottom_up)
        status =
            tl_browse_choose(&printer->scratch, run, browsing->of, view, false, &by_function, err);
    if (!status && browsing->callers)
        status = tl_browse_choose(&printer->scratch, run, browsing->of, view, true, &by_line, err);
    if (status)
        return status;
    TL_EACH(profile, &by_function) {
        tl_browse_simplify(profile);
        if (browsing->tree)
            put_tree(printer, profile, rows, false);
        if (browsing->bottom_up) {
            tl_browsed up = tl_browse_invert(profile);
            put_tree(printer, &up, rows, true);
        }
    }
    TL_EACH(profile, &by_line)
        shown += put_callers(printer, profile, browsing->callers, view->limit);
    return browsing->callers && !shown ? tl_browse_refuse(&by_line, browsing->callers, err) : 0;
}

/* A tab would be shown as \x09. */
static const char *without_tabs(tl_arena *arena, const char *text)
{
    for (const char *tab; (tab = strchr(text, '\t'));)
        text = tl_arena_format(arena, "%.*s    %s", (int)(tab - text), text, tab + 1);
    return text;
}

static void put_source_row(tl_printer *printer, const tl_source_listing *listing,
                           const tl_source_row *row, size_t width)
{
    tl_arena *arena = &printer->scratch;
    double change = tidied(row->total) - tidied(row->old_total);
    double first = listing->compared ? row->old_total : row->total;
    double second = listing->compared ? row->total : row->self;
    put_figure(printer, TL_PLAIN, width, cost_text(first, listing->unit, listing->estimated).text);
    put_figure(printer, TL_PLAIN, width, cost_text(second, listing->unit, listing->estimated).text);
    if (!listing->compared)
        put_figure(printer, TL_PLAIN, SHARE_WIDTH,
                   row->total > 0 ? tl_percent(row->total / listing->total).text : "");
    else if (fabs(change) > LEAST_CHANGE * fmax(row->total, row->old_total))
        put_figure(printer, change > 0 ? TL_RED : TL_GREEN, width,
                   tl_arena_format(arena, "%c%s", change > 0 ? '+' : '-',
                                   tl_in_full(fabs(change), listing->unit).text));
    else
        put_figure(printer, TL_PLAIN, width, "");
    put_figure(printer, TL_DIM, LINE_WIDTH,
               row->line ? tl_arena_format(arena, "%llu", (unsigned long long)row->line) : "");
    const char *aside = row->line ? "" : "(in no line of this function)";
    if (!row->line && row->old_line)
        aside = tl_arena_format(arena, "(old line %llu)", (unsigned long long)row->old_line);
    end_line(printer, TL_PLAIN, row->text ? without_tabs(arena, row->text) : "", aside);
}

void tl_source_text(tl_printer *printer, const tl_source_listings *listings)
{
    TL_EACH(listing, listings) {
        size_t width = width_for(fmax(listing->total, listing->old_total), listing->unit);
        size_t third = listing->compared ? width : SHARE_WIDTH;
        tl_printer_gap(printer);
        tl_printer_line(printer, TL_BOLD, 0,
                        "%s%s%s (%s), in %s%s:", listing->within ? listing->within : "",
                        listing->within ? ": " : "", listing->function, listing->file,
                        listing->metric, listing->within ? " per step" : "");
        if (listing->note)
            tl_printer_line(printer, TL_YELLOW, 0, "%s", listing->note);
        put_figure(printer, TL_DIM, width, listing->compared ? "old" : "total");
        put_figure(printer, TL_DIM, width, listing->compared ? "new" : "self");
        put_figure(printer, TL_DIM, third, listing->compared ? "change" : "share");
        put_figure(printer, TL_DIM, LINE_WIDTH, "line");
        end_line(printer, TL_DIM, "", "");
        TL_EACH(row, &listing->rows) {
            if (row->follows_gap) {
                put_figure(printer, TL_DIM, 2 * width + third + LINE_WIDTH, "...");
                end_line(printer, TL_DIM, "", "");
            }
            put_source_row(printer, listing, row, width);
        }
    }
}
