/* What has been sampled so far, as the profiles of a run. */
#ifndef TL_MEASURE_SAMPLING_SNAPSHOT_H
#define TL_MEASURE_SAMPLING_SNAPSHOT_H

#include "measure/sampling/naming.h"
#include "measure/sampling/tracker.h"

#define TL_DETACHED_BY_LINUX                                                                       \
    "Linux stops sampling a program that is setuid or setgid, has capabilities or is unreadable; " \
    "record a plain copy of it, or attach as root"

typedef struct tl_sampled {
    tl_arena arena;
    const tl_code_image *images;
    tl_stack_node *nodes;
    tl_store_cell *cells;
    tl_thread_row *rows;
    size_t node_count, cell_count;
    uint64_t period, interval, duration, cpu_time;
    uint64_t threads, processes, sharers;
    bool sees_kernel, has_waits, lacks_images;
    tl_sampling_gaps gaps;
} tl_sampled;

/* Copies all that a profile needs. This is the quick part, during which the tracker must rest. */
void tl_sampled_take(tl_sampled *sampled, const tl_tracker *tracker);

/* Adds the CPU profile if that is wanted, the wall profile if there is one, and warnings of what
 * they lack. Then frees the copy. */
void tl_sampled_add_to_run(tl_sampled *sampled, tl_namer *namer, bool wants_cpu, tl_run *run);

#endif
