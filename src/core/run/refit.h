/* The former names of what core/run/reduce.h declares. */
#include "core/run/reduce.h"
#define tl_figure_refit(arena, figure) tl_figure_reduce(arena, figure, TL_NOISY_SAMPLES, NULL)
#define tl_growth_refit tl_growth_fit_all
