/* Reads a journal into the model of a run. */
#ifndef TL_RUNTIME_STACKS_HARVEST_H
#define TL_RUNTIME_STACKS_HARVEST_H

#include "runtime/journal/reader.h"
#include "runtime/stacks/names.h"

/* Fills `stacks->heap` or `stacks->cpu` from the namer's arena, with sites in no order: settle
 * them. A stray write by the program may have hit the journal, so nothing in it is trusted.
 * `ended` is the monotonic time at which the heap's timeline stops, or 0 for its last change. */
void tl_journal_harvest(tl_journal_view journal, uint64_t ended, tl_namer *namer,
                        tl_run_stacks *stacks);

/* The same, with all but the text in `arena`, for a caller that reads many journals over time. */
void tl_journal_harvest_into(tl_arena *arena, tl_journal_view journal, uint64_t ended,
                             tl_namer *namer, tl_run_stacks *stacks);

/* The frames of an allocation's stack as a site has them. Each of `frames` has the namer's number
 * for its module where a journal has the module's offset. */
tl_run_frames tl_heap_frames_name(tl_arena *arena, tl_namer *namer, const uint64_t *frames,
                                  size_t depth);

/* Whether a site with these frames is a mapping of our own, as a program that links libtally.a has
 * among its calls. */
bool tl_is_our_mapping(const tl_run_frames *frames);

/* Whether a frame is in one of our libraries. */
bool tl_frame_is_ours(const tl_run_frame *frame);

/* The only frame of a sample that is our own work. */
#define TL_OUR_WORK "[tally]"

/* Whether a sample with this frame, `position` frames from its innermost, is our own work. */
bool tl_frame_is_our_work(const tl_run_frame *frame, size_t position, bool calls_pthread);

/* Adds what a reader should know about samples that were `lost`, and about missing names. */
void tl_journal_warn(uint64_t lost, const tl_namer *namer, tl_arena *arena, tl_strings *warnings);

#endif
