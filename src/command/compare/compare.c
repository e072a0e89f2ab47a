/* Pairs the figures of two runs, and judges each pair. */
#include "command/compare/compare.h"

#include "command/compare/gate.h"
#include "command/compare/likeness.h"
#include "core/stats/verdict.h"
#include <math.h>
#include <string.h>

/* Hardware counts of instructions take in a few of the kernel's around each interrupt. */
#define STABLE_DRIFT 0.002

typedef struct comparer {
    tl_comparison *out;
    tl_arena *arena;
    const tl_policy *policy;
    const tl_pairings *pairings;
    tl_subjects old, new;
    double drift;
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

static tl_side side_of(tl_arena *arena, const tl_measure *measure)
{
    double least = tl_least_cost(measure->unit);
    tl_reals samples = sorted_copy(arena, &measure->samples, least);
    return (tl_side){measure->value, measure->low < least ? least : measure->low,
                     measure->high < least ? least : measure->high, samples.items, samples.count};
}

static bool never_varied(const tl_side *side)
{
    return side->count > 1 && side->sorted[0] == side->sorted[side->count - 1];
}

static double range_of(const tl_measure *measure)
{
    return measure->high > measure->low ? (measure->high - measure->low) / measure->high : 0;
}

/* A few repeats show only part of an unsteady count's range. One that varies much, as where code
 * spins or watches the clock, follows the machine's speed like a time. */
static double unseen_range(double seen, double drift)
{
    return seen < 0.002 ? 2 * seen : fmax(2 * seen, drift);
}

static tl_evidence gather(comparer *c, const tl_change_row *row, const tl_measure *old,
                          const tl_measure *new)
{
    tl_evidence e = {.margin = row->margin};
    for (size_t i = 0; c->pairings && i < c->pairings->count; i++) {
        const tl_pairing *pairing = &c->pairings->items[i];
        if (strcmp(pairing->name, row->name) == 0 && strcmp(pairing->metric, row->metric) == 0) {
            tl_reals changes = sorted_copy(c->arena, &pairing->changes, -1);
            e.sorted_changes = changes.items;
            e.pairs = changes.count;
        }
    }
    e.old = side_of(c->arena, old);
    e.new = side_of(c->arena, new);
    tl_repeats repeats = TL_MIN(old->repeats, new->repeats);
    if (never_varied(&e.old) && never_varied(&e.new) && strcmp(row->unit, "ns") != 0)
        repeats = TL_REPEATS_EXACTLY;
    e.drift = repeats == TL_REPEATS_LOOSELY   ? c->drift
              : repeats == TL_REPEATS_CLOSELY ? STABLE_DRIFT
                                              : 0;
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

static void note_lack(comparer *c, const tl_subject *subject, const tl_measure *old,
                      const tl_measure *new)
{
    bool old_has = old && !isnan(old->value), new_has = new && !isnan(new->value);
    const tl_measure *present = old_has ? old : new, *absent = old_has ? new : old;
    if (!old_has && !new_has)
        return;
    /* The simulator's metrics come and go together, so one warning serves for them all. */
    bool is_simulated = tl_list_draws_on(present->name, TL_FROM_SIMULATOR);
    if (is_first_mention(c, &c->lacking, is_simulated ? TL_METRIC_SIM_CYCLES : present->name))
        TL_APPEND(c->arena, &c->out->warnings,
                  tl_arena_format(c->arena, "%s was not compared for %s: the %s run lacks it%s%s",
                                  present->name, subject->name, old_has ? "new" : "old",
                                  absent && absent->why ? "; " : "",
                                  absent && absent->why ? absent->why : ""));
}

static const tl_run_code *code_of(const tl_subjects *subjects, const tl_subject *subject)
{
    return subject->benchmark ? subject->benchmark->exact : subjects->run->exact;
}

/* The new side's word counts, unless it saved none. */
static tl_traits traits_of(const comparer *c, const char *metric)
{
    const tl_run_metric *new = TL_FIND(&c->new.run->metrics, metric);
    return tl_run_traits(new &&new->better ? c->new.run : c->old.run, metric);
}

static bool has_figure(const tl_subject *subject, const char *metric)
{
    const tl_measure *measure = TL_FIND(&subject->measures, metric);
    return measure && !isnan(measure->value);
}

static int add_row(comparer *c, const tl_subject *was, const tl_subject *is, const tl_measure *old,
                   const tl_measure *new, tally_error *err)
{
    tl_change_row row = {is->name,  new->name,         is->kind,
                         new->unit, .old = old->value, .new = new->value};
    tl_traits traits = traits_of(c, row.metric);
    row.higher_is_better = traits.higher_is_better;
    traits.repeats = new->repeats;
    if (traits.yields_to && has_figure(was, traits.yields_to) && has_figure(is, traits.yields_to))
        traits.gates = false;
    if (!tl_gate_admit(&row, c->policy, &traits, c->arena))
        return 0;
    int status = is_first_mention(c, &c->checked, row.metric)
                     ? tl_check_metric_alike(c->old.run, c->new.run, row.metric, err)
                     : 0;
    if (!status && traits.breakdown == TL_BY_TRANSLATED_CODE && traits.headline)
        status = tl_check_code_alike(code_of(&c->old, was), code_of(&c->new, is), err);
    tl_measure before = tl_allow_for_interruption(was, old),
               after = tl_allow_for_interruption(is, new);
    tl_evidence evidence = gather(c, &row, &before, &after);
    if (old->steps && new->steps &&
        old->steps != new->steps &&fabs(new->value - old->value) > row.margin * old->value) {
        /* One costly step weighs that much more among fewer. */
        evidence.drift =
            (double)TL_MAX(old->steps, new->steps) / (double)TL_MIN(old->steps, new->steps) - 1;
        row.note = tl_arena_format(c->arena,
                                   "counted over %llu steps and then %llu; if steps build "
                                   "up state, measure both with the same --steps",
                                   (unsigned long long)old->steps, (unsigned long long)new->steps);
    }
    TL_APPEND(c->arena, &c->out->rows, row);
    TL_APPEND(c->arena, &c->evidence, evidence);
    return status;
}

/* Returns whether it has figures. */
static bool note_outcome(comparer *c, const tl_subject *subject, const char *side)
{
    const tl_run_benchmark *benchmark = subject->benchmark;
    if (benchmark && benchmark->error)
        TL_APPEND(c->arena, &c->out->failed, {subject->name, side, benchmark->error});
    else if (benchmark && benchmark->skipped)
        TL_APPEND(
            c->arena, &c->out->skipped,
            tl_arena_format(c->arena, "%s (%s): %s", subject->name, side, benchmark->skipped));
    return !benchmark || (!benchmark->error && !benchmark->skipped);
}

static int compare_subject(comparer *c, const tl_subject *is, tally_error *err)
{
    const tl_subject *was = tl_subjects_find(&c->old, is->kind, is->name);
    if (!was)
        TL_APPEND(c->arena, &c->out->added, is->name);
    bool old_ran = was && note_outcome(c, was, "old");
    bool new_ran = note_outcome(c, is, "new");
    c->out->newly_skipped += old_ran && is->benchmark && is->benchmark->skipped;
    if (!new_ran || !old_ran)
        return 0;
    TL_EACH(new, &is->measures) {
        const tl_measure *old = TL_FIND(&was->measures, new->name);
        if (new->only_for_budgets)
            continue;
        if (!old || isnan(old->value) || isnan(new->value))
            note_lack(c, is, old, new);
        else if (add_row(c, was, is, old, new, err) != 0)
            return err->code;
    }
    TL_EACH(old, &was->measures)
        if (!old->only_for_budgets && !TL_FIND(&is->measures, old->name))
            note_lack(c, is, old, NULL);
    return 0;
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
        bool more_is_better = row->higher_is_better;
        row->change = bounded(e->interval.value);
        if (e->pairs)
            level(row);
        row->low = bounded(e->interval.low);
        row->high = bounded(e->interval.high);
        if (isnan(e->interval.low) && gating && !row->note)
            row->note = "an interval needs 6 workers or repetitions; measure with more";
        row->verdict = e->verdict == TL_IS_UNSURE                       ? TL_UNSURE
                       : e->verdict == TL_IS_SAME                       ? TL_SAME
                       : (e->verdict == TL_IS_HIGHER) != more_is_better ? TL_WORSE
                                                                        : TL_BETTER;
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
                  .drift = tl_drift_between(old, new)};
    out->interleaved = pairings;
    TL_EACH(subject, &c.new.all)
        if (compare_subject(&c, subject, err) != 0)
            return err->code;
    TL_EACH(subject, &c.old.all)
        if (!tl_subjects_find(&c.new, subject->kind, subject->name))
            TL_APPEND(arena, &out->removed, subject->name);
    if (arena->failed)
        return tl_no_memory(err);
    if (!out->rows.count && !tl_gate_failures(out))
        return explain_emptiness(&c, err);
    judge_family(&c, true);
    judge_family(&c, false);
    if (arena->failed)
        return tl_no_memory(err);
    tl_warn_unlike(out, old, new);
    tl_gate_decide(out, policy, c.drift);
    return 0;
}
