/* Totals from counters.
 *
 * A block adds one to a slot that it shares with other blocks of the same size. A total is then a
 * short weighted sum, however much code has run. */
#ifndef TL_TRANSLATOR_COUNTING_H
#define TL_TRANSLATOR_COUNTING_H

#include "translator/thread.h"

typedef struct {
    uint8_t instructions, branches, syscalls;
} tl_block_size;

/* The slot for a new block. */
unsigned tl_count_slot(tl_block_size size);

/* What has run on this thread's memory, under earlier threads too. */
tl_exact_counts tl_count_ever(const tl_thread *thread);
tl_exact_counts tl_count_thread(const tl_thread *thread);
tl_exact_counts tl_count_all(void);

#endif
