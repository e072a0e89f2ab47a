/* The simulated processor, as the rest of the translator sees it.
 *
 * It works in two steps. As a block runs, it appends a record to its thread's trace, with the
 * registers that its addresses came from and the way that its branch went (trace.c). When the trace
 * is full or the counts are wanted, the records are replayed on the thread's core (core.h). Each
 * block has replay code of its own for that, compiled once from its dependencies (compile.c).
 *
 * All of these do nothing unless the launcher asked for simulation. The caller holds the lock,
 * except where it says otherwise. */
#ifndef TL_TRANSLATOR_MODEL_MODEL_H
#define TL_TRANSLATOR_MODEL_MODEL_H

#include "core/exact/result.h"
#include "translator/thread.h"

/* These two return false when there is too little address space. */
bool tl_model_start(void);

/* Gives a new thread a core with nothing in its caches. */
bool tl_model_start_thread(tl_thread *thread);

/* Replays and empties the calling thread's own trace. It needs no lock. */
void tl_model_replay(tl_thread *thread);

/* Replays what every thread has traced so far. They may be running. */
void tl_model_replay_all(void);

/* From here on, the calling thread's costs are also added to `account`, which may be NULL, at the
 * profile's weight. Its kinds of cycles are in ticks, and their sum is left out. */
void tl_model_set_account(tl_thread *thread, tl_sim_costs *account);

/* These fill in the simulated counts. The first expects the thread's trace to be empty. */
void tl_model_count_thread(tl_thread *thread, tl_sim_counts *counts);
void tl_model_count_all(tl_sim_counts *counts);

/* Lets all that the calling thread has begun finish before it goes on, as lfence does. Otherwise
 * the start of measured work could hide under the work before it. What follows is timed whole,
 * unless it is long. This empties the thread's trace. */
void tl_model_fence(tl_thread *thread);

/* After a fence, empties the thread's branch predictor, and stops sampling in the whole process. */
void tl_model_start_benchmark(tl_thread *thread);

/* For a locked instruction that ran, in a block whose record a signal has cut short. */
void tl_model_count_atomic(tl_thread *thread);

/* For an exec that has found its program. Those that a search of PATH tries in vain cost less. */
void tl_model_count_exec(tl_thread *thread);

/* In the child of a fork, drops what the threads that are gone had traced. */
void tl_model_keep_only(const tl_thread *thread);

/* Whether the first use of each page will fault: always, now and then, or never. */
typedef enum { TL_MAPPED_FRESH, TL_MAPPED_FILE, TL_MAPPED_RESIDENT } tl_mapping_kind;

/* The calling thread's trace must be empty. */
void tl_model_map(tl_thread *thread, uint64_t start, uint64_t end, tl_mapping_kind kind);
void tl_kernel_map(struct tl_core *core, uint64_t start, uint64_t end, tl_mapping_kind kind);

#endif
