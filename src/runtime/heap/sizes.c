/* Sizes live in a shadow of the address space, two bytes for every eight. A block's slot is its
 * owner's alone, so there is no lock to contend for, or to be left held across a fork. */
#include "runtime/heap/sizes.h"

#include "core/base/memory.h"

enum { GRAIN_BITS = 3, LEAF_BITS = 21, BRANCH_BITS = 12, ROOT_BITS = 12 };

/* A slot holds 0 for no block, or its size plus one. A block too large for that covers many more
 * slots, and keeps its size in the next four. */
enum { LARGE = UINT16_MAX, LARGE_SLOTS = 4 };

typedef _Atomic uint16_t size_slot;
#define LEAF_SIZE (sizeof(size_slot) << LEAF_BITS)

tl_heap_level tl_heap_process_level;
atomic_int tl_heap_size_keepers;
static void *_Atomic root[1 << ROOT_BITS];

static void *child(void *_Atomic *link, size_t size, bool create)
{
    void *node = atomic_load_explicit(link, memory_order_acquire);
    return node || !create ? node : tl_map_once(link, size);
}

static size_slot *slot_of(const void *block, unsigned skip, bool create)
{
    uint64_t index = ((uint64_t)(uintptr_t)block >> GRAIN_BITS) + skip;
    void *_Atomic *branch = child(&root[(index >> (LEAF_BITS + BRANCH_BITS)) % TL_COUNT(root)],
                                  sizeof *branch << BRANCH_BITS, create);
    size_slot *leaf =
        branch ? child(&branch[(index >> LEAF_BITS) % (1 << BRANCH_BITS)], LEAF_SIZE, create)
               : NULL;
    return leaf ? &leaf[index % (1 << LEAF_BITS)] : NULL;
}

static void store(const void *block, unsigned skip, uint16_t value)
{
    size_slot *place = slot_of(block, skip, true);
    if (place)
        atomic_store_explicit(place, value, memory_order_relaxed);
    else
        tl_heap_lapses++;
}

static uint64_t take(const void *block, unsigned skip)
{
    size_slot *place = slot_of(block, skip, false);
    uint16_t value = place ? atomic_load_explicit(place, memory_order_relaxed) : 0;
    if (value)
        atomic_store_explicit(place, 0, memory_order_relaxed);
    return value;
}

void tl_sizes_put_back(const void *block, size_t size)
{
    if (size == TL_UNKNOWN_SIZE)
        return;
    store(block, 0, size + 1 < LARGE ? (uint16_t)(size + 1) : LARGE);
    for (unsigned i = 0; size + 1 >= LARGE && i < LARGE_SLOTS; i++)
        store(block, i + 1, (uint16_t)((uint64_t)size >> 16 * i));
}

size_t tl_sizes_take(const void *block)
{
    uint64_t first = take(block, 0), size = 0;
    if (first != LARGE)
        return first ? (size_t)first - 1 : TL_UNKNOWN_SIZE;
    for (unsigned i = 0; i < LARGE_SLOTS; i++)
        size |= take(block, i + 1) << 16 * i;
    return (size_t)size;
}

void tl_sizes_clear(void)
{
    for (size_t i = 0; i < TL_COUNT(root); i++) {
        void *_Atomic *branch = root[i];
        for (size_t j = 0; branch && j < 1 << BRANCH_BITS; j++)
            if (branch[j])
                tl_wipe(branch[j], LEAF_SIZE);
    }
}

static void move_level(tl_heap_level *level, int64_t change)
{
    uint32_t watchers = atomic_load_explicit(&level->watchers, memory_order_relaxed);
    if (!watchers)
        return; /* only changes matter, so an unwatched level may stand still */
    int64_t live = atomic_fetch_add_explicit(&level->live, change, memory_order_relaxed) + change;
    for (; watchers && change > 0; watchers &= watchers - 1) {
        _Atomic int64_t *mark = &level->high[__builtin_ctz(watchers)];
        int64_t high = atomic_load_explicit(mark, memory_order_relaxed);
        while (high < live && !atomic_compare_exchange_weak(mark, &high, live))
            continue;
    }
}

static void move_levels(tl_heap_thread *record, int64_t bytes)
{
    move_level(&record->level, bytes);
    move_level(&tl_heap_process_level, bytes);
}

void tl_sizes_allocated(const void *block, size_t size)
{
    tl_heap_thread *record = tl_heap_record();
    if (!record->tid) /* not a thread's own record */
        return;
    tl_sizes_put_back(block, size);
    move_levels(record, (int64_t)size);
}

void tl_sizes_freed(size_t size)
{
    tl_heap_thread *record = tl_heap_record();
    if (size == TL_UNKNOWN_SIZE) {
        tl_heap_add(&record->unsized_frees, 1);
        return;
    }
    tl_heap_add(&record->freed_bytes, size);
    move_levels(record, -(int64_t)size);
}

void tl_sizes_revive(const void *block, size_t size)
{
    tl_heap_thread *record = tl_heap_record();
    tl_sizes_put_back(block, size);
    tl_heap_add(&record->freed_bytes, -(uint64_t)size);
    move_levels(record, (int64_t)size);
}
