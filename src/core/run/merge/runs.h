/* Adding runs together: the processes of a command, or the same program on several machines. */
#ifndef TL_CORE_RUN_MERGE_RUNS_H
#define TL_CORE_RUN_MERGE_RUNS_H

#include "core/run/run.h"

/* Fills an empty run with the sum of `runs`. Their order makes no difference. A total that any run
 * has as missing is missing, and peaks give their greatest. Benchmarks and origins are left out.
 *
 * `into` shares text and frames with `runs`, so free them after it. Failure shows in its arena. */
void tl_run_merge(tl_run *into, const tl_run *runs, size_t count);

/* The part of that for heaps and CPU samples. */
void tl_stacks_merge(tl_arena *arena, tl_run_stacks *into, const tl_run_stacks *all, size_t count);

#endif
