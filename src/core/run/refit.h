/* Works out benchmarks' figures again, once their samples have been imported or pooled. */
#ifndef TL_CORE_RUN_REFIT_H
#define TL_CORE_RUN_REFIT_H

#include "core/run/run.h"

/* Sets the median and its interval from the samples; without any, the figure is missing. */
void tl_figure_refit(tl_arena *arena, tl_figure *figure);

/* Fits each family's growth, in a run that has none. */
void tl_growth_refit(tl_run *run);

#endif
