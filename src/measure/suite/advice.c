/* Warnings about figures that may mislead, each with its remedy. */
#include "core/view/units.h"
#include "measure/suite/crowding.h"
#include <math.h>
#include <string.h>

/* An interval wider than this share of the time, to either side, is unsteady. */
#define STEADY 0.05

/* These shares of a figure are worth a warning: its gap from one over more steps, the part that few
 * steps pay, and the overhead that was taken out of it. */
#define UNEVEN 0.25
#define NOTABLE_RARE_SHARE 0.05
#define NOTABLE_OVERHEAD 0.25

/* A step with no work in it stays under these. Times are in steps of an empty loop. */
typedef struct emptiness {
    double instructions, time;
} emptiness;

/* TALLY_LOOP takes two instructions, and keeping a constant one more. A benchmark's own loop may
 * have been removed altogether. */
static const emptiness in_our_loop = {3.5, 2.2}, in_its_own_loop = {2.5, 0.5};

/* One instruction can be slow, so such a time shows work even where there is a count. */
#define TELLING_TIME 5

static bool looks_optimised_away(const tl_trial *trial)
{
    double instructions = tl_benchmark_value(trial->result, TL_METRIC_INSTRUCTIONS);
    double time = tl_benchmark_value(trial->result, TL_METRIC_TIME),
           empty = trial->pace.empty_step_ns;
    emptiness most = trial->pace.differential ? in_its_own_loop : in_our_loop;
    if (isnan(instructions))
        return time < most.time * empty;
    return instructions < most.instructions && !(time > TELLING_TIME * empty);
}

/* Says that the long pass found a rare cost, and whether the simulated steps were too few for it.
 */
static const char *rare_cost(const tl_trial *trial)
{
    const tl_run_benchmark *result = trial->result;
    bool is_unsimulated = result->exact && result->exact->simulated_steps &&
                          result->exact->simulated_steps < result->mean_steps;
    if (!(result->rare_share >= NOTABLE_RARE_SHARE) || !(trial->pace.takes_means || is_unsimulated))
        return NULL;
    return tl_arena_format(&trial->suite->run->arena,
                           "its steps are uneven: the cheapest do %s less than the mean, so the "
                           "figures are means over %s steps%s",
                           tl_percent(result->rare_share).text,
                           tl_in_full((double)result->mean_steps, "count").text,
                           is_unsimulated ? "; the simulated ones need --simulate for that" : "");
}

/* A count can still differ over more steps, as when steps grow dearer or seldom allocate. */
static const char *unevenness(const tl_trial *trial)
{
    tl_suite *suite = trial->suite;
    TL_EACH(slot, &suite->slots) {
        const tl_figure *figure = TL_FIND(&trial->result->per_step, slot->about.name);
        double far = trial->series[slot - suite->slots.items].far_cost;
        tl_traits traits = tl_metric_traits(slot->about.name, &slot->about);
        bool telling = traits.gates && !traits.peak && strcmp(traits.unit, "count") == 0;
        if (telling && figure && tl_figure_is(figure, TL_REPEATABLE) &&
            fabs(far - figure->value) > UNEVEN * TL_MAX(far, figure->value))
            return tl_arena_format(&suite->run->arena,
                                   "its steps are uneven: %s is %s a step over %llu, but %s over "
                                   "%llu; span a whole cycle with %s or --steps",
                                   figure->name, tl_scaled(figure->value, "count").text,
                                   (unsigned long long)figure->steps, tl_scaled(far, "count").text,
                                   (unsigned long long)trial->pace.far_steps,
                                   trial->listed->google ? "Iterations" : "tally_batch");
    }
    return NULL;
}

static void advise(const tl_trial *trial)
{
    tl_arena *arena = &trial->suite->run->arena;
    tl_strings *warnings = &trial->result->warnings;
    const char *uneven = unevenness(trial), *crowded = tl_crowding_warning(trial);
    uneven = uneven ? uneven : rare_cost(trial);
    if (uneven)
        TL_APPEND(arena, warnings, uneven);
    if (crowded)
        TL_APPEND(arena, warnings, crowded);
    if (trial->pace.has_children)
        TL_APPEND(arena, warnings,
                  "it starts processes, whose work shows in its time alone; count theirs with "
                  "`tally stat` or `tally ab --commands`");
    if (trial->listed->manual_time)
        return;
    if (looks_optimised_away(trial))
        TL_APPEND(arena, warnings,
                  trial->listed->google ? "the body looks optimised away; pass its inputs and its "
                                          "result to benchmark::DoNotOptimize"
                                        : "the body looks optimised away; pass its inputs to "
                                          "tally_opaque and its result to tally_keep");
    else if (trial->overhead_ns >
             NOTABLE_OVERHEAD * tl_benchmark_value(trial->result, TL_METRIC_TIME))
        TL_APPEND_FORMAT(arena, warnings,
                         "%s a step of overhead from pauses or short batches was "
                         "subtracted, so the time is rough; do more work in each",
                         tl_scaled(trial->overhead_ns, "ns").text);
}

void tl_advise_on_benchmarks(const tl_suite *suite)
{
    TL_EACH(trial, &suite->trials)
        if (tl_trial_is_live(trial))
            advise(trial);
    if (suite->cut_search_ns > 0)
        TL_WARN(
            suite->run,
            "only %s of steps were searched for rare costs, so any that comes less often may be "
            "missed; raise --time to look further.",
            tl_scaled(suite->cut_search_ns, "ns").text);
}

static bool is_unsteady(const tl_run_benchmark *benchmark)
{
    const tl_figure *time = TL_FIND(&benchmark->per_step, TL_METRIC_TIME);
    return time && !benchmark->warnings.count &&
           TL_MAX(time->high - time->value, time->value - time->low) > STEADY * time->value;
}

void tl_advise_on_machine(const tl_suite *suite)
{
    tl_run *run = suite->run;
    size_t unsteady = 0;
    const char *example = NULL;
    TL_EACH(benchmark, &run->benchmarks) {
        unsteady += is_unsteady(benchmark);
        example = !example && unsteady ? benchmark->name : example;
    }
    if (!unsteady || suite->had_slow_spells)
        return;
    const char *governor = run->machine ? run->machine->governor : NULL;
    bool scales = governor && strcmp(governor, "performance") != 0;
    TL_WARN(run,
            "times are unsteady: workers disagree by over 5%% on %s%s. Close other "
            "programs,%s raise --time, or go by the exact counts.",
            example,
            unsteady > 1 ? tl_arena_format(&run->arena, " and %zu more", unsteady - 1) : "",
            scales ? " set the CPU governor to performance," : "");
}
