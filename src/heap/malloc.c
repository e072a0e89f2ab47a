/* The hooks on the malloc family. Only successes count. */
#include "heap/link.h"
#include "heap/once.h"
#include <stdint.h>

TL_SHARED void *TL_HOOK(malloc)(size_t size);
TL_SHARED void TL_HOOK(free)(void *block);
TL_SHARED void *TL_HOOK(calloc)(size_t items, size_t size);
TL_SHARED void *TL_HOOK(realloc)(void *block, size_t size);
TL_SHARED void *TL_HOOK(reallocarray)(void *block, size_t items, size_t size);
TL_SHARED void *TL_HOOK(aligned_alloc)(size_t alignment, size_t size);
TL_SHARED void *TL_HOOK(memalign)(size_t alignment, size_t size);
TL_SHARED int TL_HOOK(posix_memalign)(void **block, size_t alignment, size_t size);
TL_SHARED void *TL_HOOK(valloc)(size_t size);
TL_SHARED void *TL_HOOK(pvalloc)(size_t size);

static void *sized_malloc(size_t size)
{
    void *block = tl_heap_next.malloc(size);
    if (block && tl_heap_keeps_sizes())
        tl_sizes_allocated(block, size);
    return block;
}

static void sized_free(void *block)
{
    if (tl_heap_keeps_sizes())
        tl_sizes_freed(tl_sizes_take(block));
    tl_heap_next.free(block);
}

/* malloc and free test no flag: these lead straight to the allocator unless sizes are kept. */
static void *(*_Atomic next_malloc)(size_t) = sized_malloc;
static void (*_Atomic next_free)(void *) = sized_free;

void tl_heap_choose_path(void)
{
    bool sized;
    do {
        sized = tl_heap_keeps_sizes();
        next_malloc = sized ? sized_malloc : tl_heap_next.malloc;
        next_free = sized ? sized_free : tl_heap_next.free;
    } while (sized != tl_heap_keeps_sizes());
}

TL_NOINLINE static void *count_first_alloc(void *block, size_t size)
{
    if (block)
        tl_heap_count_alloc(tl_heap_record(), size);
    return block;
}

void *TL_HOOK(malloc)(size_t size)
{
    void *block = atomic_load_explicit(&next_malloc, memory_order_relaxed)(size);
    tl_heap_thread *record = tl_heap_current;
    if (TL_UNLIKELY(!block || !record))
        return count_first_alloc(block, size);
    tl_heap_count_alloc(record, size);
    return block;
}

TL_NOINLINE static void free_first(void *block)
{
    if (!block)
        return;
    tl_heap_add(&tl_heap_record()->frees, 1);
    next_free(block);
}

void TL_HOOK(free)(void *block)
{
    tl_heap_thread *record = tl_heap_current;
    if (TL_UNLIKELY(!block || !record)) {
        free_first(block);
        return;
    }
    tl_heap_add(&record->frees, 1);
    atomic_load_explicit(&next_free, memory_order_relaxed)(block);
}

void *TL_HOOK(calloc)(size_t items, size_t size)
{
    tl_before was = tl_look();
    return tl_count_once(was, tl_heap_next.calloc(items, size),
                         items * size); /* overflow gives NULL */
}

/* One free of the old block and one allocation of the new size, whether or not it moves. */
void *TL_HOOK(realloc)(void *block, size_t size)
{
    tl_before was = tl_look();
    bool sized = block && tl_heap_keeps_sizes();
    size_t old_size = sized ? tl_sizes_take(block) : TL_UNKNOWN_SIZE;
    void *moved = tl_heap_next.realloc(block, size);
    if (!moved && size) {
        tl_sizes_put_back(block, old_size);
        return NULL;
    }
    if (block)
        tl_count_free_once(was, sized, old_size);
    return tl_count_once(was, moved, size);
}

/* glibc's comes through realloc, but mimalloc's does not. */
void *TL_HOOK(reallocarray)(void *block, size_t items, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(items, size, &bytes))
        return TL_HOOK(realloc)(block, bytes);
    errno = ENOMEM;
    return NULL;
}

void *TL_HOOK(aligned_alloc)(size_t alignment, size_t size)
{
    tl_before was = tl_look();
    return tl_count_once(was, tl_heap_next.aligned_alloc(alignment, size), size);
}

void *TL_HOOK(memalign)(size_t alignment, size_t size)
{
    tl_before was = tl_look();
    return tl_count_once(was, tl_heap_next.memalign(alignment, size), size);
}

int TL_HOOK(posix_memalign)(void **block, size_t alignment, size_t size)
{
    tl_before was = tl_look();
    int status = tl_heap_next.posix_memalign(block, alignment, size);
    tl_count_once(was, status ? NULL : *block, size);
    return status;
}

void *TL_HOOK(valloc)(size_t size)
{
    tl_before was = tl_look();
    return tl_count_once(was, tl_heap_next.valloc(size), size);
}

void *TL_HOOK(pvalloc)(size_t size)
{
    tl_before was = tl_look();
    return tl_count_once(was, tl_heap_next.pvalloc(size), size);
}
