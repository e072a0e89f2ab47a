#include "command/compare/gate.h"

#include "command/compare/placement.h"
#include <math.h>

/* Link layout alone commonly moves the time of identical source by 2%. */
#define NOISY_MARGIN 0.03
#define COUNT_MARGIN 0.01

/* The most that code placement has been seen to add to a time, with some room. */
#define MOST_FROM_PLACEMENT 1.5

/* Counts do not stand in for a time whose best estimate is this far beyond its margin. */
#define SUSPECT_RISE 0.10

/* Nor for one that is this far from the CPU time. */
#define CPU_TIME_GAP 0.25

/* A percentile that does not gate still casts doubt, if it rose by at least both of these. */
#define TELLING_TAIL_RISE 1.0
#define TELLING_TAIL_NS 1e3

/* A system call is new, and not just more frequent, if at least this share of the steps make it. */
#define NEW_SYSCALL 0.5

/* About the most that one which does not wait costs, in instructions. */
#define DEAR_SYSCALL_WORK 1e6

#define CYCLES_DID_NOT_RISE "this does not fail, because the simulated cycles did not rise by 1%"

static double value_of(const tl_subject *subject, const char *metric)
{
    const tl_measure *measure = TL_FIND(&subject->measures, metric);
    return measure ? measure->value : NAN;
}

static bool is_threaded(const tl_subject *subject)
{
    return subject->benchmark && (subject->benchmark->threaded || subject->benchmark->threads > 1);
}

/* Whether the calls that were added are too rare to matter, as when malloc grows its heap once
 * more. */
static bool has_too_few_new_calls(const tl_match *match)
{
    double rise =
        value_of(match->new, TL_METRIC_SYSCALLS) - value_of(match->old, TL_METRIC_SYSCALLS);
    double work = value_of(match->old, TL_METRIC_INSTRUCTIONS);
    const tl_run_benchmark *benchmark = match->new->benchmark;
    return rise > 0 && rise < NEW_SYSCALL && benchmark && !benchmark->waits &&
           rise * DEAR_SYSCALL_WORK < COUNT_MARGIN * work;
}

bool tl_gate_is_default(const tl_match *match, const tl_traits *traits)
{
    const tl_subject *old = match->old, *new = match->new;
    if (!traits->gates || (traits->yields_to && !isnan(value_of(old, traits->yields_to) +
                                                       value_of(new, traits->yields_to))))
        return false;
    /* How often threads have to wake each other is a matter of chance. */
    if (strcmp(traits->name, TL_METRIC_SYSCALLS) == 0)
        return !is_threaded(old) && !is_threaded(new) && !has_too_few_new_calls(match);
    /* A copy that doubles is no matter, if it is a small part of the work. */
    if (strcmp(traits->name, TL_METRIC_REP_ITERATIONS) == 0)
        return (value_of(new, TL_METRIC_REP_ITERATIONS) - value_of(old, TL_METRIC_REP_ITERATIONS)) *
                   TL_REP_ITERATION_WORK >
               COUNT_MARGIN * value_of(old, TL_METRIC_INSTRUCTIONS);
    return true;
}

double tl_usual_margin(const tl_traits *traits)
{
    if (traits->has_margin)
        return traits->margin;
    return traits->repeats == TL_REPEATS_EXACTLY ? COUNT_MARGIN : NOISY_MARGIN;
}

bool tl_gate_admit(tl_change_row *row, const tl_policy *policy, const tl_traits *traits,
                   tl_arena *arena)
{
    row->margin = tl_usual_margin(traits);
    row->gates = traits->gates;
    row->higher_is_better = traits->higher_is_better;
    const tl_rule *ignoring = NULL;
    TL_EACH(rule, &policy->rules) {
        if (tl_rule_is_limit(rule) || !tl_rule_covers(rule, row->metric) ||
            !tl_rule_names(rule, row->name))
            continue;
        if (rule->kind == TL_HIGHER_IS_BETTER || rule->kind == TL_LOWER_IS_BETTER) {
            row->higher_is_better = rule->kind == TL_HIGHER_IS_BETTER;
            row->has_no_direction = false;
            continue;
        }
        if (rule->kind == TL_IGNORE && !rule->line)
            return false;
        ignoring = rule->kind == TL_IGNORE ? rule : NULL;
        row->margin = rule->kind == TL_MARGIN ? rule->amount.value : row->margin;
        row->has_users_margin |= tl_rule_is_gate(rule);
        row->gates |= row->has_users_margin;
    }
    bool looks_worse = row->higher_is_better ? row->new < (1 - row->margin) * row->old
                                             : row->new > (1 + row->margin) * row->old;
    if (ignoring && row->gates && looks_worse)
        row->note = tl_arena_format(arena, "accepted by line %zu of the budgets", ignoring->line);
    row->has_no_direction &= !row->gates;
    row->is_ignored = ignoring;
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
        if (tl_row_is_for(&all[at], metric))
            return &all[at];
    return NULL;
}

const tl_change_row *tl_instructions_beside(const tl_comparison *comparison,
                                            const tl_change_row *row)
{
    const tl_change_row *count = NULL;
    const tl_traits *metric;
    for (size_t i = 0; !count && (metric = tl_built_in_at(i)); i++)
        if (metric->counts_instructions)
            count = tl_row_beside(comparison, row, metric->name);
    return count;
}

/* One subject, while it is being decided. Its rows for time and the counts may be NULL. */
typedef struct decision {
    tl_comparison *comparison;
    const tl_match *match;
    TL_LIST(tl_change_row) rows;
    tl_change_row *time;
    const tl_change_row *cycles, *instructions;
    bool is_crowded;
    const char *doubt; /* why it is undecided, unless it fails */
    tl_need need;
} decision;

static bool may_be_worse(const tl_change_row *row)
{
    return tl_row_is(row, TL_UNSURE) &&
           !(row->higher_is_better ? row->low >= -row->margin : row->high <= row->margin);
}

static bool simulated_a_fair_mean(const tl_subject *subject)
{
    const tl_run_benchmark *benchmark = subject->benchmark;
    return !benchmark || !benchmark->exact ||
           benchmark->exact->simulated_steps >= benchmark->mean_steps;
}

static bool is_waiting(const tl_subject *subject)
{
    double time = value_of(subject, TL_METRIC_TIME), cpu = value_of(subject, TL_METRIC_CPU_TIME);
    return (subject->benchmark && subject->benchmark->waits) ||
           (value_of(subject, TL_METRIC_SYSCALLS) > 0 && fabs(cpu - time) > CPU_TIME_GAP * time);
}

static bool is_steady(const tl_change_row *count)
{
    return count && count->gates && !may_be_worse(count);
}

/* Why the counts cannot speak for the time, or NULL if they can. */
static const char *why_counts_fall_short(const decision *d)
{
    const tl_subject *old = d->match->old, *new = d->match->new;
    if (is_threaded(old) || is_threaded(new))
        return "counts do not show how threads get in each other's way";
    if (is_waiting(old) || is_waiting(new))
        return "counts do not show waiting";
    const tl_run_benchmark *benchmark = new->benchmark;
    if (benchmark && benchmark->manual_time)
        return "counts do not show a time that the benchmark gives itself";
    if (!d->cycles && !d->instructions)
        return "there are no counts to go by";
    if (!d->cycles && value_of(new, TL_METRIC_SYSCALLS) > 0 &&
        isnan(value_of(new, TL_METRIC_CPU_TIME)))
        return "instructions do not show the time in its system calls";
    return is_steady(d->cycles ? d->cycles : d->instructions) ? NULL : "its counts are not firm";
}

/* Whether the row matters only for what it says of time, so that better evidence can let it off. */
static bool predicts_time(const tl_change_row *row)
{
    tl_traits traits = tl_metric_traits(row->metric, NULL);
    return traits.counts_instructions || traits.source == TL_FROM_EXACT ||
           traits.source == TL_FROM_SIMULATOR;
}

/* The machine outranks a model of one, if the two sides took turns on it. */
static bool is_cleared_by_time(decision *d, const tl_change_row *row)
{
    if (!d->time || d->is_crowded)
        return false;
    if (!d->match->paired_time)
        return !d->cycles && tl_row_is(d->time, TL_BETTER) && row == d->instructions;
    if (!(d->time->high < TL_UNCHANGED) && d->time->change < TL_UNCHANGED)
        d->need = TL_NEEDS_PAIRS;
    return d->time->high < TL_UNCHANGED;
}

/* And the model outranks a plain count. It can only guess what a system call costs, though. */
static bool is_cleared_by_cycles(const decision *d, const tl_change_row *row)
{
    const tl_match *match = d->match;
    if (!d->cycles || row == d->cycles || !(d->cycles->high < TL_UNCHANGED) ||
        !simulated_a_fair_mean(match->old) || !simulated_a_fair_mean(match->new))
        return false;
    return !tl_row_is_for(row, TL_METRIC_SYSCALLS) ||
           (!is_waiting(match->new) &&
            (row->new - row->old < NEW_SYSCALL || tl_row_is(d->cycles, TL_BETTER)));
}

static void let_off(tl_change_row *row, const char *cleared_by, const char *note)
{
    row->fails = false;
    row->cleared_by = cleared_by;
    row->note = note;
}

static void decide_count(decision *d, tl_change_row *row)
{
    tl_need before = d->need;
    if (is_cleared_by_time(d, row)) {
        let_off(row, TL_METRIC_TIME, "this does not fail, because the time did not rise by 1%");
    } else if (is_cleared_by_cycles(d, row)) {
        let_off(row, TL_METRIC_SIM_CYCLES, CYCLES_DID_NOT_RISE);
        d->need = before;
    }
}

/* A busy machine can stretch every long batch but the luckiest. NaN if the runs do not say. */
static double change_in_best_time(const tl_match *match)
{
    if (!match->old->benchmark)
        return NAN;
    const tl_figure *old = TL_FIND(&match->old->benchmark->per_step, TL_METRIC_TIME);
    const tl_figure *new = TL_FIND(&match->new->benchmark->per_step, TL_METRIC_TIME);
    return old && new ? new->best / old->best - 1 : NAN;
}

/* For a time that is worse when nothing else fails. */
static void decide_time_alone(decision *d)
{
    tl_change_row *time = d->time;
    if (d->match->paired_time) {
        tl_placement_finding placement =
            tl_placement_judge(d->match->paired_time, time, &d->comparison->arena);
        time->note = placement.note;
        d->need = placement.is_settled ? TL_NEEDS_NOTHING : TL_NEEDS_PLACEMENTS;
        if (placement.explains_rise && !time->has_users_margin)
            let_off(time, TL_CLEARED_BY_LAYOUT, placement.note);
    } else if (!time->has_users_margin && d->cycles && d->cycles->high < TL_UNCHANGED &&
               fmin(time->low, change_in_best_time(d->match)) < MOST_FROM_PLACEMENT &&
               !why_counts_fall_short(d)) {
        let_off(time, TL_METRIC_SIM_CYCLES, CYCLES_DID_NOT_RISE);
        d->doubt =
            "its time rose and its simulated cycles did not, which code placement or load can "
            "cause; `tally ab` can tell";
    }
}

static void weigh_unsure_time(decision *d, double drift)
{
    const tl_change_row *time = d->time;
    bool is_paired = d->match->paired_time;
    const char *why = why_counts_fall_short(d);
    if (!why && time->change > time->margin + fmax(is_paired ? 0 : drift, SUSPECT_RISE))
        why = "it seems to have risen far more than its counts";
    d->need = TL_NEEDS_PAIRS;
    if (why)
        d->doubt = tl_arena_format(&d->comparison->arena, "its time is unsure, and %s; %s", why,
                                   is_paired ? "raise --time or --reps, or use a quieter machine"
                                             : "`tally ab` can tell a smaller change");
}

/* Whoever has set the time aside does not want to hear of its percentiles either. */
static bool is_telling_tail(const decision *d, const tl_change_row *row)
{
    const tl_subject *subject = d->match->new;
    bool minds_time = d->time ? d->time->gates : subject->section && !subject->span;
    return minds_time && !row->gates && !row->is_ignored && !isnan(row->percentile) &&
           row->low > TELLING_TAIL_RISE && row->new - row->old > TELLING_TAIL_NS;
}

static void weigh_doubts(decision *d, double drift)
{
    tl_arena *arena = &d->comparison->arena;
    TL_EACH(row, &d->rows) {
        bool is_users = row->has_users_margin || !tl_built_in_find(row->metric);
        if (row == d->time && row->gates && may_be_worse(row)) {
            weigh_unsure_time(d, drift);
        } else if (row->gates && is_users && may_be_worse(row)) {
            d->doubt = tl_arena_format(arena, "%s gates, and is unsure", row->metric);
            d->need = predicts_time(row) ? d->need : TL_NEEDS_PAIRS;
        } else if (is_telling_tail(d, row)) {
            d->doubt = tl_arena_format(arena,
                                       "%s has more than doubled; --margin %s=PERCENT makes "
                                       "it gate, and --ignore %s leaves it out",
                                       row->metric, row->metric, row->metric);
        }
    }
    if (d->is_crowded && d->time && d->time->gates) {
        d->doubt = "too few processors were free for its threads to run together, so contention "
                   "would not show; measure again when the machine is idle";
        d->need = TL_NEEDS_NOTHING;
    }
    if (d->match->lost_default_gate)
        d->doubt = d->match->lost_default_gate;
}

static bool has_failing_row(const decision *d, const tl_change_row *apart_from)
{
    TL_EACH(row, &d->rows)
        if (row->fails && row != apart_from)
            return true;
    return false;
}

static bool was_crowded(const tl_subject *subject)
{
    return subject->benchmark && subject->benchmark->crowded;
}

static decision start_deciding(tl_comparison *comparison, const tl_match *match)
{
    decision d = {comparison, match,
                  .is_crowded = was_crowded(match->old) || was_crowded(match->new)};
    if (!match->rows)
        return d;
    d.rows.items = comparison->rows.items + match->first_row;
    d.rows.count = match->rows;
    d.time = tl_row_beside(comparison, d.rows.items, TL_METRIC_TIME);
    d.cycles = tl_row_beside(comparison, d.rows.items, TL_METRIC_SIM_CYCLES);
    d.instructions = tl_instructions_beside(comparison, d.rows.items);
    return d;
}

static tl_outcome decide(tl_comparison *comparison, const tl_match *match, bool strict,
                         double drift)
{
    decision d = start_deciding(comparison, match);
    TL_EACH(row, &d.rows) {
        row->fails = row->gates && tl_row_is(row, TL_WORSE);
        if (row->fails && !row->has_users_margin && predicts_time(row))
            decide_count(&d, row);
    }
    if (d.time && d.time->fails && !has_failing_row(&d, d.time))
        decide_time_alone(&d);
    bool failed = has_failing_row(&d, NULL) || match->lacks_users_gate;
    if (!failed)
        weigh_doubts(&d, drift);
    TL_EACH(row, &d.rows) {
        if (strict && row->gates && tl_row_is(row, TL_UNSURE)) {
            row->fails = true;
            d.doubt = d.doubt ? d.doubt : "a row that gates is unsure, which --strict forbids";
        }
    }
    tl_outcome outcome = {match->new->name, match->new->kind, TL_FAILED, match->lacks_users_gate,
                          d.need};
    if (!failed) {
        outcome.outcome = d.doubt ? TL_UNDECIDED : TL_PASSED;
        outcome.why = d.doubt;
    }
    return outcome;
}

/* A margin that applies to nothing would be a gate that cannot fail. A line of the budgets may be
 * meant for benchmarks that were filtered out. */
static void check_rule_is_used(tl_comparison *comparison, const tl_matches *matches,
                               const tl_rule *rule)
{
    bool names_any = false,
         used = tl_rule_is_limit(rule) || (rule->kind == TL_IGNORE && !rule->line);
    TL_EACH(match, matches) {
        bool named = tl_rule_names(rule, match->new->name);
        names_any |= named;
        used |= named && match->lacks_users_gate;
        for (size_t i = 0; named && i < match->rows && !used; i++)
            used = tl_rule_covers(rule, comparison->rows.items[match->first_row + i].metric);
    }
    if (!used && names_any && tl_rule_is_gate(rule))
        TL_APPEND(&comparison->arena, &comparison->outcomes,
                  {rule->text, "rule", TL_FAILED,
                   .why = "it applies to no row; measure that metric on both sides"});
    else if (!used)
        TL_APPEND_FORMAT(&comparison->arena, &comparison->warnings, "'%s' applies to no row",
                         rule->text);
}

void tl_gate_decide(tl_comparison *comparison, const tl_matches *matches, const tl_policy *policy,
                    double drift)
{
    TL_EACH(match, matches)
        if (match->rows || match->lacks_users_gate || match->lost_default_gate)
            TL_APPEND(&comparison->arena, &comparison->outcomes,
                      decide(comparison, match, policy->strict, drift));
    TL_EACH(rule, &policy->rules)
        check_rule_is_used(comparison, matches, rule);
    bool failed = policy->strict && (comparison->removed.count || comparison->newly_skipped);
    failed |= tl_outcomes_that_are(comparison, TL_FAILED) > 0;
    bool undecided = tl_outcomes_that_are(comparison, TL_UNDECIDED) > 0;
    comparison->outcome = failed ? TL_FAILED : undecided ? TL_UNDECIDED : TL_PASSED;
    comparison->passed = !failed && !(undecided && (policy->strict || policy->fails_undecided));
    tl_comparison_word(comparison, drift);
}
