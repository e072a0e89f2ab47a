/* The sampled blocks that are live, by address. Callers hold the tracer's lock, except to ask
 * whether a block may be here. */
#ifndef TL_RUNTIME_HEAP_BLOCKS_H
#define TL_RUNTIME_HEAP_BLOCKS_H

#include "core/base/compiler.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tl_block {
    uintptr_t address;
    uint64_t size : 63, was_certain : 1; /* to be sampled, as one of the first */
    uint64_t birth;                      /* on its thread's clock of allocations */
    uint32_t stack;                      /* in the journal; 0 for no block */
    uint32_t pool;                       /* 0 for malloc */
} tl_block;

enum { TL_BLOCK_SLOTS = 1 << 22 };

/* How many blocks are in each slot. Neighbours in the heap are neighbours here, so a free that
 * finds nothing seldom misses the cache. */
extern _Atomic uint8_t *tl_block_counts __attribute__((visibility("hidden")));

TL_INLINE size_t tl_block_slot(uintptr_t address)
{
    return (address >> 5) % TL_BLOCK_SLOTS;
}

TL_INLINE bool tl_block_may_be_sampled(const void *block)
{
    return atomic_load_explicit(&tl_block_counts[tl_block_slot((uintptr_t)block)],
                                memory_order_relaxed);
}

/* Gets ready, or forgets every block. `dense` is for when all blocks are sampled. */
bool tl_blocks_start(bool dense);

/* `list` chains the blocks of one pool, and starts as 0. For malloc it is NULL. */
bool tl_blocks_put(const tl_block *block, uint32_t *list);
tl_block tl_blocks_take(uintptr_t address, uint32_t pool, uint32_t *list);
tl_block tl_blocks_take_any(uint32_t *list);

#endif
