/* Reads a journal into the model of a run. */
#ifndef TL_RUNTIME_STACKS_HARVEST_H
#define TL_RUNTIME_STACKS_HARVEST_H

#include "runtime/journal/reader.h"
#include "runtime/stacks/names.h"
#include "runtime/stacks/site_frames.h"

/* Fills `stacks->heap` or `stacks->cpu` from `arena`, with the namer's text, and with sites in no
 * order: settle them. A stray write by the program may have hit the journal, so nothing in it is
 * trusted. `ended` is the monotonic time at which the heap's timeline stops, or 0 for its last
 * change. */
void tl_journal_harvest(tl_arena *arena, tl_journal_view journal, uint64_t ended, tl_namer *namer,
                        tl_run_stacks *stacks);

/* Adds what a reader should know about samples that were `lost`, and about missing names. */
void tl_journal_warn(uint64_t lost, const tl_namer *namer, tl_arena *arena, tl_strings *warnings);

#endif
