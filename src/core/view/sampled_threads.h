/* The threads and processes of a profile that was sampled from outside. */
#ifndef TL_CORE_VIEW_SAMPLED_THREADS_H
#define TL_CORE_VIEW_SAMPLED_THREADS_H

#include "core/view/section.h"

#define TL_RUNNING_TIME "running-time"
#define TL_RUNNABLE_TIME "runnable-time"
#define TL_BLOCKED_TIME "blocked-time"

/* `slice` points at each of a site's slices in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it is declared here */
#define TL_EACH_SLICE(slice, site)                                                                \
    for (const double *slice = (site)->slices.items;                                              \
         slice && (size_t)(slice - (site)->slices.items) + TL_SLICE_SIZE <= (site)->slices.count; \
         slice += TL_SLICE_SIZE)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A slice's place among the threads; their count, if a damaged file gives one that is not there. */
static inline size_t tl_slice_thread(const tl_run_slicing *slicing, const double *slice)
{
    double place = slice[TL_SLICE_THREAD];
    return place >= 0 && place < (double)slicing->threads.count ? (size_t)place
                                                                : slicing->threads.count;
}

/* Elapsed time, by what threads were doing. */
typedef struct tl_elapsed {
    double running, runnable, blocked;
} tl_elapsed;

void tl_elapsed_add(tl_elapsed *elapsed, const tl_run_site *site, double time);
void tl_row_set_elapsed(tl_section *section, const tl_elapsed *elapsed);

/* "worker 4242". */
const char *tl_sampled_thread_title(tl_arena *arena, const tl_run_sampled_thread *thread);

/* Adds the sections that divide a profile's time by process and by thread, as the view asks. */
void tl_report_add_sampled_threads(tl_report *report, const tl_run_cpu *profile);

#endif
