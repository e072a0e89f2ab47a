/* The hooks on macOS. dyld reads the table at the end of this file as it launches a program, and
 * binds every other image's calls to our functions. Our own calls still reach libmalloc.
 *
 * libc++ builds `new` on malloc. libmalloc sends the typed calls of macOS 14 (malloc_type_malloc
 * and the rest) through the plain ones, but only while none of the typed ones is interposed. */
#include "runtime/heap/family.h"
#include "runtime/heap/sizes.h"
#include <stdlib.h>
#include <string.h>

#include <malloc/malloc.h>

/* A zone may build one call on another, so an outer hook counts only if no inner one did. */
typedef struct before {
    tl_heap_thread *record;
    uint64_t allocs, frees;
} before;

TL_INLINE before look(void)
{
    tl_heap_thread *record = tl_heap_record();
    return (before){record, record->allocs, record->frees};
}

TL_INLINE void *allocated(before was, void *block, size_t size)
{
    if (!block || was.record->allocs != was.allocs)
        return block;
    tl_heap_count_alloc(was.record, size);
    if (tl_heap_keeps_sizes())
        tl_sizes_allocated(block, size);
    return block;
}

/* A block that is about to go. Its size is taken before the allocator can reuse the address, and
 * leaves the live bytes before an inner hook can add the block that replaces it. */
typedef struct leaving {
    before was;
    const void *block;
    bool sized;
    size_t size;
} leaving;

TL_INLINE leaving let_go(const void *block)
{
    bool sized = block && tl_heap_keeps_sizes();
    size_t size = sized ? tl_sizes_take(block) : TL_UNKNOWN_SIZE;
    if (size != TL_UNKNOWN_SIZE)
        tl_sizes_freed(size);
    return (leaving){look(), block, sized, size};
}

TL_INLINE void freed(leaving old)
{
    if (!old.block)
        return;
    if (old.was.record->frees == old.was.frees)
        tl_heap_add(&old.was.record->frees, 1);
    else if (old.sized) /* the inner hook found no size */
        tl_heap_add(&old.was.record->unsized_frees, (uint64_t)-1);
    if (old.sized && old.size == TL_UNKNOWN_SIZE)
        tl_sizes_freed(old.size);
}

/* Even for a size of 0, NULL means failure here, and the old block stays. */
static void *moved(leaving old, void *block, size_t size)
{
    if (block)
        freed(old);
    else if (old.size != TL_UNKNOWN_SIZE)
        tl_sizes_revive(old.block, old.size);
    return allocated(old.was, block, size);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these paste parameter lists */
#define ALLOCATOR(name, parameters, arguments, bytes) \
    static void *hook_##name parameters               \
    {                                                 \
        before was = look();                          \
        return allocated(was, name arguments, bytes); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
ALLOCATOR(malloc, (size_t size), (size), size)
ALLOCATOR(calloc, (size_t items, size_t size), (items, size), items * size)
ALLOCATOR(valloc, (size_t size), (size), size)
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(malloc_zone_malloc, (malloc_zone_t *zone, size_t size), (zone, size), size)
ALLOCATOR(malloc_zone_valloc, (malloc_zone_t *zone, size_t size), (zone, size), size)
ALLOCATOR(malloc_zone_calloc, (malloc_zone_t *zone, size_t items, size_t size),
          (zone, items, size), items * size)
ALLOCATOR(malloc_zone_memalign, (malloc_zone_t *zone, size_t alignment, size_t size),
          (zone, alignment, size), size)
/* clang-format on */

static int hook_posix_memalign(void **block, size_t alignment, size_t size)
{
    before was = look();
    int status = posix_memalign(block, alignment, size);
    allocated(was, status ? NULL : *block, size);
    return status;
}

static void hook_free(void *block)
{
    leaving old = let_go(block);
    free(block);
    freed(old);
}

static void hook_malloc_zone_free(malloc_zone_t *zone, void *block)
{
    leaving old = let_go(block);
    malloc_zone_free(zone, block);
    freed(old);
}

static void *hook_realloc(void *block, size_t size)
{
    leaving old = let_go(block);
    return moved(old, realloc(block, size), size);
}

static void *hook_malloc_zone_realloc(malloc_zone_t *zone, void *block, size_t size)
{
    leaving old = let_go(block);
    return moved(old, malloc_zone_realloc(zone, block, size), size);
}

/* libmalloc's own may call realloc directly, unseen. */
static void *hook_reallocf(void *block, size_t size)
{
    void *larger = hook_realloc(block, size);
    if (!larger && size) {
        TL_KEEP_ERRNO;
        hook_free(block);
    }
    return larger;
}

#define INTERPOSE(name)                                 \
    {                                                   \
        (const void *)hook_##name, (const void *)(name) \
    }

__attribute__((used, section("__DATA,__interpose"))) static const struct {
    const void *replacement, *original;
} interposed[] = {
    INTERPOSE(malloc),
    INTERPOSE(calloc),
    INTERPOSE(valloc),
    INTERPOSE(aligned_alloc),
    INTERPOSE(posix_memalign),
    INTERPOSE(realloc),
    INTERPOSE(reallocf),
    INTERPOSE(free),
    INTERPOSE(malloc_zone_malloc),
    INTERPOSE(malloc_zone_calloc),
    INTERPOSE(malloc_zone_valloc),
    INTERPOSE(malloc_zone_memalign),
    INTERPOSE(malloc_zone_realloc),
    INTERPOSE(malloc_zone_free),
};

/* Our own malloc is never interposed, so the block comes from libc's. */
unsigned tl_heap_rehearse(void)
{
    char *(*volatile duplicate)(const char *) = strdup;
    hook_free(duplicate(""));
    return 1;
}

const char *tl_heap_why_unlinked(void)
{
    return "dyld has not put tally's hooks in malloc's path; link libtally-heap into the program "
           "itself, with no sanitizer, and without the hardened runtime";
}

/* dyld's bindings are for good, and these hooks have only one way through them. */

bool tl_heap_step_aside(void)
{
    return false;
}

const char *tl_heap_preload_path(void)
{
    return NULL;
}

bool tl_heap_get_ready(void)
{
    return true;
}

void tl_heap_note_meter(void)
{
}

void tl_heap_choose_path(void)
{
}
