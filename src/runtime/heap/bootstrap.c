/* The allocator for the time before the real one is found: finding it may itself allocate. */
#include "runtime/heap/link.h"
#include <stdint.h>
#include <string.h>

enum { ALIGNMENT = 16 };

static _Alignas(ALIGNMENT) char pool[1 << 16];
static size_t used;
static tl_allocator real;

bool tl_bootstrap_used(void)
{
    return used;
}

static bool is_pooled(const void *block)
{
    return (uintptr_t)block - (uintptr_t)pool < sizeof pool;
}

/* False within the search itself. */
static bool found(void)
{
    tl_heap_link();
    return real.malloc;
}

static void *early_calloc(size_t count, size_t size)
{
    size_t bytes;
    if (found())
        return real.calloc(count, size);
    if (__builtin_mul_overflow(count, size, &bytes) || bytes >= sizeof pool - used)
        return NULL;
    void *block = pool + used;
    used += (bytes / ALIGNMENT + 1) * ALIGNMENT;
    return block;
}

static void *early_malloc(size_t size)
{
    return found() ? real.malloc(size) : early_calloc(1, size);
}

static void early_free(void *block)
{
    if (!is_pooled(block) && found())
        real.free(block);
}

static void *early_realloc(void *block, size_t size)
{
    if (!is_pooled(block) && found())
        return real.realloc(block, size);
    void *moved = early_malloc(size);
    if (moved && block) /* the old size is unknown, but what follows the block is readable */
        memmove(moved, block, TL_MIN(size, (size_t)(pool + sizeof pool - (char *)block)));
    return moved;
}

static void *early_aligned_alloc(size_t alignment, size_t size)
{
    return found() ? real.aligned_alloc(alignment, size) : NULL;
}

static void *early_memalign(size_t alignment, size_t size)
{
    return found() ? real.memalign(alignment, size) : NULL;
}

static int early_posix_memalign(void **block, size_t alignment, size_t size)
{
    return found() ? real.posix_memalign(block, alignment, size) : ENOMEM;
}

static void *early_valloc(size_t size)
{
    return found() ? real.valloc(size) : NULL;
}

static void *early_pvalloc(size_t size)
{
    return found() ? real.pvalloc(size) : NULL;
}

tl_allocator tl_heap_next = {early_malloc,         early_free,          early_calloc,
                             early_realloc,        early_aligned_alloc, early_memalign,
                             early_posix_memalign, early_valloc,        early_pvalloc};

void tl_bootstrap_finish(const tl_allocator *found_allocator)
{
    tl_heap_next = real = *found_allocator;
    if (used) {
        tl_heap_next.free = early_free;
        tl_heap_next.realloc = early_realloc;
    }
}
