#include "command/compare/likeness.h"

#include "core/base/strings.h"
#include "core/run/baseline.h"
#include <math.h>
#include <string.h>

/* What a machine can do to a time between two runs without its CPU baseline showing it. A guest
 * shares its cores, and has been seen at half speed for seconds on end. */
#define OWN_MACHINE_DRIFT 0.10
#define GUEST_DRIFT 0.35
#define UNWATCHED_GUEST_DRIFT 1.0

#define INTERRUPTION_NS 15e6
enum { FEWEST_FOR_A_MEDIAN = 6 };

/* However a busy machine spreads its preemptions, calls take at most this many times as long as
 * they would alone, and this much more in all. */
#define MOST_LOAD 10
#define MOST_INTERRUPTIONS_NS 1e8

/* Even steps give the same count over any number of them, to within this. */
#define EVEN_STEPS_ERROR 0.01

/* Some sources are only other ways to the same figure. */
static const char *source_family(const char *source)
{
    static const char *const same[][2] = {{"tsc", "monotonic"},
                                          {"cntvct", "monotonic"},
                                          {"rdpmc", "read()"},
                                          {"mrs", "read()"},
                                          {"perf page", "clock_gettime()"}};
    for (size_t i = 0; source && i < TL_COUNT(same); i++)
        if (strcmp(source, same[i][0]) == 0)
            return same[i][1];
    return source;
}

int tl_check_metric_alike(const tl_run *old, const tl_run *new, const char *metric,
                          tally_error *err)
{
    const tl_run_metric *a = TL_FIND(&old->metrics, metric), *b = TL_FIND(&new->metrics, metric);
    if (!a || !b)
        return 0;
    if ((a->simulated || b->simulated) && tl_known_to_differ(a->source, b->source))
        return tl_fail(
            err, EDOM,
            "cannot compare %s: it was simulated on '%s', and then on '%s'; measure both "
            "with one tally and one --simulate, or pass --ignore 'sim-*'",
            metric, a->source, b->source);
    const char *const aspects[][3] = {
        {"scope", a->scope, b->scope},
        {"unit", a->unit, b->unit},
        {"source", source_family(a->source), source_family(b->source)}};
    for (size_t i = 0; i < TL_COUNT(aspects); i++)
        if (tl_known_to_differ(aspects[i][1], aspects[i][2]))
            return tl_fail(err, EDOM,
                           "cannot compare %s: its %s is '%s' in the old run and '%s' in "
                           "the new; measure both alike, or pass --ignore %s",
                           metric, aspects[i][0], aspects[i][1], aspects[i][2], metric);
    return 0;
}

int tl_check_code_alike(const tl_run_code *old, const tl_run_code *new, tally_error *err)
{
    if (!old || !new || !tl_known_to_differ(old->cpu_level, new->cpu_level))
        return 0;
    return tl_fail(err, EDOM,
                   "cannot compare exact counts taken at CPU levels %s and %s; measure both "
                   "with the same --cpu-level",
                   old->cpu_level, new->cpu_level);
}

static void warn_if_differs(tl_comparison *out, const char *what, const char *old, const char *new)
{
    if (tl_known_to_differ(old, new))
        TL_APPEND_FORMAT(&out->arena, &out->warnings, "the %s differs: '%s', then '%s'", what, old,
                         new);
}

/* What both sides say is said once. */
static void pass_on(tl_comparison *out, const char *name, const tl_strings *old,
                    const tl_strings *new)
{
    TL_EACH(warning, new)
        TL_APPEND_FORMAT(&out->arena, &out->warnings, "%s%s: %s", name,
                         TL_FIND(old, *warning) ? "" : " (new)", *warning);
    TL_EACH(warning, old)
        if (!TL_FIND(new, *warning))
            TL_APPEND_FORMAT(&out->arena, &out->warnings, "%s (old): %s", name, *warning);
}

void tl_pass_on_warnings(tl_comparison *out, const tl_subjects *old, const tl_subjects *new)
{
    pass_on(out, "the run", &old->run->warnings, &new->run->warnings);
    TL_EACH(is, &new->all) {
        const tl_subject *was = is->benchmark ? tl_subjects_find(old, is->kind, is->name) : NULL;
        if (was)
            pass_on(out, is->name, &was->benchmark->warnings, &is->benchmark->warnings);
    }
}

void tl_warn_unlike(tl_comparison *out, const tl_run *old, const tl_run *new)
{
    if (old->machine && new->machine) {
        warn_if_differs(out, "machine", old->machine->host, new->machine->host);
        warn_if_differs(out, "machine's processor", old->machine->cpu, new->machine->cpu);
        warn_if_differs(out, "machine's kernel", old->machine->kernel, new->machine->kernel);
        warn_if_differs(out, "libc", old->machine->libc, new->machine->libc);
    }
    if (old->program && new->program) {
        warn_if_differs(out, "compiler", old->program->compiler, new->program->compiler);
        warn_if_differs(out, "version of tally", old->program->tally, new->program->tally);
    }
    const char *speed = tl_baseline_warning(&out->arena, &new->profile, &old->profile);
    if (speed && !out->interleaved)
        TL_APPEND(&out->arena, &out->warnings, speed);
}

tl_measure tl_allow_for_interruption(const tl_subject *subject, const tl_measure *measure)
{
    tl_measure wider = *measure;
    if (subject->benchmark || strcmp(measure->unit, "ns") != 0 || measure->low < measure->high ||
        measure->percentile > 0)
        return wider;
    const tl_span_metric *calls =
        subject->span ? TL_FIND(&subject->span->metrics, measure->name) : NULL;
    double count = subject->span ? fmax(subject->span->calls, 1) : 1;
    if (calls && calls->spread.count > 1 && subject->span->calls == (double)calls->spread.count)
        wider.low =
            fmax(fmin(measure->value,
                      calls->spread.count < FEWEST_FOR_A_MEDIAN ? calls->spread.min : calls->p50),
                 (measure->value - MOST_INTERRUPTIONS_NS / count) / MOST_LOAD);
    else
        wider.low = fmax(measure->value - INTERRUPTION_NS / count, 0);
    return wider;
}

double tl_drift_from_steps(const tl_run_benchmark *old, uint64_t old_steps,
                           const tl_run_benchmark *new, uint64_t new_steps)
{
    if (!old_steps || !new_steps || old_steps == new_steps)
        return 0;
    uint64_t fewer = TL_MIN(old_steps, new_steps), more = TL_MAX(old_steps, new_steps);
    const tl_run_benchmark *shorter = old_steps < new_steps ? old : new;
    if (shorter && shorter->covered_steps >= more && (old->mean_steps || new->mean_steps))
        return EVEN_STEPS_ERROR +
               TL_RARE_COST_ERROR * (fmax(old->rare_share, 0) + fmax(new->rare_share, 0));
    /* One costly step weighs that much more among fewer. */
    return (double)more / (double)fewer - 1;
}

bool tl_machine_is_unknown(const tl_run *run)
{
    return run->machine && !run->machine->kernel && !run->machine->cpu;
}

static bool is_guest(const tl_run *run)
{
    return tl_machine_is_unknown(run) || (run->machine && run->machine->virtual_machine);
}

double tl_drift_between(const tl_run *old, const tl_run *new)
{
    double seen = 0; /* the widest ratio of slow to fast that a probe shows */
    TL_EACH(a, &old->profile.cpu_baseline) {
        const tl_run_probe *b = TL_FIND(&new->profile.cpu_baseline, a->name);
        double fast = b ? fmin(a->spread.min, b->spread.min) : 0;
        if (fast > 0)
            seen = fmax(seen,
                        fmax(a->spread.mean + a->spread.stddev, b->spread.mean + b->spread.stddev) /
                            fast);
    }
    const tl_machine *was = old->machine, *is = new->machine;
    bool other_cpu = was && is && tl_known_to_differ(was->cpu, is->cpu);
    double unseen = OWN_MACHINE_DRIFT;
    if (is_guest(old) || is_guest(new) || other_cpu)
        unseen = seen > 0 && !other_cpu ? GUEST_DRIFT : UNWATCHED_GUEST_DRIFT;
    return fmax(seen, 1) * (1 + unseen) - 1;
}
