/* The sentences that go with a comparison's verdicts. */
#include "command/compare/gate.h"
#include "core/view/simulated.h"
#include "core/view/units.h"
#include <math.h>

/* Misses too few to account for a change in cycles, even at this price, are not mentioned. */
#define DEAREST_EVENT_CYCLES 1000

static bool beside_is(const tl_comparison *comparison, const tl_change_row *row, const char *metric,
                      const char *verdict)
{
    const tl_change_row *other = tl_row_beside(comparison, row, metric);
    return other && tl_row_is(other, verdict);
}

static const char *note_on_time(const tl_comparison *comparison, const tl_change_row *time)
{
    const tl_change_row *count = tl_instructions_beside(comparison, time);
    if (!count || !(fabs(count->change) <= TL_UNCHANGED))
        return NULL;
    const tl_change_row *cpu = tl_row_beside(comparison, time, TL_METRIC_CPU_TIME);
    if (cpu && fabs(cpu->new - cpu->old) < fabs(time->new - time->old) / 2)
        return "time moved, and instructions and CPU time did not: the change is in waiting";
    if (beside_is(comparison, time, TL_METRIC_SYSCALLS, time->verdict))
        return "time moved and instructions did not, but system calls did";
    if (beside_is(comparison, time, TL_METRIC_REP_ITERATIONS, time->verdict))
        return "time moved and instructions did not, but the bytes copied or filled did";
    if (beside_is(comparison, time, TL_METRIC_SIM_CYCLES, time->verdict))
        return "time moved and instructions did not, but simulated cycles did";
    const tl_change_row *calls = tl_row_beside(comparison, time, TL_METRIC_SYSCALLS);
    if (calls && calls->new > 0)
        return "time moved and instructions did not: look at how long its system calls take or "
               "wait, then at layout and memory";
    return tl_row_is(time, TL_WORSE)
               ? "time moved and instructions did not: layout or memory, not more work"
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
        if (events && tl_row_is(events, cycles->verdict) &&
            fabs(events->new - events->old) * DEAREST_EVENT_CYCLES >= most)
            note = tl_arena_format(&comparison->arena, "%s; %s %s to %s", note, *metric,
                                   tl_scaled(events->old, events->unit).text,
                                   tl_scaled(events->new, events->unit).text);
    }
    return note;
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
        if (!tl_instructions_beside(comparison, row)) {
            uncounted++;
            example = example ? example : row->name;
        }
    }
    tl_arena *arena = &comparison->arena;
    if (uncounted)
        TL_APPEND_FORMAT(arena, &comparison->alerts,
                         "this gate has no instruction counts%s, so a small increase "
                         "in work can pass unseen. Measure exact-instructions on both "
                         "sides; `tally doctor` says if that works here.",
                         uncounted == subjects ? ""
                                               : tl_arena_format(arena, " for %s (%zu of %zu)",
                                                                 example, uncounted, subjects));
}

typedef struct row_counts {
    size_t worse, let_off, better, unsure, times, unsure_times, let_off_times;
    double log_ratios;
} row_counts;

static row_counts count_rows(const tl_comparison *comparison)
{
    row_counts n = {0};
    TL_EACH(row, &comparison->rows) {
        n.worse += row->fails && tl_row_is(row, TL_WORSE);
        n.let_off += row->cleared_by != NULL;
        n.better += row->gates && tl_row_is(row, TL_BETTER);
        n.unsure += row->gates && tl_row_is(row, TL_UNSURE);
        if (!tl_row_is_for(row, TL_METRIC_TIME))
            continue;
        n.unsure_times += tl_row_is(row, TL_UNSURE);
        n.let_off_times += row->cleared_by != NULL;
        if (row->change > -1) {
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
    size_t unmeasured = 0;
    TL_EACH(outcome, &comparison->outcomes)
        unmeasured += strcmp(outcome->outcome, TL_FAILED) == 0 && outcome->why;
    tl_text text = {0};
    add_count(&text, n->worse, "worse");
    add_count(&text, unmeasured, "could not be measured");
    add_count(&text, tl_gate_failures(comparison), "failed to run");
    add_count(&text, tl_outcomes_that_are(comparison, TL_UNDECIDED), "could not be judged");
    add_count(&text, n->let_off, "let off");
    add_count(&text, n->better, "better");
    add_count(&text, n->unsure, "unsure");
    add_count(&text, comparison->removed.count, "removed");
    add_count(&text, comparison->newly_skipped, "newly skipped");
    tl_text_put(&text, text.length ? "." : "no change beyond the margins.");
    bool passed = strcmp(comparison->outcome, TL_PASSED) == 0;
    /* A time that the verdict did not go by would only seem to contradict it. */
    if (n->times && !(passed && n->unsure_times + n->let_off_times))
        tl_text_format(&text, " Time %s%s.", tl_change(comparison->time_change).text,
                       n->times > 1 ? " (geometric mean)" : "");
    const char *heading = strcmp(comparison->outcome, TL_FAILED) == 0 ? "Failed" : "Undecided";
    comparison->summary = tl_arena_format(&comparison->arena, "%s: %s", passed ? "Passed" : heading,
                                          tl_text_string(&text));
    tl_text_free(&text);
}

void tl_comparison_word(tl_comparison *comparison, double drift)
{
    TL_EACH(row, &comparison->rows) {
        if (row->note || !tl_row_has_moved(row))
            continue;
        if (tl_row_is_for(row, TL_METRIC_TIME))
            row->note = note_on_time(comparison, row);
        if (tl_row_is_for(row, TL_METRIC_SIM_CYCLES))
            row->note = note_on_cycles(comparison, row);
    }
    alert_without_instructions(comparison);
    row_counts n = count_rows(comparison);
    comparison->time_change = n.times ? expm1(n.log_ratios / (double)n.times) : NAN;
    if (n.unsure_times && !comparison->interleaved)
        TL_APPEND_FORMAT(&comparison->arena, &comparison->warnings,
                         "between separate runs, the machine alone can move a time by %.0f%% "
                         "here. Only `tally ab` can tell a smaller change.",
                         100 * drift);
    sum_up(comparison, &n);
}
