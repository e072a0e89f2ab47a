#include "core/run/baseline.h"

#include <math.h>

/* The standard deviation over the mean, and the ratio of two means, that earn a warning. */
#define UNSTEADY 0.15
#define DIFFERENT 1.10

static void add_spread(tl_arena *arena, tl_baseline *baseline, const char *name,
                       const tl_spread *spread)
{
    tl_run_probe *probe = TL_FIND(baseline, name);
    if (probe)
        tl_spread_merge(&probe->spread, spread);
    else
        TL_APPEND(arena, baseline, {tl_arena_copy(arena, name), *spread});
}

void tl_baseline_add(tl_arena *arena, tl_baseline *baseline, const char *probe, double ns)
{
    if (ns > 0)
        add_spread(arena, baseline, probe, &(tl_spread){1, ns, 0, ns, ns});
}

void tl_baseline_merge(tl_arena *arena, tl_baseline *into, const tl_baseline *from)
{
    TL_EACH(probe, from)
        add_spread(arena, into, probe->name, &probe->spread);
}

static const char *difference(tl_arena *arena, const tl_baseline *now, const tl_baseline *before)
{
    TL_EACH(probe, now) {
        const tl_run_probe *old = TL_FIND(before, probe->name);
        double ratio = old ? probe->spread.mean / old->spread.mean : NAN;
        if (isfinite(ratio) && ratio > 0 && (ratio > DIFFERENT || ratio < 1 / DIFFERENT))
            return tl_arena_format(
                arena,
                "the machine's speed differed between the runs: the %s CPU probe "
                "took %.0f%% %s in the new one; compare exact counts, or use tally ab",
                probe->name, fabs(ratio - 1) * 100, ratio > 1 ? "longer" : "less");
    }
    return NULL;
}

static const char *unsteadiness(tl_arena *arena, const tl_baseline *baseline, const char *when)
{
    TL_EACH(probe, baseline)
        if (probe->spread.stddev > UNSTEADY * probe->spread.mean)
            return tl_arena_format(
                arena,
                "the machine's speed changed during %s: the %s CPU probe took "
                "from %.0f to %.0f µs; trust counts over times, or use a quieter machine",
                when, probe->name, probe->spread.min / 1e3, probe->spread.max / 1e3);
    return NULL;
}

const char *tl_baseline_warning(tl_arena *arena, const tl_run_profile *run,
                                const tl_run_profile *earlier)
{
    if (!earlier)
        return unsteadiness(arena, &run->cpu_baseline, "the run");
    const char *warning = difference(arena, &run->cpu_baseline, &earlier->cpu_baseline);
    warning = warning ? warning : unsteadiness(arena, &run->cpu_baseline, "the new run");
    return warning ? warning : unsteadiness(arena, &earlier->cpu_baseline, "the old run");
}
