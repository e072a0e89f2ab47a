/* Counting a call exactly once. libstdc++ builds `new` on malloc, and some allocators build the
 * rest of the family on their own malloc, memalign or free. Those inner calls come back through
 * the hooks, so an outer hook counts only if nothing was counted meanwhile. Unlike a re-entry
 * flag, this leaves nothing to undo when the call throws. */
#ifndef TL_RUNTIME_HEAP_ONCE_H
#define TL_RUNTIME_HEAP_ONCE_H

#include "runtime/heap/sizes.h"
#include "runtime/heap/trace.h"

typedef struct tl_before {
    tl_heap_thread *record;
    uint64_t allocs, frees;
} tl_before;

/* The quick way of tracing counts a free in the journal alone. */
TL_INLINE uint64_t tl_frees_seen(const tl_heap_thread *record)
{
    return record->frees + (record->entry ? record->entry->frees : 0);
}

TL_INLINE tl_before tl_look(void)
{
    tl_heap_thread *record = tl_heap_record();
    return (tl_before){record, record->allocs, tl_frees_seen(record)};
}

TL_INLINE void *tl_count_once(tl_before was, void *block, size_t size)
{
    if (!block || was.record->allocs != was.allocs)
        return block;
    if (tl_tracing())
        tl_trace_allocated(was.record, block, size);
    tl_heap_count_alloc(was.record, size);
    if (tl_heap_keeps_sizes())
        tl_sizes_allocated(block, size);
    return block;
}

/* If `sized`, the caller took the block's size before the call, so an inner free found none. */
TL_INLINE void tl_count_free_once(tl_before was, bool sized, size_t size)
{
    if (tl_frees_seen(was.record) == was.frees) {
        tl_heap_add(&was.record->frees, 1);
        if (tl_tracing())
            tl_trace_freed(was.record);
    } else if (sized) {
        tl_heap_add(&was.record->unsized_frees, (uint64_t)-1);
    }
    if (sized)
        tl_sizes_freed(size);
}

/* A block that a call may or may not free, as realloc does. It is taken out of our tables before
 * the call, since another thread may be given its address as soon as it is free. */
typedef struct tl_release {
    tl_before was;
    void *block; /* may be NULL */
    bool sized;
    size_t size;
    tl_sampled_block lifted;
} tl_release;

TL_INLINE tl_release tl_release_begin(void *block)
{
    tl_release release = {
        .was = tl_look(), .block = block, .sized = block && tl_heap_keeps_sizes()};
    release.size = release.sized ? tl_sizes_take(block) : TL_UNKNOWN_SIZE;
    if (block && tl_tracing() && tl_block_may_be_sampled(block))
        release.lifted = tl_trace_lift(block);
    return release;
}

TL_INLINE void tl_release_end(const tl_release *release, bool freed)
{
    if (release->lifted.stack) {
        tl_sampled_block lifted = release->lifted; /* so that the rest can stay in registers */
        tl_trace_drop(&lifted, freed);
    }
    if (!freed)
        tl_sizes_put_back(release->block, release->size);
    else if (release->block)
        tl_count_free_once(release->was, release->sized, release->size);
}

#endif
