/* The sampled blocks that are live, by address. Callers hold the tracer's lock, except to ask
 * whether a block may be here. */
#ifndef TL_RUNTIME_HEAP_BLOCKS_H
#define TL_RUNTIME_HEAP_BLOCKS_H

#include "core/base/compiler.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tl_sampled_block {
    uintptr_t address;
    uint64_t size : 63, was_certain : 1; /* to be sampled, as one of the first */
    uint64_t birth;                      /* on its thread's clock of allocations */
    uint32_t stack;                      /* in the journal; 0 for no block */
    uint32_t pool;                       /* 0 for malloc */
} tl_sampled_block;

/* How many blocks are in each slot. Neighbours in the heap are neighbours here, so a free that
 * finds nothing seldom misses the cache. */
typedef struct tl_block_filter {
    size_t mask;
    char apart[56]; /* so that the mask's cache line is never written */
    _Atomic uint8_t counts[];
} tl_block_filter;

extern tl_block_filter *tl_block_counts __attribute__((visibility("hidden")));

TL_INLINE size_t tl_block_slot(const tl_block_filter *filter, uintptr_t address)
{
    return (address >> 5) & filter->mask;
}

TL_INLINE bool tl_block_may_be_sampled(const void *block)
{
    /* Pairs with the store in `grow`. */
    const tl_block_filter *filter = __atomic_load_n(&tl_block_counts, __ATOMIC_ACQUIRE);
    return atomic_load_explicit(&filter->counts[tl_block_slot(filter, (uintptr_t)block)],
                                memory_order_relaxed);
}

/* Gets ready, or forgets every block. `dense` is for when all blocks are sampled. */
bool tl_blocks_start(bool dense);

/* `list` chains the blocks of one pool, and starts as 0. For malloc it is NULL. */
bool tl_blocks_put(const tl_sampled_block *block, uint32_t *list);
tl_sampled_block tl_blocks_take(uintptr_t address, uint32_t pool, uint32_t *list);
tl_sampled_block tl_blocks_take_any(uint32_t *list);

#endif
