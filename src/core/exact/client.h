/* What code inside a program asks of the translator that may be running it.
 *
 * A request is a marked no-op instruction, so natively, under Valgrind, QEMU or seccomp, and on
 * other architectures, it does nothing. Every function is thread-safe and async-signal-safe,
 * preserves errno, and adds the same few instructions to the counts each time it is called. */
#ifndef TL_CORE_EXACT_CLIENT_H
#define TL_CORE_EXACT_CLIENT_H

#include "core/exact/simulated.h"

#include <stdbool.h>

/* Reads running totals, which subtract: the calling thread's, or those of all the threads that
 * this process has had. Returns 0, or -ENOTSUP when nothing is counting; `counts` is then
 * untouched. Counting can be refused at any time, so a read can fail after one has succeeded.
 * The time taken does not grow with the program. */
int tl_exact_read(bool all_threads, tl_exact_counts *counts);

/* The same, with the simulated counts too. Returns -ENOTSUP also when the translator is counting
 * but was not asked to simulate. Reading leaves caches and predictors alone. Like resuming, it
 * lets the thread's earlier instructions finish before later ones start. */
int tl_sim_read(bool all_threads, tl_sim_counts *counts);

/* The model that is being simulated. Returns 0, or -ENOTSUP if there is none. */
int tl_sim_model_get(tl_sim_model *model);

/* Empties the calling thread's simulated branch predictor. What it learns afterwards then owes
 * nothing to the code that ran before, such as constructors in the linker's order. */
void tl_sim_forget_branches(void);

/* Whether the translator is running this program, and still counting. */
bool tl_exact_is_counting(void);

/* Why it is not, with the remedy; NULL while it is. The text is never freed. */
const char *tl_exact_missing_reason(void);

/* Stop and restart counting on this thread, around tally's own work. Pairs nest, and reads work
 * between them. A thread started meanwhile begins suspended; signal handlers are counted.
 * The simulated processor never sees suspended work: it costs no cycles, and evicts nothing. */
void tl_exact_suspend(void);
void tl_exact_resume(void);

/* From now on, adds each instruction of every thread to the profile `weight` times: +1 around a
 * long run, -1 around a short one, 0 (as at the start) elsewhere. It has effect only under
 * TL_PROFILE_BRACKETS, where it takes time in proportion to the code run so far. */
void tl_exact_profile_weight(int weight);

#endif
