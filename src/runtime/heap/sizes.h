/* The requested size of each live block, kept only while freed or peak bytes are wanted. */
#ifndef TL_RUNTIME_HEAP_SIZES_H
#define TL_RUNTIME_HEAP_SIZES_H

#include "runtime/heap/records.h"

#define TL_UNKNOWN_SIZE SIZE_MAX

extern tl_heap_level tl_heap_process_level;
extern atomic_int tl_heap_size_keepers;

TL_INLINE bool tl_heap_keeps_sizes(void)
{
    return atomic_load_explicit(&tl_heap_size_keepers, memory_order_relaxed) > 0;
}

/* Forgets every size: blocks have come and gone unseen since they were last kept. */
void tl_sizes_clear(void);

/* Notes a new block, and raises the live bytes. */
void tl_sizes_allocated(const void *block, size_t size);

/* Forgets a block's size, and returns it. Call it before the allocator can reuse the address. */
size_t tl_sizes_take(const void *block);

/* After tl_sizes_take: the block was freed, or after all it was not. */
void tl_sizes_freed(size_t size);
void tl_sizes_put_back(const void *block, size_t size);

/* Undoes both tl_sizes_take and tl_sizes_freed, for a known size. */
void tl_sizes_revive(const void *block, size_t size);

#endif
