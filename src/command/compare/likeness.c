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
        TL_APPEND(&out->arena, &out->warnings,
                  tl_arena_format(&out->arena, "the %s differs: '%s', then '%s'", what, old, new));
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
    if (subject->benchmark || strcmp(measure->unit, "ns") != 0 || measure->low < measure->high)
        return wider;
    const tl_span_metric *calls =
        subject->span ? TL_FIND(&subject->span->metrics, measure->name) : NULL;
    if (calls && calls->spread.count > 1 && subject->span->calls == (double)calls->spread.count)
        wider.low = fmin(measure->value, calls->spread.count < 6 ? calls->spread.min : calls->p50);
    else
        wider.low = fmax(measure->value -
                             INTERRUPTION_NS / (subject->span ? fmax(subject->span->calls, 1) : 1),
                         0);
    return wider;
}

static bool is_guest(const tl_run *run)
{
    return run->machine && run->machine->virtual_machine;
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
    bool other_cpu =
        old->machine && new->machine &&tl_known_to_differ(old->machine->cpu, new->machine->cpu);
    double unseen = OWN_MACHINE_DRIFT;
    if (is_guest(old) || is_guest(new) || other_cpu)
        unseen = seen > 0 && !other_cpu ? GUEST_DRIFT : UNWATCHED_GUEST_DRIFT;
    return fmax(seen, 1) * (1 + unseen) - 1;
}
