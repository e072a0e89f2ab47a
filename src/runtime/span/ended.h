/* The spans of threads that have ended, in memory that stops growing. */
#ifndef TL_RUNTIME_SPAN_ENDED_H
#define TL_RUNTIME_SPAN_ENDED_H

#include "core/run/merge/spans.h"

enum { TL_ENDED_APART = 64 };

/* The first threads are kept apart, and the last entry pools all later ones. Start from {0}. */
typedef struct tl_ended {
    tl_run_thread threads[TL_ENDED_APART + 1];
    size_t count;
    tl_arena arena, pool_arena;
    tl_span_merger pool;
    tl_thread_usage pool_usage;
} tl_ended;

/* A copy that shares no memory with `thread`. A brief one has no histograms or calls. */
tl_run_thread tl_thread_row_copy(tl_arena *arena, tl_run_thread thread, bool brief);

/* Marks the thread, which must have its usage, as ended, and copies it. False when memory is out.
 */
bool tl_ended_add(tl_ended *ended, tl_run_thread *thread);
void tl_ended_free(tl_ended *ended);

#endif
