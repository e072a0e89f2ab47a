/* Samples a process and all that it starts, from outside, with perf events. Nothing is loaded into
 * it, no signal is sent to it, and it is never stopped, so it carries on untouched however we end.
 *
 *     tl_sampling_open, then tl_sampling_follow or tl_sampling_attach, then tl_sampling_stop,
 *     tl_sampling_snapshot and tl_sampling_close
 *
 * A thread of ours reads the records and unwinds the stacks as they come. */
#ifndef TL_MEASURE_SAMPLING_SAMPLING_H
#define TL_MEASURE_SAMPLING_SAMPLING_H

#include "core/run/run.h"
#include <sys/types.h>

typedef struct tl_sampling tl_sampling;

typedef struct tl_sampling_options {
    uint64_t period, delay, duration; /* in ns; the last two may be 0 */
    bool cpu, wall;                   /* the profiles that are wanted */
} tl_sampling_options;

/* Fails, with the remedy, where perf events are refused. */
int tl_sampling_open(tl_sampling **opened, tl_sampling_options options, tally_error *err);

/* The run of a snapshot shares its text, so call it once that is not needed. NULL will do. */
void tl_sampling_close(tl_sampling *sampling);

/* Start sampling a child that is held before its exec, or a running process. `folder` is a private
 * one, for copies of code. */
int tl_sampling_follow(tl_sampling *sampling, pid_t held, const char *folder, tally_error *err);
int tl_sampling_attach(tl_sampling *sampling, pid_t pid, const char *folder, tally_error *err);

/* Whether the duration is up, or all the processes have ended. */
bool tl_sampling_is_over(tl_sampling *sampling);

/* The processes that are still being sampled. */
typedef struct tl_survivors {
    bool any;
    pid_t daemon;      /* one that has left our session, or 0 */
    bool are_starting; /* one has hardly run, and is trying to */
} tl_survivors;

tl_survivors tl_sampling_survivors(tl_sampling *sampling);

/* `cpu_time` is what the kernel charged to a whole command, or 0. Whatever part of it was not seen
 * is added to the time that was not sampled. */
void tl_sampling_stop(tl_sampling *sampling, uint64_t cpu_time);

/* Adds the profiles so far to a run, and the times that its totals lack. One thread at a time may
 * call it, as often as it likes. */
void tl_sampling_snapshot(tl_sampling *sampling, tl_run *run);

#endif
