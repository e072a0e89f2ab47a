#include "runtime/heap/blocks.h"

#include "core/base/memory.h"
#include <sys/mman.h>

/* Nothing moves once it is mapped, so a fork at any moment leaves memory that can be reused. */
enum { CHUNK_NODES = 1 << 15, CHUNKS = 1 << 15, SPARSE_SHIFT = 4 };

typedef struct node {
    tl_block block;
    uint32_t next;         /* in its slot, or among the spare nodes */
    uint32_t newer, older; /* in its pool */
} node;

_Atomic uint8_t *tl_block_counts;
static uint32_t *slots;
static unsigned slot_shift;
static node **chunks;
static uint32_t used, spare;

static void *fresh(void *pages, size_t size)
{
    TL_KEEP_ERRNO;
    if (pages)
        return madvise(pages, size, MADV_DONTNEED) == 0 ? pages : NULL;
    if ((pages = tl_map(size)))
        madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

bool tl_blocks_start(bool dense)
{
    slot_shift = dense ? 0 : SPARSE_SHIFT;
    used = 1;
    spare = 0;
    void *counts = fresh((void *)tl_block_counts, TL_BLOCK_SLOTS);
    tl_block_counts = counts ? counts : tl_block_counts;
    slots = fresh(slots, (TL_BLOCK_SLOTS >> slot_shift) * sizeof *slots);
    chunks = chunks ? chunks : tl_map(CHUNKS * sizeof(void *));
    return counts && slots && chunks;
}

static node *node_at(uint32_t index)
{
    return &chunks[index / CHUNK_NODES][index % CHUNK_NODES];
}

static uint32_t new_node(void)
{
    uint32_t index = spare;
    if (index) {
        spare = node_at(index)->next;
        return index;
    }
    if (used / CHUNK_NODES == CHUNKS)
        return 0;
    node **chunk = &chunks[used / CHUNK_NODES];
    return *chunk || (*chunk = tl_map(CHUNK_NODES * sizeof(node))) ? used++ : 0;
}

/* A count that has overflowed stays full, which only costs a look in the slot. */
static void count(size_t slot, int change)
{
    uint8_t now = atomic_load_explicit(&tl_block_counts[slot], memory_order_relaxed);
    if (now < UINT8_MAX)
        atomic_store_explicit(&tl_block_counts[slot], (uint8_t)(now + change),
                              memory_order_relaxed);
}

bool tl_blocks_put(const tl_block *block, uint32_t *list)
{
    uint32_t index = new_node();
    if (!index)
        return false;
    size_t slot = tl_block_slot(block->address);
    *node_at(index) = (node){*block, slots[slot >> slot_shift], 0, list ? *list : 0};
    slots[slot >> slot_shift] = index;
    count(slot, 1);
    if (list && *list)
        node_at(*list)->newer = index;
    if (list)
        *list = index;
    return true;
}

tl_block tl_blocks_take(uintptr_t address, uint32_t pool, uint32_t *list)
{
    size_t slot = tl_block_slot(address);
    uint32_t *link = &slots[slot >> slot_shift];
    while (*link &&
           (node_at(*link)->block.address != address || node_at(*link)->block.pool != pool))
        link = &node_at(*link)->next;
    uint32_t index = *link;
    if (!index)
        return (tl_block){0};
    node *found = node_at(index);
    *link = found->next;
    count(slot, -1);
    if (found->older)
        node_at(found->older)->newer = found->newer;
    if (list)
        *(found->newer ? &node_at(found->newer)->older : list) = found->older;
    found->next = spare;
    spare = index;
    return found->block;
}

tl_block tl_blocks_take_any(uint32_t *list)
{
    const tl_block *newest = *list ? &node_at(*list)->block : NULL;
    return newest ? tl_blocks_take(newest->address, newest->pool, list) : (tl_block){0};
}
