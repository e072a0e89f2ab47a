/* Why a row is worse or better: which profile can say, and which of its functions to name. */
#include "command/compare/attribution.h"
#include "command/compare/gate.h"
#include "core/base/sort.h"
#include "core/run/merge/spans.h"
#include "core/view/units.h"
#include <math.h>
#include <string.h>

enum { MOST_CAUSES = 4, MOST_EXPLAINED = 100 /* benchmarks and spans */ };

/* After the first, a cause must be this much of the change, and of the greatest cause. */
#define LEAST_SHARE 0.1

/* A function of the user's comes before a library's if it is this much of the change. */
#define LEAST_LEADING_SHARE 0.02

/* A span's time is noisy, so its share of the whole must also have moved by this much. */
#define LEAST_GAIN_IN_TIME 0.02

/* A sampled cost must have moved by this many standard deviations, since there are many. */
#define LEAST_DEVIATIONS 2.9

#define ROUNDING_ERROR 1e-9

/* The profiles of one benchmark, span or program. Each is made when it is first needed. */
typedef struct explainer {
    tl_comparison *comparison;
    tl_arena scratch;
    const tl_run *runs[TL_SIDES];
    const tl_change_row *subject; /* its first row */
    const tl_run_benchmark *benchmarks[TL_SIDES];
    const tl_run_span *spans[TL_SIDES]; /* of a span: all those of its name, added up */
    tl_tree trees[TL_TREE_SOURCES][TL_SIDES];
    tl_blame counted;
} explainer;

static bool is_of(const tl_change_row *row, const char *kind)
{
    return strcmp(row->kind, kind) == 0;
}

/* A pool's blocks are no part of the heap's figures. */
static tl_run_sites sites_within(explainer *e, const tl_run_sites *sites)
{
    tl_run_sites within = {0};
    TL_EACH(site, sites)
        if (!site->pool && (!is_of(e->subject, "span") ||
                            (site->span && strcmp(site->span, e->subject->name) == 0)))
            TL_APPEND(&e->scratch, &within, *site);
    return within;
}

static const tl_tree *tree_of(explainer *e, tl_tree_source source, int side)
{
    tl_tree *tree = &e->trees[source][side];
    if (tree->arena)
        return tree;
    tl_run run = *e->runs[side];
    tl_run_heap heap = {0};
    tl_run_cpu cpu = {0};
    tl_run_benchmark benchmark = e->benchmarks[side] ? *e->benchmarks[side] : (tl_run_benchmark){0};
    if (source == TL_TREE_HEAP && run.stacks.heap)
        heap.sites = sites_within(e, &run.stacks.heap->sites);
    if (source == TL_TREE_CPU && run.stacks.cpu)
        cpu.stacks = sites_within(e, &run.stacks.cpu->stacks);
    benchmark.sites = sites_within(e, &benchmark.sites);
    run.stacks = (tl_run_stacks){.heap = &heap, .cpu = &cpu};
    run.exact = is_of(e->subject, "span") ? NULL : run.exact;
    run.benchmarks.count = 0;
    *tree =
        tl_tree_within(&e->scratch, &run, e->benchmarks[side] ? &benchmark : NULL, source, true);
    return tree;
}

/* What puts a tree's figures on its row's basis. */
static double scale_of(explainer *e, tl_tree_source source, int side, const char *metric)
{
    const tl_run_span *span = e->spans[side];
    if (span) {
        /* After a merge, only some of the calls may have measured this metric. */
        const tl_span_metric *own =
            source == TL_TREE_SPANS ? TL_FIND(&span->metrics, metric) : NULL;
        double calls = span->calls - (own && own->uncounted > 0 ? own->uncounted : 0);
        return calls > 0 ? 1 / calls : 0;
    }
    /* The samples were not interleaved, so the machine's speed is taken from the row that was. */
    const tl_change_row *timed = tl_row_beside(e->comparison, e->subject, TL_METRIC_CPU_TIME);
    const tl_tree *tree = tree_of(e, source, side);
    const tl_tree_column *column = TL_FIND(&tree->columns, metric);
    const double *totals = source == TL_TREE_CPU && e->benchmarks[side] && timed && column
                               ? tl_tree_totals(tree, column)
                               : NULL;
    if (!totals || !(totals[tree->nodes.count] > 0))
        return 1;
    return (side == TL_NEW ? timed->new : timed->old) / totals[tree->nodes.count];
}

/* What only one side recorded is no change, unless the other side had no cost to record. */
static bool compare_trees(explainer *e, const tl_change_row *row, tl_tree_source source,
                          const char *metric, tl_compared_tree trees[TL_SIDES])
{
    bool any = false, all = true;
    for (int side = 0; side < TL_SIDES; side++) {
        trees[side] =
            (tl_compared_tree){tree_of(e, source, side), scale_of(e, source, side, metric),
                               source == TL_TREE_SPANS && is_of(row, "span") ? row->name : NULL};
        bool has = TL_FIND(&trees[side].tree->columns, metric);
        any |= has;
        all &= has || (source != TL_TREE_EXACT && (side == TL_NEW ? row->new : row->old) == 0);
    }
    /* One side's paths would set a caller's whole cost against the other's own alone. */
    if (all && !trees[TL_OLD].tree->no_callers != !trees[TL_NEW].tree->no_callers) {
        for (int side = 0; side < TL_SIDES; side++) {
            const tl_run_benchmark *benchmark = e->benchmarks[side];
            tl_run_code code = benchmark ? *benchmark->exact : *e->runs[side]->exact;
            code.paths = NULL;
            e->trees[source][side] =
                tl_tree_within(&e->scratch, &(tl_run){.exact = &code}, NULL, source, true);
        }
        return compare_trees(e, row, source, metric, trees);
    }
    return any && all;
}

static const tl_blame *counted_blame(explainer *e)
{
    tl_compared_tree trees[TL_SIDES];
    if (!e->counted.arena &&
        compare_trees(e, e->subject, TL_TREE_EXACT, TL_METRIC_INSTRUCTIONS, trees))
        e->counted = tl_blame_change(&e->scratch, trees, TL_METRIC_INSTRUCTIONS, NULL);
    return e->counted.arena ? &e->counted : NULL;
}

static bool is_noise(const tl_blame *blame, const tl_own_function *function, const tl_cause *like)
{
    if (function->variance > 0)
        return fabs(tl_change_of(function)) < LEAST_DEVIATIONS * sqrt(function->variance);
    const double *totals = blame->totals;
    double old = function->change.old, new = old + tl_change_of(function);
    return strcmp(like->unit, "ns") == 0 && blame->functions.count > 1 && totals[TL_OLD] > 0 &&
           totals[TL_NEW] > 0 &&
           (new / totals[TL_NEW] - old / totals[TL_OLD]) * copysign(1, new - old) <
               LEAST_GAIN_IN_TIME;
}

/* Code that is unchanged can still be slowed by what another function did to the caches. */
static bool runs_other_code(const tl_own_function *function)
{
    return fabs(function->change.by[TL_OF_INSTRUCTIONS]) >
           LEAST_LEADING_SHARE * fabs(tl_change_of(function));
}

typedef enum cause_rank { EDITED_CODE, OWN_CODE, OTHER_CODE, OPPOSING_CODE } cause_rank;

static cause_rank rank_of(const tl_own_function *function, double net)
{
    double share = tl_change_of(function) / net;
    if (share < 0)
        return OPPOSING_CODE;
    if (function->is_library || share < LEAST_LEADING_SHARE)
        return OTHER_CODE;
    return share >= 2 * LEAST_SHARE && runs_other_code(function) ? EDITED_CODE : OWN_CODE;
}

static int by_rank(const void *left, const void *right, const void *net)
{
    const tl_own_function *a = *(const tl_own_function *const *)left,
                          *b = *(const tl_own_function *const *)right;
    int order = TL_ORDER(rank_of(a, *(const double *)net), rank_of(b, *(const double *)net));
    return order ? order : TL_ORDER(fabs(tl_change_of(b)), fabs(tl_change_of(a)));
}

/* Small causes are left out, but not silently: the listed ones add up to the change. */
static void add_rest(tl_arena *arena, tl_change_row *row, const tl_blame *blame, tl_cause rest,
                     double left_over)
{
    double net = blame->totals[TL_NEW] - blame->totals[TL_OLD];
    if (fabs(left_over) < LEAST_SHARE / 2 * fabs(net))
        return;
    rest.kind = "rest";
    rest.name = "(elsewhere)";
    rest.old = fmax(-left_over, 0);
    rest.new = fmax(left_over, 0);
    rest.text = tl_arena_format(arena, "elsewhere, in all: %s%s", left_over > 0 ? "+" : "-",
                                tl_tidy_amount(fabs(left_over), rest.unit).text);
    TL_APPEND(arena, &row->causes, rest);
}

/* The function of the user's whose instructions changed most, if that shows in the whole count. */
static const tl_own_function *most_edited(const explainer *e, const tl_blame *blame)
{
    const tl_own_function *edited = NULL;
    double most = TL_UNCHANGED * e->counted.totals[TL_OLD];
    TL_EACH(function, &blame->functions) {
        double change = fabs(function->change.by[TL_OF_INSTRUCTIONS]);
        if (!function->is_library && change > most && tl_change_of(function) != 0) {
            most = change;
            edited = function;
        }
    }
    return edited;
}

static void add_causes(explainer *e, tl_change_row *row, const tl_blame *blame, tl_cause like)
{
    tl_arena *arena = &e->comparison->arena;
    double left_over = blame->totals[TL_NEW] - blame->totals[TL_OLD];
    double net = copysign(left_over, row->new - row->old), greatest = fabs(net);
    TL_LIST(const tl_own_function *) changed = {0};
    TL_EACH(function, &blame->functions) {
        if (fabs(tl_change_of(function)) > ROUNDING_ERROR * function->change.old &&
            !is_noise(blame, function, &like)) {
            TL_APPEND(&e->scratch, &changed, function);
            greatest = fmax(greatest, fabs(tl_change_of(function)));
        }
    }
    if (net == 0 || !changed.count)
        return;
    tl_merge_sort(&e->scratch, changed.items, changed.count, sizeof(void *), by_rank, &net);
    /* If the costliest only stalls more, another function may have changed its data. */
    const tl_own_function *edited =
        tl_only_stalls_differ(changed.items[0]) ? most_edited(e, blame) : NULL;
    if (edited) {
        tl_cause cause = like;
        double instructions = edited->change.by[TL_OF_INSTRUCTIONS];
        tl_cause_describe(arena, &cause, blame, edited);
        cause.text = tl_arena_format(
            arena, "%s; it runs %s %s instructions, and may have changed the data of %s",
            cause.text, tl_tidy_amount(fabs(instructions), "count").text,
            instructions > 0 ? "more" : "fewer", changed.items[0]->name);
        TL_APPEND(arena, &row->causes, cause);
        left_over -= tl_change_of(edited);
    }
    size_t listed[2] = {0}; /* of those that moved with the row, and against it */
    TL_EACH(function, &changed) {
        bool opposes = tl_change_of(*function) * net < 0;
        if (*function == edited || listed[opposes] == (opposes ? MOST_CAUSES / 2 : MOST_CAUSES) ||
            (opposes && !listed[0]) ||
            (listed[0] && fabs(tl_change_of(*function)) < LEAST_SHARE * greatest))
            continue;
        tl_cause cause = like;
        tl_cause_describe(arena, &cause, blame, *function);
        TL_APPEND(arena, &row->causes, cause);
        left_over -= tl_change_of(*function);
        listed[opposes]++;
    }
    if (listed[0] && strcmp(like.kind, "span") != 0)
        add_rest(arena, row, blame, like, left_over);
}

/* Returns whether it found any cause. */
static bool explain_by(explainer *e, tl_change_row *row, tl_tree_source source, const char *metric)
{
    static const char *const kinds[TL_TREE_SOURCES] = {[TL_TREE_CPU] = "function",
                                                       [TL_TREE_HEAP] = "site",
                                                       [TL_TREE_SPANS] = "span",
                                                       [TL_TREE_EXACT] = "function"};
    tl_compared_tree trees[TL_SIDES];
    if (!compare_trees(e, row, source, metric, trees))
        return false;
    const tl_blame *counted = source == TL_TREE_SPANS ? NULL : counted_blame(e);
    tl_blame blame = counted && strcmp(metric, TL_METRIC_INSTRUCTIONS) == 0
                         ? *counted
                         : tl_blame_change(&e->scratch, trees, metric, counted);
    bool is_sampled = false;
    TL_EACH(function, &blame.functions)
        is_sampled |= function->variance > 0;
    if (is_sampled && source == TL_TREE_HEAP && !row->note)
        row->note = "its sites were sampled, so only large changes show; record with --heap=all";
    size_t before = row->causes.count;
    const char *unit =
        strcmp(metric, row->metric) ? tl_metric_traits(metric, NULL).unit : row->unit;
    add_causes(e, row, &blame,
               (tl_cause){.kind = kinds[source],
                          .unit = unit,
                          .metric = metric,
                          .old_calls = NAN,
                          .new_calls = NAN,
                          .estimated = is_sampled});
    return row->causes.count > before;
}

/* A row that has no profile of its own takes the causes of a count that moved the same way. */
static bool explain_like(explainer *e, tl_change_row *row, tl_tree_source source,
                         const char *metric)
{
    const tl_change_row *other = tl_row_beside(e->comparison, row, metric);
    if (!other || !tl_row_is(other, row->verdict))
        return false;
    tl_change_row alike = *other;
    memset(&alike.causes, 0, sizeof alike.causes);
    bool found = explain_by(e, &alike, source, metric);
    TL_EACH(cause, &alike.causes)
        TL_APPEND(&e->comparison->arena, &row->causes, *cause);
    return found;
}

/* Whether most of a change in the time is spent off the processor, where no sample is taken. */
static bool moved_in_waiting(const explainer *e, const tl_change_row *time)
{
    const tl_change_row *cpu = tl_row_beside(e->comparison, time, TL_METRIC_CPU_TIME);
    if (cpu)
        return fabs(cpu->new - cpu->old) < fabs(time->new - time->old) / 2;
    const tl_run_benchmark *slower = e->benchmarks[time->new > time->old ? TL_NEW : TL_OLD];
    const tl_change_row *work = tl_row_beside(e->comparison, time, TL_METRIC_SIM_CYCLES);
    work = work ? work : tl_instructions_beside(e->comparison, time);
    return slower && slower->waits && work && fabs(work->change) < fabs(time->change) / 2;
}

static void explain_row(explainer *e, tl_change_row *row)
{
    tl_traits traits = tl_metric_traits(row->metric, NULL);
    bool is_time = strcmp(row->unit, "ns") == 0, found = false;
    /* A benchmark's sites do not say what was live at the peak. */
    if (traits.breakdown == TL_BY_ALLOCATION_SITE)
        found = explain_by(e, row, TL_TREE_HEAP, row->metric) ||
                (traits.peak && explain_like(e, row, TL_TREE_HEAP, TL_METRIC_ALLOC_BYTES));
    else if (traits.source == TL_FROM_EXACT || traits.source == TL_FROM_SIMULATOR)
        found = explain_by(e, row, TL_TREE_EXACT, row->metric);
    else if (is_time)
        found = (tl_row_is_for(row, TL_METRIC_TIME) && moved_in_waiting(e, row) &&
                 explain_like(e, row, TL_TREE_EXACT, TL_METRIC_SYSCALLS)) ||
                explain_by(e, row, TL_TREE_CPU, TL_METRIC_CPU_TIME);
    if (!found && traits.breakdown != TL_BY_ALLOCATION_SITE && !traits.numerator &&
        !explain_like(e, row, TL_TREE_EXACT, TL_METRIC_SIM_CYCLES))
        explain_like(e, row, TL_TREE_EXACT, TL_METRIC_INSTRUCTIONS);
    /* Spans may have been timed and not counted, and no row for time will name them. */
    const tl_change_row *time = tl_row_beside(e->comparison, row, TL_METRIC_TIME);
    if (!explain_by(e, row, TL_TREE_SPANS, row->metric) &&
        tl_row_is_for(row, TL_METRIC_INSTRUCTIONS) && !(time && tl_row_has_moved(time)))
        explain_by(e, row, TL_TREE_SPANS, TL_METRIC_TIME);
}

static void start_subject(explainer *e, const tl_change_row *row)
{
    e->comparison->arena.failed |= e->scratch.failed;
    tl_arena_free(&e->scratch);
    *e = (explainer){e->comparison, .runs = {e->runs[TL_OLD], e->runs[TL_NEW]}, .subject = row};
    for (int side = 0; row && side < TL_SIDES; side++) {
        const tl_run *run = e->runs[side];
        if (is_of(row, "benchmark"))
            e->benchmarks[side] = TL_FIND(&run->benchmarks, row->name);
        if (is_of(row, "span")) {
            tl_run_spans spans = tl_spans_by_name(&e->scratch, &run->profile.spans);
            e->spans[side] = TL_FIND(&spans, row->name);
        }
    }
}

void tl_compare_explain(tl_comparison *comparison, const tl_run *old, const tl_run *new)
{
    explainer e = {comparison, .runs = {old, new}};
    size_t subjects = 0;
    /* Worse rows go first, in case there are too many to explain them all. */
    for (int pass = 0; pass < 2; pass++) {
        TL_EACH(row, &comparison->rows) {
            if (!tl_row_is(row, pass ? TL_BETTER : TL_WORSE) ||
                !(is_of(row, "benchmark") || is_of(row, "span") || is_of(row, "program")))
                continue;
            if (!e.subject || !is_of(row, e.subject->kind) ||
                strcmp(row->name, e.subject->name) != 0) {
                if (subjects++ >= MOST_EXPLAINED)
                    break;
                start_subject(&e, row);
            }
            explain_row(&e, row);
        }
    }
    start_subject(&e, NULL);
}
