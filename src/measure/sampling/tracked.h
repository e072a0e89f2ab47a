/* The tracker's list of the threads and processes that are alive. */
#ifndef TL_MEASURE_SAMPLING_TRACKED_H
#define TL_MEASURE_SAMPLING_TRACKED_H

#include "measure/sampling/tracker.h"

typedef struct tl_tracked_process {
    tl_address_space space;
    char name[TL_THREAD_NAME_SIZE];
    size_t threads;
} tl_tracked_process;

typedef struct tl_tracked_thread {
    pid_t tid;
    tl_tracked_process *process;
    char name[TL_THREAD_NAME_SIZE];
    uint64_t first_id;
    bool is_held, was_refused;
    bool is_executing; /* it has begun an exec, and has yet to map the new program */
    tl_account account;
} tl_tracked_thread;

/* A time as the accounts have it: since the start of the recording, and 0 before that. */
uint64_t tl_tracker_elapsed(const tl_tracker *tracker, uint64_t time);

tl_tracked_thread *tl_tracked_find(const tl_tracker *tracker, pid_t tid);
tl_tracked_process *tl_tracked_find_process(const tl_tracker *tracker, pid_t pid);

/* With no `process`, the thread gets a new one. NULL when out of memory. */
tl_tracked_thread *tl_tracked_add(tl_tracker *tracker, tl_tracked_process *process, pid_t pid,
                                  pid_t tid, uint64_t time);

/* The same for a thread whose start we did not see, with what /proc says of it. */
tl_tracked_thread *tl_tracked_adopt(tl_tracker *tracker, pid_t pid, pid_t tid, bool loads_code,
                                    uint64_t time);

void tl_tracked_rename(tl_tracker *tracker, tl_tracked_thread *thread, const char *name);

/* Settles its account and frees it, with its process if it was the last thread. */
void tl_tracked_end(tl_tracker *tracker, tl_tracked_thread *thread, uint64_t time);

#endif
