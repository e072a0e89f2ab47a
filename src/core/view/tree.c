#include "core/view/tree.h"

#include "core/base/strings.h"
#include "core/base/text.h"
#include "core/view/frames.h"
#include <math.h>
#include <string.h>

/* A 95% interval reaches this many standard deviations each way. */
#define DEVIATIONS_IN_ERROR 1.96

const char *const tl_tree_source_names[TL_TREE_SOURCES] = {"cpu",   "heap",       "spans",
                                                           "exact", "benchmarks", "wall"};

size_t tl_tree_add_function(tl_tree *tree, tl_tree_function function)
{
    const char *key = function.name;
    if (function.file || function.module)
        key = tl_arena_format(tree->arena, "%s\n%s\n%s", function.name,
                              function.file ? function.file : "",
                              function.module ? function.module : "");
    tl_tree_function *known = TL_INDEXED(&tree->function_index, &tree->functions, key, 0);
    if (known && !known->name)
        *known = function;
    return known ? (size_t)(known - tree->functions.items) : 0;
}

int64_t tl_tree_add_child(tl_tree *tree, int64_t parent, size_t function, const char *file,
                          uint64_t line, bool inlined)
{
    if (tree->arena->failed)
        return -1;
    const tl_tree_function *owner = &tree->functions.items[function];
    size_t depth = parent < 0 ? 0 : tree->nodes.items[parent].depth + 1;
    if (depth == TL_DEEPEST_STACK)
        return parent;
    const char *key = tree->by_line || !owner->is_library
                          ? tree->function_index.keys.items[function].text
                          : owner->name;
    if (tree->by_line && file && file != owner->file &&
        (!owner->file || strcmp(file, owner->file) != 0))
        key = tl_arena_format(tree->arena, "%s\n%s", key, file);
    uint32_t place = tree->by_line ? (uint32_t)line << 1 | inlined : 0;
    size_t at = tl_index_of(&tree->index, key, (uint64_t)parent << 32 | place);
    if (at == tree->nodes.count)
        TL_APPEND(tree->arena, &tree->nodes,
                  {owner->name, file, owner->module, line, parent, depth, function, NAN, inlined});
    if (tree->arena->failed)
        return -1;
    tree->nodes.items[at].inlined &= inlined;
    return (int64_t)at;
}

static void add_at(tl_arena *arena, tl_reals *figures, size_t node, double amount)
{
    while (figures->count <= node)
        if (!TL_PUSH(arena, figures))
            return;
    figures->items[node] += amount;
}

tl_tree_column *tl_tree_charge(tl_tree *tree, int64_t node, const char *metric, const char *unit,
                               double cost)
{
    tl_tree_column *column = TL_FIND(&tree->columns, metric);
    if (node < 0 || (!column && !(column = TL_PUSH(tree->arena, &tree->columns))))
        return NULL;
    column->metric = metric;
    column->unit = unit;
    column->any |= !isnan(cost);
    column->gaps |= isnan(cost);
    if (!(cost <= 0))
        add_at(tree->arena, &column->selves, (size_t)node, cost);
    return column;
}

void tl_tree_add_calls(tl_tree *tree, int64_t node, double calls)
{
    if (!tl_tree_charge(tree, node, TL_CALLS, "count", calls))
        return;
    double *known = &tree->nodes.items[node].calls;
    *known = isnan(*known) ? calls : *known + calls;
}

/* `error` is half the width of a 95% interval: NaN or 0 where it is unknown. */
static void charge_estimate(tl_tree *tree, int64_t node, const char *metric, const char *unit,
                            double cost, bool estimated, double error)
{
    tl_tree_column *column = tl_tree_charge(tree, node, metric, unit, cost);
    if (column)
        column->estimated |= estimated;
    if (column && error > 0)
        add_at(tree->arena, &column->variances, (size_t)node, pow(error / DEVIATIONS_IN_ERROR, 2));
}

static int64_t add_named(tl_tree *tree, int64_t parent, const char *name, bool is_heading)
{
    size_t function =
        tl_tree_add_function(tree, (tl_tree_function){name, .is_library = is_heading});
    return tl_tree_add_child(tree, parent, function, NULL, 0, false);
}

static void add_spans(tl_tree *tree, const tl_run *run, int64_t root, const tl_run_spans *spans)
{
    int64_t *places = tl_arena_alloc(tree->arena, spans->count, sizeof *places);
    for (size_t i = 0; places && i < spans->count; i++) {
        const tl_run_span *span = &spans->items[i];
        places[i] =
            add_named(tree, span->parent < 0 ? root : places[span->parent], span->name, false);
        TL_EACH(metric, &span->metrics)
            if (!metric->peak && !metric->numerator)
                charge_estimate(tree, places[i], metric->name, tl_run_unit(run, metric->name),
                                metric->self, span->estimated || metric->coverage < 1, 0);
        tl_tree_add_calls(tree, places[i], span->calls);
    }
}

static int64_t add_stack(tl_tree *tree, int64_t at, const tl_run_site *site)
{
    if (site->idle)
        at = add_named(tree, at, TL_IDLE_THREADS, true);
    if (site->thread)
        at = add_named(tree, at, tl_arena_format(tree->arena, "(thread %s)", site->thread), true);
    if (site->pool)
        at = add_named(tree, at, tl_arena_format(tree->arena, "(pool %s)", site->pool), true);
    if (site->truncated || !site->frames.count)
        at = add_named(tree, at, "(unknown callers)", true);
    for (size_t i = site->frames.count; i-- > 0;) {
        const tl_run_frame *f = &site->frames.items[i];
        tl_tree_function function = {tl_brief_function(tree->arena, f->function),
                                     f->start_file ? f->start_file : f->file, f->module,
                                     .line = f->start_line};
        function.is_library = tl_is_library_code(function.name, function.file, f->module);
        at = tl_tree_add_child(tree, at, tl_tree_add_function(tree, function), f->file, f->line,
                               f->inlined);
    }
    return at;
}

static void add_sites(tl_tree *tree, int64_t root, const tl_run_sites *sites)
{
    TL_EACH(site, sites) {
        int64_t at = add_stack(tree, root, site);
        bool sampled = site->allocs_error > 0;
        charge_estimate(tree, at, "allocs", "count", site->allocs, sampled, site->allocs_error);
        charge_estimate(tree, at, "alloc-bytes", "bytes", site->bytes, sampled, site->bytes_error);
        charge_estimate(tree, at, "peak-bytes", "bytes", site->peak_bytes, sampled,
                        site->bytes_error);
        charge_estimate(tree, at, "leaked-bytes", "bytes", site->leaked_bytes, sampled, 0);
        charge_estimate(tree, at, "live-bytes", "bytes", site->live_bytes, sampled, 0);
        charge_estimate(tree, at, "growth-bytes", "bytes", site->growth_bytes, true, 0);
        charge_estimate(tree, at, "short-lived", "count", site->short_lived, sampled, 0);
    }
}

static void add_samples(tl_tree *tree, int64_t root, const tl_run_sites *stacks)
{
    TL_EACH(stack, stacks) {
        int64_t at = add_stack(tree, root, stack);
        TL_APPEND(tree->arena, &tree->leaves, at);
        double samples = stack->samples ? (double)stack->samples : NAN;
        charge_estimate(tree, at, TL_METRIC_CPU_TIME, "ns", stack->time, true,
                        DEVIATIONS_IN_ERROR * stack->time / sqrt(samples));
        if (!tree->per_step)
            tl_tree_charge(tree, at, "samples", "count", samples);
    }
}

/* A wait ends in a heading that says what kind it is. */
static void add_elapsed(tl_tree *tree, const tl_run_sites *stacks)
{
    TL_EACH(stack, stacks) {
        int64_t at = add_stack(tree, -1, stack);
        const char *state = tl_site_state(tree->arena, stack);
        if (state)
            at = add_named(tree, at, tl_arena_format(tree->arena, "(%s)", state), true);
        TL_APPEND(tree->arena, &tree->leaves, at);
        charge_estimate(tree, at, TL_METRIC_TIME, "ns", stack->time, true, 0);
    }
}

static void add_figures(tl_tree *tree, const tl_run *run, int64_t root,
                        const tl_run_benchmark *benchmark)
{
    TL_EACH(figure, &benchmark->per_step) {
        tl_traits traits = tl_run_traits(run, figure->name);
        if (tl_adds_up(&traits))
            charge_estimate(tree, root, figure->name, traits.unit, figure->value,
                            tl_figure_is(figure, TL_UNSTEADY) || tl_figure_is(figure, TL_SCALED),
                            0);
    }
}

static void add_benchmark(tl_tree *tree, const tl_run *run, const tl_run_benchmark *b, bool rooted)
{
    const size_t sizes[TL_TREE_SOURCES] = {b->samples.count, b->sites.count, b->profile.spans.count,
                                           b->exact ? b->exact->functions.count : 0,
                                           b->per_step.count};
    if (!sizes[tree->source])
        return;
    int64_t root =
        rooted || tree->source == TL_TREE_BENCHMARKS ? add_named(tree, -1, b->name, true) : -1;
    if (tree->source == TL_TREE_CPU)
        add_samples(tree, root, &b->samples);
    else if (tree->source == TL_TREE_HEAP)
        add_sites(tree, root, &b->sites);
    else if (tree->source == TL_TREE_SPANS)
        add_spans(tree, run, root, &b->profile.spans);
    else if (tree->source == TL_TREE_EXACT)
        tl_tree_add_code(tree, root, b->exact);
    else
        add_figures(tree, run, root, b);
}

static void add_run(tl_tree *tree, const tl_run *run)
{
    if (tree->source == TL_TREE_CPU && run->stacks.cpu)
        add_samples(tree, -1, &run->stacks.cpu->stacks);
    else if (tree->source == TL_TREE_WALL && run->stacks.wall)
        add_elapsed(tree, &run->stacks.wall->stacks);
    else if (tree->source == TL_TREE_HEAP && run->stacks.heap)
        add_sites(tree, -1, &run->stacks.heap->sites);
    else if (tree->source == TL_TREE_SPANS)
        add_spans(tree, run, -1, &run->profile.spans);
    else if (tree->source == TL_TREE_EXACT && run->exact)
        tl_tree_add_code(tree, -1, run->exact);
    tree->per_step = !tree->nodes.count;
    for (size_t i = 0; tree->per_step && i < run->benchmarks.count; i++)
        add_benchmark(tree, run, &run->benchmarks.items[i], true);
}

typedef struct namesakes {
    const char *first; /* the file or module of the first that has the name */
    bool differ;
} namesakes;

/* A flame graph has only names to go by. So where two of the user's functions share one, each gets
 * its file's name, or else its module's. */
static void tell_namesakes_apart(tl_tree *tree)
{
    tl_index names = {.arena = tree->arena};
    TL_LIST(namesakes) homes = {0};
    for (int pass = 0; pass < 2; pass++) {
        TL_EACH(node, &tree->nodes) {
            const tl_tree_function *function = &tree->functions.items[node->function];
            const char *home = function->file ? function->file : function->module;
            namesakes *known = home && !function->is_library
                                   ? TL_INDEXED(&names, &homes, function->name, !function->file)
                                   : NULL;
            if (!known)
                continue;
            known->first = known->first ? known->first : tl_base_name(home);
            known->differ |= strcmp(known->first, tl_base_name(home)) != 0;
            if (pass && known->differ)
                node->name =
                    tl_arena_format(tree->arena, "%s (%s)", function->name, tl_base_name(home));
        }
    }
}

static bool put_first(tl_tree *tree, const char *metric)
{
    tl_tree_column *column = metric ? TL_FIND(&tree->columns, metric) : tree->columns.items;
    if (!column || !tree->columns.count)
        return false;
    tl_tree_column chosen = *column;
    *column = tree->columns.items[0];
    tree->columns.items[0] = chosen;
    return true;
}

tl_tree tl_tree_within(tl_arena *arena, const tl_run *run, const tl_run_benchmark *benchmark,
                       tl_tree_source source, bool by_line)
{
    tl_tree tree = {arena,
                    source,
                    by_line,
                    .per_step = benchmark,
                    .index.arena = arena,
                    .function_index.arena = arena};
    if (benchmark)
        add_benchmark(&tree, run, benchmark, false);
    else
        add_run(&tree, run);
    if (!by_line)
        tell_namesakes_apart(&tree);
    TL_KEEP(column, &tree.columns, column->any);
    put_first(&tree, TL_METRIC_TIME); /* however an editor has ordered the file's keys */
    return tree;
}

static void describe(tl_text *offers, const tl_tree *tree)
{
    if (!tree->columns.count)
        return;
    tl_text_format(offers, "%s%s", offers->length ? "; " : "", tl_tree_source_names[tree->source]);
    TL_EACH(column, &tree->columns)
        tl_text_format(offers, "%s%s", column == tree->columns.items ? " by " : ", ",
                       column->metric);
}

int tl_tree_choose(tl_arena *arena, const tl_run *run, const char *source, const char *metric,
                   bool by_line, tl_tree *tree, tally_error *err)
{
    tl_text offers = {0};
    bool found = false;
    for (tl_tree_source s = 0; s < TL_TREE_SOURCES && !found; s++) {
        *tree = tl_tree_within(arena, run, NULL, s, by_line);
        found = (!source || !strcmp(source, tl_tree_source_names[s])) && put_first(tree, metric);
        describe(&offers, tree);
    }
    if (!found && offers.length)
        tl_error_set(
            err, EINVAL, "this run has no %.60s%s%.60s; choose with --of and --metric from: %s",
            source ? source : "profile", metric ? " by " : "", metric ? metric : "", offers.bytes);
    else if (!found)
        tl_error_set(err, EINVAL,
                     "this run has no spans, stacks or benchmarks for that format to show; use "
                     "--format text, or measure with `tally record`");
    tl_text_free(&offers);
    if (arena->failed)
        return tl_no_memory(err);
    return found ? 0 : -EINVAL;
}

const char *tl_tree_caveat(const tl_tree_column *column)
{
    if (column->gaps)
        return column->estimated ? "estimated, and missing in places" : "missing in places";
    return column->estimated ? "estimated" : "";
}

double tl_tree_self(const tl_tree_column *column, size_t node)
{
    return node < column->selves.count ? column->selves.items[node] : 0;
}

double *tl_tree_totals(const tl_tree *tree, const tl_tree_column *column)
{
    size_t count = tree->nodes.count;
    double *totals = tl_arena_alloc(tree->arena, count + 1, sizeof *totals);
    for (size_t i = count; totals && i-- > 0;) {
        int64_t parent = tree->nodes.items[i].parent;
        totals[i] += fmax(tl_tree_self(column, i), 0);
        totals[parent < 0 ? count : (size_t)parent] += totals[i];
    }
    return totals;
}

bool tl_tree_is_folded(const tl_tree *tree, const tl_tree_node *node)
{
    const tl_tree_function *functions = tree->functions.items;
    return node->inlined && node->parent >= 0 && functions[node->function].is_library &&
           functions[tree->nodes.items[node->parent].function].is_library;
}

bool *tl_tree_recursions(const tl_tree *tree)
{
    const tl_tree_node *nodes = tree->nodes.items;
    bool *recurs = tl_arena_alloc(tree->arena, tree->nodes.count, sizeof *recurs);
    for (size_t i = 0; recurs && i < tree->nodes.count; i++)
        for (int64_t above = nodes[i].parent; above >= 0 && !recurs[i]; above = nodes[above].parent)
            recurs[i] = nodes[above].function == nodes[i].function;
    return recurs;
}

uint64_t tl_tree_whole(const tl_tree *tree, double cost)
{
    cost = round(cost * (tree->per_step ? TL_WHOLE_STEPS : 1));
    return cost > 0 ? (uint64_t)fmin(cost, 9e18) : 0;
}
