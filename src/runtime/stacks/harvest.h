/* Reads a journal into the model of a run. */
#ifndef TL_RUNTIME_STACKS_HARVEST_H
#define TL_RUNTIME_STACKS_HARVEST_H

#include "runtime/stacks/names.h"

/* Whether these bytes start as a journal of this version does. */
bool tl_journal_is_sound(const void *bytes, size_t size);

/* Fills `stacks->heap` or `stacks->cpu` from the namer's arena, with sites in no order: settle
 * them. A stray write by the program may have hit the journal, so nothing in it is trusted.
 * `ended` is the monotonic time at which the heap's timeline stops, or 0 for its last change. */
void tl_journal_harvest(const tl_journal_head *head, size_t size, uint64_t ended, tl_namer *namer,
                        tl_run_stacks *stacks);

/* Adds what a reader should know about samples that were `lost`, and about missing names. */
void tl_journal_warn(uint64_t lost, const tl_namer *namer, tl_strings *warnings);

#endif
