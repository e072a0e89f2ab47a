/* Which calls are measured under TALLY_SAMPLE.
 *
 * A node's calls are cut into blocks, and one call is picked at random from each. It and all that
 * it calls stand for the whole block. Blocks grow from one call to the full period, so a span with
 * few calls, such as one that lasts the whole run, is always measured. Its children are then
 * sampled for themselves. */
#ifndef TL_RUNTIME_SPAN_SAMPLE_H
#define TL_RUNTIME_SPAN_SAMPLE_H

#include "runtime/span/state.h"

/* The weight of a call that is about to begin: 0 if it is to be skipped. */
uint32_t tl_sample_draw(tl_span_thread *thread, tl_node *node);

/* Estimated children may come to more than their parent. This scales them down to fit. */
void tl_sample_fit(tl_arena *scratch, tl_run_spans *spans);

#endif
