/* The perf events that watch a set of threads, and the ring buffers that the kernel writes their
 * records to. Threads and processes that start later inherit the events.
 *
 * Each processor has two rings. Samples are large and may be lost under load, so the records that
 * describe the processes have a ring of their own. */
#ifndef TL_MEASURE_SAMPLING_RINGS_H
#define TL_MEASURE_SAMPLING_RINGS_H

#include "measure/sampling/records.h"

typedef struct tl_rings tl_rings;

/* Maps the rings, and finds out what may be sampled. Returns 0 or a negative errno. */
int tl_rings_open(tl_rings **opened, uint64_t period);
void tl_rings_close(tl_rings *rings);

/* Whether the samples cover time in the kernel. */
bool tl_rings_see_kernel(const tl_rings *rings);

/* Watches a thread from now on, or with `from_exec`, from its next exec. The ids of these events'
 * records are at least `*first_id`, and those of all earlier calls are lower. */
int tl_rings_watch(tl_rings *rings, pid_t thread, bool from_exec, uint64_t *first_id);

/* Raises the rate of every thread's samples for a time, or lowers it again. Each new thread waits a
 * whole period for its first sample, so threads that are briefer than that would get none. */
void tl_rings_hurry(tl_rings *rings, bool hurries);

/* Sleeps for this long, or until a ring is filling up or `wake` can be read. */
void tl_rings_sleep(tl_rings *rings, uint64_t ns, int wake);

/* Whether a ring of samples has no room for another. The kernel tells of what it then loses only
 * when it next writes there, which may be never. */
bool tl_rings_have_overflowed(const tl_rings *rings);

/* Passes on the records up to a time of CLOCK_MONOTONIC that has gone by, in their order. */
void tl_rings_read(tl_rings *rings, uint64_t until,
                   void (*visit)(const tl_perf_record *record, void *context), void *context);

#endif
