/* What the watcher's two threads share. */
#ifndef TL_MEASURE_RECORD_WATCHER_STATE_H
#define TL_MEASURE_RECORD_WATCHER_STATE_H

#include "measure/record/collect.h"
#include "measure/record/retire.h"
#include <pthread.h>
#include <stdatomic.h>

enum { TL_NS_PER_MS = 1000000, TL_LONGEST_REST_NS = 1000 * TL_NS_PER_MS };

typedef struct tl_watcher {
    tl_recording *recording;
    uint64_t started;
    /* Closing this pipe wakes the threads and, unlike a write, cannot fail. A child that has yet to
     * exec holds it open, so they also look at the flag after the longest rest. */
    int stop[2];
    atomic_bool should_stop;
    pthread_t threads[2];
    size_t thread_count;

    /* This is held over these, and while the folder is read or changed. Nothing slow is done under
     * it, so that the window is opened and closed on time. */
    pthread_mutex_t lock;
    tl_window_state window;
    tl_journal_set at_open, at_close;
    tl_live_levels levels;

    /* These are the second thread's. */
    bool loads_names, retires, has_complained;
    tl_arena arena;
    tl_census census;
    tl_retirement retirement;
    tl_journal_findings findings;
} tl_watcher;

/* Waits for a monotonic time. False once the watcher is being stopped. */
bool tl_watcher_rest_until(const tl_watcher *watcher, uint64_t time);

/* The first thread, which is given the watcher. */
void *tl_watcher_keep_time(void *context);

#endif
