#include "command/compare/gate.h"

#include "core/base/text.h"
#include "core/view/simulated.h"
#include "core/view/units.h"
#include <math.h>
#include <string.h>

/* Link layout alone moves the time of identical source by 2%. */
#define NOISY_MARGIN 0.03
#define COUNT_MARGIN 0.01
#define UNCHANGED_TIME 0.01

/* Misses too few to account for a change in cycles, even at this price, are not mentioned. */
#define DEAREST_EVENT_CYCLES 1000

static bool is_metric(const tl_change_row *row, const char *metric)
{
    return strcmp(row->metric, metric) == 0;
}

static bool counts_instructions(const tl_change_row *row)
{
    return tl_metric_traits(row->metric, NULL).counts_instructions;
}

bool tl_gate_admit(tl_change_row *row, const tl_policy *policy, const tl_traits *traits,
                   tl_arena *arena)
{
    double usual_margin = traits->repeats == TL_REPEATS_EXACTLY ? COUNT_MARGIN : NOISY_MARGIN;
    row->margin = traits->has_margin ? traits->margin : usual_margin;
    row->gates = traits->gates;
    const tl_rule *ignoring = NULL;
    TL_EACH(rule, &policy->rules) {
        if (tl_rule_is_limit(rule) || !tl_rule_covers(rule, row->metric) ||
            !tl_rule_names(rule, row->name))
            continue;
        if (rule->kind == TL_IGNORE && !rule->line)
            return false;
        ignoring = rule->kind == TL_IGNORE ? rule : NULL;
        row->margin = rule->kind == TL_MARGIN ? rule->amount.value : row->margin;
        row->has_users_margin |= rule->kind == TL_MARGIN && rule->metric;
        row->gates |= row->has_users_margin;
    }
    bool looks_worse = row->higher_is_better ? row->new < row->old *(1 - row->margin)
                                             : row->new > row->old *(1 + row->margin);
    if (ignoring && row->gates && looks_worse)
        row->note = tl_arena_format(arena, "accepted by line %zu of the budgets", ignoring->line);
    row->gates &= !ignoring;
    return true;
}

size_t tl_gate_failures(const tl_comparison *comparison)
{
    size_t count = 0;
    TL_EACH(failure, &comparison->failed)
        count += strcmp(failure->side, "new") == 0;
    return count;
}

/* A subject's rows lie together, and share the one string for its name. */
tl_change_row *tl_row_beside(const tl_comparison *comparison, const tl_change_row *row,
                             const char *metric)
{
    tl_change_row *all = comparison->rows.items;
    size_t at = (size_t)(row - all);
    while (at && all[at - 1].name == row->name)
        at--;
    for (; at < comparison->rows.count && all[at].name == row->name; at++)
        if (is_metric(&all[at], metric))
            return &all[at];
    return NULL;
}

/* The best count of instructions that the row's subject has, or NULL. */
static const tl_change_row *instructions_beside(const tl_comparison *comparison,
                                                const tl_change_row *row)
{
    const tl_change_row *count = NULL;
    const tl_traits *metric;
    for (size_t i = 0; !count && (metric = tl_built_in_at(i)); i++)
        if (metric->counts_instructions)
            count = tl_row_beside(comparison, row, metric->name);
    return count;
}

static bool beside_is(const tl_comparison *comparison, const tl_change_row *row, const char *metric,
                      const char *verdict)
{
    const tl_change_row *other = tl_row_beside(comparison, row, metric);
    return other && tl_row_is(other, verdict);
}

static const char *note_on_time(const tl_comparison *comparison, const tl_change_row *time)
{
    const tl_change_row *count = instructions_beside(comparison, time);
    bool worse = tl_row_is(time, TL_WORSE);
    if (!count || !(fabs(count->change) <= COUNT_MARGIN) || (!worse && !tl_row_is(time, TL_BETTER)))
        return NULL;
    const tl_change_row *cpu = tl_row_beside(comparison, time, TL_METRIC_CPU_TIME);
    if (cpu && fabs(cpu->new - cpu->old) < fabs(time->new - time->old) / 2)
        return "time moved, and instructions and CPU time did not: the change is in waiting";
    if (beside_is(comparison, time, "syscalls", time->verdict))
        return "time moved and instructions did not, but system calls did";
    if (beside_is(comparison, time, "rep-iterations", time->verdict))
        return "time moved and instructions did not, but the bytes copied or filled did";
    return worse ? "time moved and instructions did not: layout or memory, not more work"
                 : "time moved and instructions did not: layout or memory, not less work";
}

/* The kind of cycles that moved most, and the misses that moved with it. */
static const char *note_on_cycles(tl_comparison *comparison, const tl_change_row *cycles)
{
    double direction = cycles->new > cycles->old ? 1 : -1, most = 0;
    const tl_cycle_kind *leader = NULL;
    for (const tl_cycle_kind *kind = tl_cycle_kinds; kind < tl_cycle_kinds + TL_CYCLE_KINDS;
         kind++) {
        const tl_change_row *part = tl_row_beside(comparison, cycles, kind->metric);
        if (part && direction * (part->new - part->old) > most) {
            most = direction * (part->new - part->old);
            leader = kind;
        }
    }
    if (!leader)
        return NULL;
    const char *note = tl_arena_format(&comparison->arena, "%s %s simulated cycles %s",
                                       tl_scaled(most, "count").text,
                                       direction > 0 ? "more" : "fewer", leader->words);
    for (const char *const *metric = leader->events; *metric; metric++) {
        const tl_change_row *events = tl_row_beside(comparison, cycles, *metric);
        if (events && strcmp(events->verdict, cycles->verdict) == 0 &&
            fabs(events->new - events->old) * DEAREST_EVENT_CYCLES >= most)
            note = tl_arena_format(&comparison->arena, "%s; %s %s to %s", note, *metric,
                                   tl_scaled(events->old, events->unit).text,
                                   tl_scaled(events->new, events->unit).text);
    }
    return note;
}

/* The machine itself outranks a model of one, if the two sides took turns on it. */
static void clear_by_time(tl_comparison *comparison, tl_change_row *row)
{
    const tl_change_row *time = tl_row_beside(comparison, row, TL_METRIC_TIME);
    if (!comparison->interleaved || !time || !(time->high < UNCHANGED_TIME))
        return;
    row->fails = false;
    row->cleared_by = TL_METRIC_TIME;
    row->note = "more simulated cycles, but the time did not rise by 1%, so this does not fail";
}

static void decide_row(tl_comparison *comparison, tl_change_row *row, bool strict)
{
    row->fails = row->gates && (tl_row_is(row, TL_WORSE) || (strict && tl_row_is(row, TL_UNSURE)));
    if (row->fails && counts_instructions(row) &&
        beside_is(comparison, row, TL_METRIC_TIME, TL_BETTER)) {
        row->fails = false;
        row->note = "more instructions, but less time, so this does not fail";
    }
    if (row->fails && is_metric(row, TL_METRIC_SIM_CYCLES) && !row->has_users_margin)
        clear_by_time(comparison, row);
    if (is_metric(row, TL_METRIC_TIME) && !row->note)
        row->note = note_on_time(comparison, row);
    if (is_metric(row, TL_METRIC_SIM_CYCLES) && !row->note &&
        (tl_row_is(row, TL_WORSE) || tl_row_is(row, TL_BETTER)))
        row->note = note_on_cycles(comparison, row);
}

static void alert_without_instructions(tl_comparison *comparison)
{
    size_t subjects = 0, uncounted = 0;
    const char *example = NULL, *previous = NULL;
    TL_EACH(row, &comparison->rows) {
        if (row->name == previous)
            continue;
        previous = row->name;
        subjects++;
        if (!instructions_beside(comparison, row)) {
            uncounted++;
            example = example ? example : row->name;
        }
    }
    tl_arena *arena = &comparison->arena;
    if (uncounted)
        TL_APPEND(arena, &comparison->alerts,
                  tl_arena_format(arena,
                                  "this gate has no instruction counts%s, so a small increase "
                                  "in work can pass unseen. Measure exact-instructions on both "
                                  "sides; `tally doctor` says if that works here.",
                                  uncounted == subjects
                                      ? ""
                                      : tl_arena_format(arena, " for %s (%zu of %zu)", example,
                                                        uncounted, subjects)));
}

static void warn_of_idle_rules(tl_comparison *comparison, const tl_policy *policy)
{
    TL_EACH(rule, &policy->rules) {
        bool used = tl_rule_is_limit(rule) || (rule->kind == TL_IGNORE && !rule->line);
        for (size_t i = 0; i < comparison->rows.count && !used; i++)
            used = tl_rule_covers(rule, comparison->rows.items[i].metric) &&
                   tl_rule_names(rule, comparison->rows.items[i].name);
        if (!used)
            TL_APPEND(&comparison->arena, &comparison->warnings,
                      tl_arena_format(&comparison->arena, "'%s' applies to no row", rule->text));
    }
}

typedef struct row_counts {
    size_t failing, worse, better, unsure, unsure_times, times;
    double log_ratios;
} row_counts;

static row_counts count_rows(const tl_comparison *comparison)
{
    row_counts n = {0};
    TL_EACH(row, &comparison->rows) {
        n.failing += row->fails;
        n.worse += row->gates && tl_row_is(row, TL_WORSE);
        n.better += row->gates && tl_row_is(row, TL_BETTER);
        n.unsure += row->gates && tl_row_is(row, TL_UNSURE);
        n.unsure_times += is_metric(row, TL_METRIC_TIME) && tl_row_is(row, TL_UNSURE);
        if (is_metric(row, TL_METRIC_TIME) && row->change > -1) {
            n.times++;
            n.log_ratios += log1p(row->change);
        }
    }
    return n;
}

static void add_count(tl_text *out, size_t count, const char *what)
{
    if (count)
        tl_text_format(out, "%s%zu %s", out->length ? ", " : "", count, what);
}

static void sum_up(tl_comparison *comparison, const row_counts *n)
{
    tl_text counts = {0};
    add_count(&counts, n->worse, "worse");
    add_count(&counts, n->better, "better");
    add_count(&counts, n->unsure, "unsure");
    add_count(&counts, tl_gate_failures(comparison), "failed to run");
    add_count(&counts, comparison->removed.count, "removed");
    add_count(&counts, comparison->newly_skipped, "newly skipped");
    tl_text_put(&counts, counts.length ? "." : "no change beyond the margins.");
    if (n->times)
        tl_text_format(&counts, " Time %s%s.", tl_change(comparison->time_change).text,
                       n->times > 1 ? " (geometric mean)" : "");
    comparison->summary =
        tl_arena_format(&comparison->arena, "%s: %s", comparison->passed ? "Passed" : "Failed",
                        tl_text_string(&counts));
    tl_text_free(&counts);
}

void tl_gate_decide(tl_comparison *comparison, const tl_policy *policy, double drift)
{
    tl_arena *arena = &comparison->arena;
    TL_EACH(row, &comparison->rows)
        decide_row(comparison, row, policy->strict);
    alert_without_instructions(comparison);
    warn_of_idle_rules(comparison, policy);
    row_counts n = count_rows(comparison);
    comparison->time_change = n.times ? expm1(n.log_ratios / (double)n.times) : NAN;
    comparison->passed =
        !n.failing && !tl_gate_failures(comparison) &&
        !(policy->strict && (comparison->removed.count || comparison->newly_skipped));
    if (n.unsure_times && !comparison->interleaved)
        TL_APPEND(arena, &comparison->warnings,
                  tl_arena_format(arena,
                                  "between separate runs, the machine alone can move a time by "
                                  "%.0f%% here. Only `tally ab` can tell a smaller change.",
                                  100 * drift));
    sum_up(comparison, &n);
}
