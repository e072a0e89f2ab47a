/* A part of a run's sampled profiles: some threads, some processes, or a range of time. The part is
 * a run itself, so every report and export can show it. */
#ifndef TL_CORE_VIEW_SLICE_H
#define TL_CORE_VIEW_SLICE_H

#include "core/base/flags.h"
#include "core/run/run.h"

/* As the user wrote them; NULL for no bound. */
typedef struct tl_slice {
    const char *from, *to;
    const char *thread, *process; /* ids and patterns of names, with commas between */
} tl_slice;

extern const tl_flag tl_slice_flags[];

static inline bool tl_slice_is_whole(const tl_slice *slice)
{
    return !slice->from && !slice->to && !slice->thread && !slice->process;
}

/* Cuts the run down to the slice, and drops the figures that cannot be cut. A bucket that lies
 * partly in the range counts in proportion. With `splits`, each thread gets stacks of its own. */
int tl_run_slice(tl_run *run, const tl_slice *slice, bool splits, tally_error *err);

#endif
