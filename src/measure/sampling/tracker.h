/* Follows the sampled threads and processes through their records, and keeps each thread's account.
 * It holds nothing for one that has ended. Times are of CLOCK_MONOTONIC. */
#ifndef TL_MEASURE_SAMPLING_TRACKER_H
#define TL_MEASURE_SAMPLING_TRACKER_H

#include "measure/sampling/account.h"
#include "measure/sampling/sampling.h"

/* What the profiles lack. */
typedef struct tl_sampling_gaps {
    bool lost_samples;
    uint64_t lost_records;
    uint64_t refused_threads; /* whose waits we may not look at */
    uint64_t privileged;      /* processes that shook off our events by gaining privileges */
} tl_sampling_gaps;

/* Start from zeros, with `accounting`'s settings, `images` and `walker` filled in. */
typedef struct tl_tracker {
    tl_accounting accounting;
    tl_images images;
    tl_walker *walker;
    tl_arena arena;
    TL_LIST(struct tl_tracked_thread *) threads; /* by rising id */
    size_t next_to_catch;
    uint64_t start; /* of the recording; 0 before it */
    uint64_t settlements;
    uint64_t thread_total, process_total;
    bool sees_kernel, has_lost_track;
    bool has_run; /* the first program has been mapped, which we never see if it gains privileges */
    struct {      /* since `began`: all the time sampled or ended, and that of brief threads */
        uint64_t began, all, brief, threads;
    } lately;
    bool has_brief_threads;
    tl_sampling_gaps gaps;
} tl_tracker;

void tl_tracker_free(tl_tracker *tracker);

/* Takes on a thread that is already there. Its records count if their id is at least `first_id`:
 * any others come from events that it had inherited, and are repeats. With `is_held`, it is about
 * to execute another program. */
void tl_tracker_add(tl_tracker *tracker, pid_t pid, pid_t tid, uint64_t first_id, bool is_held);

/* No time is charged before this. */
void tl_tracker_start(tl_tracker *tracker, uint64_t now);

/* `context` is the tracker. */
void tl_tracker_read(const tl_perf_record *record, void *context);

/* Looks at some of the blocked threads, to catch the stacks of their waits. */
void tl_tracker_catch_waits(tl_tracker *tracker);

/* Brings every account up to `now`, to which the records must have been read. */
void tl_tracker_settle(tl_tracker *tracker, uint64_t now, bool is_last);

/* Whether much of the CPU time has lately gone on threads that ended within a few periods. */
bool tl_tracker_sees_brief_threads(tl_tracker *tracker, uint64_t now);

tl_survivors tl_tracker_survivors(const tl_tracker *tracker);

#endif
