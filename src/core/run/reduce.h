/* The one way in which repeated samples of a metric become a figure. */
#ifndef TL_CORE_RUN_REDUCE_H
#define TL_CORE_RUN_REDUCE_H

#include "core/run/run.h"

typedef enum tl_sample_kind {
    TL_NOISY_SAMPLES,   /* the figure is their median, with its 95% interval */
    TL_COUNTED_SAMPLES, /* meant to be equal: the figure is the middle one, with their range */
} tl_sample_kind;

/* Sets a figure's value, bounds and quality from its `samples`, leaving out any that are NaN. With
 * none, it is missing. Counted samples that all agree are dropped, since the value says it all; if
 * they differ, the figure's `why` becomes `why_unsteady`. Set `coverage` first. */
void tl_figure_reduce(tl_arena *arena, tl_figure *figure, tl_sample_kind kind,
                      const char *why_unsteady);

/* Sets a run's total for a metric, and with several repeats its range. The metric's traits say
 * which kind of samples they are. With none, the total is NaN. */
void tl_total_reduce(tl_run *run, const char *name, const tl_reals *repeats,
                     const char *why_unsteady);

/* Fits how each headline metric grows over each family of benchmarks. */
void tl_growth_fit_all(tl_run *run);

#endif
