#include "runtime/heap/blocks.h"

#include "core/base/memory.h"
#include <sys/mman.h>

/* The index starts small and grows with the blocks, because mlockall and `ulimit -v` count all of
 * its address space. Where few blocks are sampled, sixteen slots share a chain, and the slots are
 * kept emptier, since a free that finds its slot in use takes the lock. */
enum { FIRST_SLOTS = 1 << 16, MOST_SLOTS = 1 << 22, GROWTH = 4 };
enum { CHILDS_FIRST_SLOTS = 1 << 10 }; /* a forked child pays for each page that it touches */
enum { SPARSE_SHIFT = 4, DENSE_SLOTS_PER_BLOCK = 4, SPARSE_SLOTS_PER_BLOCK = 256 };

/* Nodes never move once they are mapped, so a forked child can use them again. Chunk n holds the
 * nodes whose indexes are from 2^n up to twice that. */
enum { FIRST_NODE = 1 << 10, CHUNKS = 32 };

typedef struct block_node {
    tl_sampled_block block;
    uint32_t next;         /* in its chain, or among the spare nodes */
    uint32_t newer, older; /* in its pool */
} block_node;

tl_block_filter *tl_block_counts;
static uint32_t *chains; /* in the filter's mapping */
static unsigned chain_shift;
static size_t live, grow_at;
static block_node *chunks[CHUNKS];
static uint32_t used, spare;

static unsigned chunk_of(uint32_t index)
{
    return CHUNKS - 1 - (unsigned)__builtin_clz(index);
}

static block_node *node_at(uint32_t index)
{
    return &chunks[chunk_of(index)][index ^ 1U << chunk_of(index)];
}

static size_t index_size(size_t slots)
{
    return sizeof(tl_block_filter) + slots + (slots >> chain_shift) * sizeof *chains;
}

static tl_block_filter *new_index(size_t slots)
{
    TL_KEEP_ERRNO;
    tl_block_filter *filter = tl_map(index_size(slots));
    grow_at = slots / (chain_shift ? SPARSE_SLOTS_PER_BLOCK : DENSE_SLOTS_PER_BLOCK);
    if (!filter)
        return NULL;
    madvise(filter, index_size(slots), MADV_NOHUGEPAGE);
    filter->mask = slots - 1;
    chains = (uint32_t *)(void *)(filter->counts + slots);
    return filter;
}

/* A count that has overflowed stays full, which only costs a look in the chain. */
static void count(tl_block_filter *filter, size_t slot, int change)
{
    uint8_t now = atomic_load_explicit(&filter->counts[slot], memory_order_relaxed);
    if (now < UINT8_MAX)
        atomic_store_explicit(&filter->counts[slot], (uint8_t)(now + change), memory_order_relaxed);
}

TL_INLINE void link_node(tl_block_filter *filter, block_node *node, uint32_t index)
{
    size_t slot = tl_block_slot(filter, node->block.address);
    node->next = chains[slot >> chain_shift];
    chains[slot >> chain_shift] = index;
    count(filter, slot, 1);
}

/* The old filter stays mapped, as another thread may be about to read it. Its answer is still right
 * for that thread's block, which was sampled before the filter was replaced. */
TL_NOINLINE static void grow(void)
{
    size_t slots = tl_block_counts->mask + 1;
    const uint32_t *old = chains;
    tl_block_filter *filter = slots < MOST_SLOTS ? new_index(slots * GROWTH) : NULL;
    if (!filter) {
        grow_at = SIZE_MAX;
        return;
    }
    for (size_t i = 0; i < slots >> chain_shift; i++) {
        for (uint32_t index = old[i], next; index; index = next) {
            next = node_at(index)->next;
            link_node(filter, node_at(index), index);
        }
    }
    __atomic_store_n(&tl_block_counts, filter, __ATOMIC_RELEASE); /* see tl_block_may_be_sampled */
}

bool tl_blocks_start(bool dense)
{
    tl_block_filter *inherited = tl_block_counts;
    size_t inherited_size = inherited ? index_size(inherited->mask + 1) : 0;
    chain_shift = dense ? 0 : SPARSE_SHIFT;
    used = FIRST_NODE;
    spare = 0;
    live = 0;
    tl_block_filter *filter = new_index(inherited ? CHILDS_FIRST_SLOTS : FIRST_SLOTS);
    if (filter) {
        tl_block_counts = filter;
        tl_unmap(inherited, inherited_size);
    }
    return filter;
}

static uint32_t new_node(void)
{
    uint32_t index = spare;
    if (index) {
        spare = node_at(index)->next;
        return index;
    }
    if (used == UINT32_MAX)
        return 0;
    block_node **chunk = &chunks[chunk_of(used)];
    return *chunk || (*chunk = tl_map(sizeof(block_node) << chunk_of(used))) ? used++ : 0;
}

bool tl_blocks_put(const tl_sampled_block *block, uint32_t *list)
{
    uint32_t index = new_node();
    if (!index)
        return false;
    if (++live > grow_at)
        grow();
    block_node *node = node_at(index);
    *node = (block_node){.block = *block, .older = list ? *list : 0};
    link_node(tl_block_counts, node, index);
    if (list && *list)
        node_at(*list)->newer = index;
    if (list)
        *list = index;
    return true;
}

tl_sampled_block tl_blocks_take(uintptr_t address, uint32_t pool, uint32_t *list)
{
    size_t slot = tl_block_slot(tl_block_counts, address);
    uint32_t *link = &chains[slot >> chain_shift];
    block_node *found = NULL;
    for (; *link; link = &found->next) {
        found = node_at(*link);
        if (found->block.address == address && found->block.pool == pool)
            break;
    }
    uint32_t index = *link;
    if (!index || !found)
        return (tl_sampled_block){0};
    *link = found->next;
    count(tl_block_counts, slot, -1);
    live--;
    if (found->older)
        node_at(found->older)->newer = found->newer;
    if (list)
        *(found->newer ? &node_at(found->newer)->older : list) = found->older;
    found->next = spare;
    spare = index;
    return found->block;
}

tl_sampled_block tl_blocks_take_any(uint32_t *list)
{
    const tl_sampled_block *newest = *list ? &node_at(*list)->block : NULL;
    return newest ? tl_blocks_take(newest->address, newest->pool, list) : (tl_sampled_block){0};
}
