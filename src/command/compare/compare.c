/* Pairs the figures of two runs, and judges each pair. */
#include "command/compare/compare.h"

#include "command/compare/gate.h"
#include "command/compare/likeness.h"
#include "core/stats/verdict.h"
#include <math.h>
#include <string.h>

/* Hardware counts of instructions take in a few of the kernel's around each interrupt. */
#define STABLE_DRIFT 0.002

/* A count whose repeats lie this close together does not follow the machine's speed. */
#define SLIGHT_RANGE 0.002

/* Too few imported repetitions give no interval, but none is out by more than this factor. */
#define LONE_REPETITION_ERROR 2
enum { FEWEST_FOR_AN_INTERVAL = 6 };

typedef struct comparer {
    tl_comparison *out;
    tl_arena *arena;
    const tl_policy *policy;
    const tl_pairings *pairings;
    tl_subjects old, new;
    double drift;
    bool is_imported;
    tl_matches matches;
    TL_LIST(tl_evidence) evidence; /* one for each row */
    tl_strings checked, lacking;   /* metrics */
} comparer;

static tl_reals sorted_copy(tl_arena *arena, const tl_reals *values, double least)
{
    tl_reals copy = {0};
    TL_EACH(value, values)
        if (!isnan(*value))
            TL_APPEND(arena, &copy, fmax(*value, least));
    tl_sort(copy.items, copy.count);
    return copy;
}

static bool never_varied(const tl_side *side)
{
    return side->count > 1 && side->sorted[0] == side->sorted[side->count - 1];
}

static tl_side side_of(const comparer *c, const tl_measure *measure)
{
    double least = tl_least_cost(measure->unit);
    tl_reals samples = sorted_copy(c->arena, &measure->samples, least);
    tl_side side = {fmax(measure->value, least), measure->low < least ? least : measure->low,
                    measure->high < least ? least : measure->high, samples.items, samples.count};
    if (c->is_imported && samples.count && samples.count < FEWEST_FOR_AN_INTERVAL &&
        !never_varied(&side))
        side = (tl_side){side.value, .low = samples.items[0] / LONE_REPETITION_ERROR,
                         .high = samples.items[samples.count - 1] * LONE_REPETITION_ERROR};
    return side;
}

static double range_of(const tl_measure *measure)
{
    return measure->high > measure->low ? (measure->high - measure->low) / measure->high : 0;
}

/* A few repeats show only part of an unsteady count's range. One that varies much, as where code
 * spins or watches the clock, follows the machine's speed like a time. */
static double unseen_range(double seen, double drift)
{
    return seen < SLIGHT_RANGE ? 2 * seen : fmax(2 * seen, drift);
}

static const tl_pairing *pairing_for(const comparer *c, const char *name, const char *metric)
{
    for (size_t i = 0; c->pairings && i < c->pairings->count; i++) {
        const tl_pairing *pairing = &c->pairings->items[i];
        if (strcmp(pairing->name, name) == 0 && strcmp(pairing->metric, metric) == 0)
            return pairing;
    }
    return NULL;
}

/* In each pair, a speed changed by as much as the amount in a step did, over the time. */
static tl_reals changes_in_speed(const comparer *c, const tl_match *match, const tl_change_row *row)
{
    double old_time = tl_benchmark_value(match->old->benchmark, TL_METRIC_TIME);
    double new_time = tl_benchmark_value(match->new->benchmark, TL_METRIC_TIME);
    double amounts = (row->new / row->old) * new_time / old_time;
    tl_reals changes = {0};
    TL_EACH(change, &match->paired_time->changes)
        TL_APPEND(c->arena, &changes, amounts / (1 + *change) - 1);
    return changes;
}

static tl_evidence gather(comparer *c, const tl_match *match, const tl_change_row *row,
                          const tl_measure *old, const tl_measure *new)
{
    tl_evidence e = {.margin = row->margin};
    const tl_pairing *pairing =
        new->is_speed ? match->paired_time : pairing_for(c, row->name, row->metric);
    if (pairing) {
        tl_reals changes = new->is_speed ? changes_in_speed(c, match, row) : pairing->changes;
        changes = sorted_copy(c->arena, &changes, -1);
        e.sorted_changes = changes.items;
        e.pairs = changes.count;
        e.alpha_share = pairing->alpha_share;
    }
    e.old = side_of(c, old);
    e.new = side_of(c, new);
    tl_repeats repeats = TL_MIN(old->repeats, new->repeats);
    if (never_varied(&e.old) && never_varied(&e.new) && strcmp(row->unit, "ns") != 0)
        repeats = TL_REPEATS_EXACTLY;
    e.drift = repeats == TL_REPEATS_LOOSELY ? c->drift : STABLE_DRIFT;
    if (repeats == TL_REPEATS_EXACTLY)
        e.drift = unseen_range(fmax(range_of(old), range_of(new)), c->drift);
    return e;
}

static bool is_first_mention(comparer *c, tl_strings *seen, const char *metric)
{
    bool first = !TL_FIND(seen, metric);
    if (first)
        TL_APPEND(c->arena, seen, metric);
    return first;
}

static const tl_run_code *code_of(const tl_subjects *subjects, const tl_subject *subject)
{
    return subject->benchmark ? subject->benchmark->exact : subjects->run->exact;
}

/* The new side's word counts, unless it saved none. */
static tl_traits traits_of(const comparer *c, const char *metric)
{
    const tl_run_metric *saved = TL_FIND(&c->new.run->metrics, metric);
    return tl_run_traits(saved && saved->better ? c->new.run : c->old.run, metric);
}

/* Makes a row with no figures yet. Returns false if the user has left it out. */
static bool admit(const comparer *c, const tl_match *match, const tl_measure *measure,
                  tl_change_row *row)
{
    tl_traits traits = traits_of(c, measure->name);
    traits.repeats = measure->repeats;
    traits.gates = tl_gate_is_default(match, &traits);
    row->name = match->new->name;
    row->metric = measure->name;
    row->kind = match->new->kind;
    row->unit = measure->unit;
    row->percentile = measure->percentile > 0 ? measure->percentile : NAN;
    row->has_no_direction = measure->has_no_direction;
    return tl_gate_admit(row, c->policy, &traits, c->arena) &&
           (row->has_users_margin || !measure->only_if_named);
}

/* A pattern such as 'sim-*' does not ask for what neither side could measure. */
static bool is_named_outright(const comparer *c, const char *metric)
{
    TL_EACH(rule, &c->policy->rules)
        if (tl_rule_is_gate(rule) && !strpbrk(rule->metric, "*?[") && tl_rule_covers(rule, metric))
            return true;
    return false;
}

static void note_lack(comparer *c, tl_match *match, const tl_measure *old, const tl_measure *new)
{
    bool old_has = old && !isnan(old->value), new_has = new && !isnan(new->value);
    const tl_measure *known = old_has || !new ? old : new;
    const tl_measure *absent = old_has || (!old && !new_has) ? new : old;
    tl_change_row row = {0};
    if (!admit(c, match, known, &row) ||
        (!old_has && !new_has && !is_named_outright(c, row.metric)))
        return;
    const char *who = old_has ? "the new run lacks" : "the old run lacks";
    if (!old_has && !new_has)
        who = "both runs lack";
    const char *why = tl_arena_format(c->arena, "%s it%s%s", who, absent && absent->why ? "; " : "",
                                      absent && absent->why ? absent->why : "");
    if (row.gates && row.has_users_margin && !match->lacks_users_gate)
        match->lacks_users_gate =
            tl_arena_format(c->arena, "%s has a margin, but %s", row.metric, why);
    if (row.gates && old_has && !match->lost_default_gate)
        match->lost_default_gate = tl_arena_format(c->arena, "%s gates, but %s", row.metric, why);
    /* The simulator's metrics come and go together, so one warning serves for them all. */
    bool is_simulated = tl_list_draws_on(row.metric, TL_FROM_SIMULATOR);
    if ((old_has || new_has) &&
        is_first_mention(c, &c->lacking, is_simulated ? TL_METRIC_SIM_CYCLES : row.metric))
        TL_APPEND_FORMAT(c->arena, &c->out->warnings, "%s was not compared for %s: %s", row.metric,
                         row.name, why);
}

static void allow_for_steps(comparer *c, const tl_match *match, const tl_measure *old,
                            const tl_measure *new, tl_change_row *row, tl_evidence *evidence)
{
    /* The search for rare costs follows work, and says nothing of allocations. */
    bool is_work = traits_of(c, row->metric).breakdown == TL_BY_TRANSLATED_CODE;
    double drift = tl_drift_from_steps(is_work ? match->old->benchmark : NULL, old->steps,
                                       is_work ? match->new->benchmark : NULL, new->steps);
    double change = fabs(tl_relative_change(old->value, new->value));
    if (drift == 0 || !(change > row->margin))
        return;
    evidence->drift = fmax(evidence->drift, drift);
    /* A zero says nothing of steps that the old run never got to. */
    uint64_t seen = TL_MAX(old->steps, match->old->benchmark->covered_steps);
    if (old->value == 0 && seen < new->steps)
        evidence->old.high = 1 / (double)seen;
    if (change <= (1 + drift) * (1 + row->margin) - 1)
        row->note = tl_arena_format(c->arena,
                                    "counted over %llu steps and then %llu; if steps build "
                                    "up state, measure both with the same --steps",
                                    (unsigned long long)old->steps, (unsigned long long)new->steps);
}

/* Either measure may be NULL. */
static int add_row(comparer *c, tl_match *match, const tl_measure *old, const tl_measure *new,
                   tally_error *err)
{
    if (!old || !new || isnan(old->value) || isnan(new->value)) {
        note_lack(c, match, old, new);
        return 0;
    }
    tl_change_row row = {.old = old->value, .new = new->value};
    if (!admit(c, match, new, &row))
        return 0;
    tl_traits traits = traits_of(c, row.metric);
    int status = is_first_mention(c, &c->checked, row.metric)
                     ? tl_check_metric_alike(c->old.run, c->new.run, row.metric, err)
                     : 0;
    if (!status && traits.breakdown == TL_BY_TRANSLATED_CODE && traits.headline)
        status =
            tl_check_code_alike(code_of(&c->old, match->old), code_of(&c->new, match->new), err);
    tl_measure before = tl_allow_for_interruption(match->old, old),
               after = tl_allow_for_interruption(match->new, new);
    tl_evidence evidence = gather(c, match, &row, &before, &after);
    allow_for_steps(c, match, old, new, &row, &evidence);
    TL_APPEND(c->arena, &c->out->rows, row);
    TL_APPEND(c->arena, &c->evidence, evidence);
    match->rows = c->out->rows.count - match->first_row;
    return status;
}

static bool has_row_for(const comparer *c, const tl_match *match, const tl_rule *rule)
{
    for (size_t i = match->first_row; i < c->out->rows.count; i++)
        if (tl_rule_covers(rule, c->out->rows.items[i].metric))
            return true;
    return false;
}

/* A margin may name a statistic that has no row otherwise, such as p99.9 or wait.max. */
static int add_named_rows(comparer *c, tl_match *match, tally_error *err)
{
    TL_EACH(rule, &c->policy->rules) {
        if (!tl_rule_is_gate(rule) || !tl_rule_names(rule, match->new->name) ||
            has_row_for(c, match, rule))
            continue;
        tl_measure old = tl_subject_own_measure(c->old.run, match->old, rule->metric);
        tl_measure new = tl_subject_own_measure(c->new.run, match->new, rule->metric);
        if ((old.name || new.name) &&
            add_row(c, match, old.name ? &old : NULL, new.name ? &new : NULL, err) != 0)
            return err->code;
    }
    return 0;
}

static void add_outcome(comparer *c, const tl_subject *subject, const char *outcome,
                        const char *why)
{
    TL_APPEND(c->arena, &c->out->outcomes, {subject->name, subject->kind, outcome, .why = why});
}

/* Returns whether it has figures. */
static bool note_trouble(comparer *c, const tl_subject *subject, const char *side)
{
    const tl_run_benchmark *benchmark = subject->benchmark;
    if (benchmark && benchmark->error)
        TL_APPEND(c->arena, &c->out->failed, {subject->name, side, benchmark->error});
    else if (benchmark && benchmark->skipped)
        TL_APPEND_FORMAT(c->arena, &c->out->skipped, "%s (%s): %s", subject->name, side,
                         benchmark->skipped);
    return !benchmark || (!benchmark->error && !benchmark->skipped);
}

/* Returns whether both sides have figures. `was` may be NULL. */
static bool both_ran(comparer *c, const tl_subject *was, const tl_subject *is)
{
    bool old_ran = was && note_trouble(c, was, "old"), new_ran = note_trouble(c, is, "new");
    if (!new_ran && is->benchmark->error) {
        add_outcome(c, is, TL_FAILED, NULL);
    } else if (old_ran && !new_ran) {
        c->out->newly_skipped++;
        add_outcome(c, is, TL_UNDECIDED, "it ran on the old side, and was skipped on the new");
    } else if (new_ran && was && !old_ran && was->benchmark->error) {
        add_outcome(c, is, TL_UNDECIDED, "it failed on the old side");
    }
    return old_ran && new_ran;
}

static int compare_subject(comparer *c, const tl_subject *is, tally_error *err)
{
    const tl_subject *was = tl_subjects_find(&c->old, is->kind, is->name);
    if (!was)
        TL_APPEND(c->arena, &c->out->added, is->name);
    if (!both_ran(c, was, is))
        return 0;
    tl_match match = {was, is, c->out->rows.count,
                      .paired_time = pairing_for(c, is->name, TL_METRIC_TIME)};
    TL_EACH(new, &is->measures)
        if (add_row(c, &match, TL_FIND(&was->measures, new->name), new, err) != 0)
            return err->code;
    TL_EACH(old, &was->measures)
        if (!TL_FIND(&is->measures, old->name))
            note_lack(c, &match, old, NULL);
    int status = add_named_rows(c, &match, err);
    TL_APPEND(c->arena, &c->matches, match);
    return status;
}

/* A benchmark that goes may have been renamed, and have taken a regression with it. */
static void note_removed(comparer *c)
{
    TL_EACH(subject, &c->old.all) {
        if (tl_subjects_find(&c->new, subject->kind, subject->name))
            continue;
        TL_APPEND(c->arena, &c->out->removed, subject->name);
        if (subject->benchmark)
            add_outcome(c, subject, TL_UNDECIDED, "the new side has no benchmark of this name");
    }
}

static double bounded(double change)
{
    return change < TL_UNBOUNDED / 4 ? change : NAN;
}

/* The two sides' medians may come from moments when the machine ran at different speeds, which
 * the pairs do not suffer from. So both are given at the speed midway between. */
static void level(tl_change_row *row)
{
    if (!(row->old > 0 && row->new > 0 && row->change > -1))
        return;
    double correction = sqrt(row->new / row->old / (1 + row->change));
    row->old *= correction;
    row->new /= correction;
}

static const char *verdict_for(const tl_change_row *row, tl_verdict verdict)
{
    if (verdict == TL_IS_UNSURE || verdict == TL_IS_SAME)
        return verdict == TL_IS_SAME ? TL_SAME : TL_UNSURE;
    if (row->has_no_direction)
        return TL_CHANGED;
    return (verdict == TL_IS_HIGHER) == row->higher_is_better ? TL_BETTER : TL_WORSE;
}

/* Rows that gate are one family, and rows that only inform another, which cannot blunt it. */
static void judge_family(comparer *c, bool gating)
{
    TL_LIST(tl_evidence *) family = {0};
    for (size_t i = 0; i < c->evidence.count; i++)
        if (c->out->rows.items[i].gates == gating)
            TL_APPEND(c->arena, &family, &c->evidence.items[i]);
    tl_judge(family.items, family.count, TL_ALPHA);
    TL_EACH(member, &family) {
        const tl_evidence *e = *member;
        tl_change_row *row = &c->out->rows.items[e - c->evidence.items];
        row->change = bounded(e->interval.value);
        if (e->pairs)
            level(row);
        row->low = bounded(e->interval.low);
        row->high = bounded(e->interval.high);
        if (isnan(e->interval.low) && gating && !row->note)
            row->note = "an interval needs 6 workers or repetitions; measure with more";
        row->verdict = verdict_for(row, e->verdict);
    }
}

static int explain_emptiness(const comparer *c, tally_error *err)
{
    const tl_comparison *out = c->out;
    if (out->failed.count)
        return tl_fail(err, ENOENT, "nothing to compare: on the old side, %s failed: %s",
                       out->failed.items[0].name, out->failed.items[0].error);
    if (out->skipped.count)
        return tl_fail(err, ENOENT, "nothing to compare: skipped %s", out->skipped.items[0]);
    if (out->added.count && !out->removed.count)
        return tl_fail(err, ENOENT,
                       "the two have nothing in common: the old side lacks '%s'; if it is new, "
                       "pass --allow-empty",
                       out->added.items[0]);
    if (out->added.count)
        return tl_fail(err, ENOENT,
                       "the two have nothing in common: the old has '%s', and the new "
                       "'%s'; compare runs of the same benchmarks or spans",
                       out->removed.items[0], out->added.items[0]);
    return tl_fail(err, ENOENT,
                   "the two have nothing in common: no name has a metric that was "
                   "measured in both; measure them alike");
}

int tl_compare(tl_comparison *out, const tl_run *old, const tl_run *new, const tl_policy *policy,
               const tl_pairings *pairings, tally_error *err)
{
    tl_arena *arena = &out->arena;
    comparer c = {out,
                  arena,
                  policy,
                  pairings,
                  tl_subjects_of(arena, old),
                  tl_subjects_of(arena, new),
                  .drift = tl_drift_between(old, new),
                  .is_imported = tl_machine_is_unknown(old) || tl_machine_is_unknown(new)};
    out->interleaved = pairings;
    TL_EACH(subject, &c.new.all)
        if (compare_subject(&c, subject, err) != 0)
            return err->code;
    note_removed(&c);
    if (arena->failed)
        return tl_no_memory(err);
    if (!out->rows.count && !tl_gate_failures(out))
        return explain_emptiness(&c, err);
    judge_family(&c, true);
    judge_family(&c, false);
    if (arena->failed)
        return tl_no_memory(err);
    tl_warn_unlike(out, old, new);
    tl_pass_on_warnings(out, &c.old, &c.new);
    tl_gate_decide(out, &c.matches, policy, c.drift);
    return arena->failed ? tl_no_memory(err) : 0;
}
