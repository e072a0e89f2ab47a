#include "runtime/bench/breakdown.h"

#include "runtime/heap/pass.h"
#include "runtime/span/pass.h"

void tl_breakdown_add(tl_breakdown *breakdown, const tl_stopwatch *stopwatch, uint64_t steps,
                      tl_arena *arena)
{
    breakdown->steps += stopwatch->weight * (int64_t)steps;
    if (stopwatch->pass != TL_FOR_SPANS || !stopwatch->weight)
        return;
    breakdown->has_short_run |= stopwatch->weight < 0;
    tl_run_profile *profile = stopwatch->weight < 0 ? &breakdown->short_run : &breakdown->long_run;
    *profile = (tl_run_profile){0};
    arena->failed |= tl_spans_take(arena, tl_shape_clear(&tl_profile_shape, profile)) != 0;
}

const char *tl_breakdown_finish(const tl_breakdown *breakdown, const tl_stopwatch *stopwatch,
                                tl_run_benchmark *found, tl_arena *arena)
{
    if (breakdown->steps <= 0)
        return NULL;
    if (stopwatch->pass == TL_FOR_SPANS)
        tl_profile_per_step(arena, &breakdown->long_run,
                            breakdown->has_short_run ? &breakdown->short_run : NULL,
                            (uint64_t)breakdown->steps, &found->profile);
    tally_error err;
    if (stopwatch->pass == TL_FOR_SITES &&
        tl_sites_take(arena, (double)breakdown->steps, &found->sites, &err) != 0)
        return tl_arena_copy(arena, err.message);
    return NULL;
}
