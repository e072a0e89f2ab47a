#include "core/view/tree.h"

#include "core/base/text.h"
#include <math.h>
#include <string.h>

/* Costs per step are fractions, so a function's lines may add up to a little more than it. */
#define ROUNDING 1e-9

const char *const tl_tree_source_names[TL_TREE_SOURCES] = {"cpu", "heap", "spans", "exact",
                                                           "benchmarks"};

static int64_t child_of(tl_tree *tree, int64_t parent, tl_tree_node node)
{
    if (tree->arena->failed)
        return -1;
    node.parent = parent;
    node.depth = parent < 0 ? 0 : tree->nodes.items[parent].depth + 1;
    node.calls = NAN;
    if (node.depth == TL_DEEPEST_STACK)
        return parent;
    const char *key = node.name;
    if (tree->by_line && (node.file || node.module))
        key =
            tl_arena_format(tree->arena, "%s\n%s\n%s\n%llu", node.name, node.file ? node.file : "",
                            node.module ? node.module : "", (unsigned long long)node.line);
    size_t at = tl_index_of(&tree->index, key, (uint64_t)parent);
    if (at == tree->nodes.count)
        TL_APPEND(tree->arena, &tree->nodes, node);
    return tree->arena->failed ? -1 : (int64_t)at;
}

static int64_t child_named(tl_tree *tree, int64_t parent, const char *name)
{
    return child_of(tree, parent, (tl_tree_node){.name = name});
}

static void charge(tl_tree *tree, int64_t node, const char *metric, const char *unit, double cost)
{
    tl_tree_column *column = TL_FIND(&tree->columns, metric);
    if (node < 0 || (!column && !(column = TL_PUSH(tree->arena, &tree->columns))))
        return;
    column->metric = metric;
    column->unit = unit;
    column->any |= !isnan(cost);
    column->gaps |= isnan(cost);
    column->estimated |= tree->estimating;
    while (column->selves.count <= (size_t)node)
        if (!TL_PUSH(tree->arena, &column->selves))
            return;
    column->selves.items[node] += cost < 0 ? 0 : cost;
}

static void add_spans(tl_tree *tree, const tl_run *run, int64_t root, const tl_run_spans *spans)
{
    int64_t *places = tl_arena_alloc(tree->arena, spans->count, sizeof *places);
    for (size_t i = 0; places && i < spans->count; i++) {
        const tl_run_span *span = &spans->items[i];
        int64_t at = child_named(tree, span->parent < 0 ? root : places[span->parent], span->name);
        if (at < 0)
            return;
        places[i] = at;
        tree->nodes.items[at].calls = span->calls;
        TL_EACH(metric, &span->metrics) {
            tree->estimating = span->estimated || metric->coverage < 1;
            if (!metric->peak && !metric->numerator)
                charge(tree, at, metric->name, tl_run_unit(run, metric->name), metric->self);
        }
        tree->estimating = false;
        charge(tree, at, "calls", "count", span->calls);
    }
}

static int64_t add_stack(tl_tree *tree, int64_t at, const tl_run_site *site)
{
    if (site->pool)
        at = child_named(tree, at, tl_arena_format(tree->arena, "(pool %s)", site->pool));
    if (site->truncated || !site->frames.count)
        at = child_named(tree, at, "(unknown callers)");
    for (size_t i = site->frames.count; i-- > 0;) {
        const tl_run_frame *f = &site->frames.items[i];
        at = child_of(
            tree, at,
            (tl_tree_node){
                .name = f->function, .file = f->file, .module = f->module, .line = f->line});
    }
    return at;
}

static void add_sites(tl_tree *tree, int64_t root, const tl_run_sites *sites)
{
    TL_EACH(site, sites) {
        int64_t at = add_stack(tree, root, site);
        tree->estimating = site->allocs_error > 0;
        charge(tree, at, "allocs", "count", site->allocs);
        charge(tree, at, "alloc-bytes", "bytes", site->bytes);
        charge(tree, at, "peak-bytes", "bytes", site->peak_bytes);
        charge(tree, at, "leaked-bytes", "bytes", site->leaked_bytes);
        charge(tree, at, "short-lived", "count", site->short_lived);
    }
}

static void add_samples(tl_tree *tree, const tl_run_cpu *cpu)
{
    TL_EACH(stack, &cpu->stacks) {
        int64_t at = add_stack(tree, -1, stack);
        tree->estimating = true;
        charge(tree, at, TL_METRIC_CPU_TIME, "ns", stack->time);
        tree->estimating = false;
        charge(tree, at, "samples", "count", stack->samples ? (double)stack->samples : NAN);
    }
}

static void add_cost(tl_tree *tree, int64_t root, const tl_run_cost *at, const char *metric,
                     double cost)
{
    tl_tree_node node = {
        .name = at->name, .file = at->file, .module = at->module, .line = at->line};
    if (cost > 0)
        charge(tree, child_of(tree, root, node), metric, "count", cost);
}

/* Only the costliest lines are listed, so a function keeps what its lines leave over. */
static void add_code_metric(tl_tree *tree, int64_t root, const tl_run_code *code,
                            const char *metric)
{
    tl_index names = {.arena = tree->arena};
    struct {
        tl_run_cost function;
        double cost;
    } *left = tl_arena_alloc(tree->arena, code->functions.count, sizeof *left);
    if (!left)
        return;
    TL_EACH(function, &code->functions) {
        size_t at = tl_index_of(&names, function->name, 0);
        if (left[at].function.name) {
            add_cost(tree, root, function, metric, tl_cost_value(function, metric));
        } else {
            left[at].function = *function;
            left[at].cost = tl_cost_value(function, metric);
        }
    }
    size_t count = names.keys.count;
    for (size_t i = 0; tree->by_line && i < code->lines.count; i++) {
        tl_run_cost line = code->lines.items[i];
        size_t at = tl_index_of(&names, line.name, 0);
        double cost = tl_cost_value(&line, metric);
        if (at >= count || !(cost <= left[at].cost * (1 + ROUNDING)))
            continue;
        tl_run_cost *function = &left[at].function;
        left[at].cost -= cost;
        function->file = function->file ? function->file : line.file;
        line.module = function->module;
        add_cost(tree, root, &line, metric, cost);
    }
    for (size_t i = 0; i < count; i++)
        add_cost(tree, root, &left[i].function, metric, left[i].cost);
}

static void add_code(tl_tree *tree, const tl_run *run, int64_t root, const tl_run_code *code)
{
    add_code_metric(tree, root, code, TL_METRIC_INSTRUCTIONS);
    if (!tl_code_is_simulated(code))
        return;
    TL_EACH(metric, &run->metrics) {
        if (tl_metric_traits(metric->name, metric).source != TL_FROM_SIMULATOR)
            continue;
        add_code_metric(tree, root, code, metric->name);
        charge(tree, (int64_t)tree->nodes.count - 1, metric->name, "count", 0); /* if all are 0 */
    }
}

static void add_figures(tl_tree *tree, const tl_run *run, const tl_run_benchmark *benchmark)
{
    TL_EACH(figure, &benchmark->per_step) {
        const tl_run_metric *metric = TL_FIND(&run->metrics, figure->name);
        tree->estimating = tl_figure_is(figure, TL_UNSTEADY) || tl_figure_is(figure, TL_SCALED);
        if (!metric || (!metric->peak && !metric->numerator))
            charge(tree, child_named(tree, -1, benchmark->name), figure->name,
                   tl_run_unit(run, figure->name), figure->value);
    }
}

static void add_benchmark(tl_tree *tree, const tl_run *run, const tl_run_benchmark *b)
{
    if (tree->source == TL_TREE_HEAP && b->sites.count)
        add_sites(tree, child_named(tree, -1, b->name), &b->sites);
    else if (tree->source == TL_TREE_SPANS && b->profile.spans.count)
        add_spans(tree, run, child_named(tree, -1, b->name), &b->profile.spans);
    else if (tree->source == TL_TREE_EXACT && b->exact && b->exact->functions.count)
        add_code(tree, run, child_named(tree, -1, b->name), b->exact);
    else if (tree->source == TL_TREE_BENCHMARKS)
        add_figures(tree, run, b);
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

tl_tree tl_tree_of(tl_arena *arena, const tl_run *run, tl_tree_source source, bool by_line)
{
    tl_tree tree = {.arena = arena, .source = source, .by_line = by_line, .index.arena = arena};
    if (source == TL_TREE_CPU && run->stacks.cpu)
        add_samples(&tree, run->stacks.cpu);
    else if (source == TL_TREE_HEAP && run->stacks.heap)
        add_sites(&tree, -1, &run->stacks.heap->sites);
    else if (source == TL_TREE_SPANS)
        add_spans(&tree, run, -1, &run->profile.spans);
    else if (source == TL_TREE_EXACT && run->exact)
        add_code(&tree, run, -1, run->exact);
    tree.per_step = !tree.nodes.count;
    for (size_t i = 0; tree.per_step && i < run->benchmarks.count; i++)
        add_benchmark(&tree, run, &run->benchmarks.items[i]);
    size_t kept = 0;
    TL_EACH(column, &tree.columns)
        if (column->any)
            tree.columns.items[kept++] = *column;
    tree.columns.count = kept;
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
        *tree = tl_tree_of(arena, run, s, by_line);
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
    return arena->failed ? tl_no_memory(err) : found ? 0 : -EINVAL;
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

uint64_t tl_tree_whole(const tl_tree *tree, double cost)
{
    cost = round(cost * (tree->per_step ? TL_WHOLE_STEPS : 1));
    return cost > 0 ? (uint64_t)fmin(cost, 9e18) : 0;
}
