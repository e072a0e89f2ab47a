/* libmalloc's zones, and dyld's interposing: an image with a table of interposers reaches libmalloc
 * itself, and every other image's calls go where that table says. */
#ifndef FAKE_MALLOC_H
#define FAKE_MALLOC_H

#include <stddef.h>

typedef struct malloc_zone malloc_zone_t;

/* X(result, name, parameters, arguments) */
/* clang-format off */
#define FAKE_MALLOC_FAMILY(X) \
    X(void *, malloc, (size_t size), (size)) \
    X(void *, calloc, (size_t items, size_t size), (items, size)) \
    X(void *, valloc, (size_t size), (size)) \
    X(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size)) \
    X(int, posix_memalign, (void **block, size_t alignment, size_t size), (block, alignment, size)) \
    X(void *, realloc, (void *block, size_t size), (block, size)) \
    X(void *, reallocf, (void *block, size_t size), (block, size)) \
    X(void, free, (void *block), (block)) \
    X(void *, malloc_zone_malloc, (malloc_zone_t *zone, size_t size), (zone, size)) \
    X(void *, malloc_zone_valloc, (malloc_zone_t *zone, size_t size), (zone, size)) \
    X(void *, malloc_zone_calloc, (malloc_zone_t *zone, size_t items, size_t size), (zone, items, size)) \
    X(void *, malloc_zone_memalign, (malloc_zone_t *zone, size_t alignment, size_t size), (zone, alignment, size)) \
    X(void *, malloc_zone_realloc, (malloc_zone_t *zone, void *block, size_t size), (zone, block, size)) \
    X(void, malloc_zone_free, (malloc_zone_t *zone, void *block), (zone, block))
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): these paste parameter lists */
#define FAKE_DECLARE(result, name, parameters, arguments) \
    result name parameters;                               \
    result libmalloc_##name parameters;
/* NOLINTEND(bugprone-macro-parentheses) */
FAKE_MALLOC_FAMILY(FAKE_DECLARE)

void fake_dyld_interpose(void *const *pairs, void *const *end);

#ifdef TL_RUNTIME_HEAP_FAMILY_H
#define malloc libmalloc_malloc
#define calloc libmalloc_calloc
#define valloc libmalloc_valloc
#define aligned_alloc libmalloc_aligned_alloc
#define posix_memalign libmalloc_posix_memalign
#define realloc libmalloc_realloc
#define reallocf libmalloc_reallocf
#define free libmalloc_free
#define malloc_zone_malloc libmalloc_malloc_zone_malloc
#define malloc_zone_valloc libmalloc_malloc_zone_valloc
#define malloc_zone_calloc libmalloc_malloc_zone_calloc
#define malloc_zone_memalign libmalloc_malloc_zone_memalign
#define malloc_zone_realloc libmalloc_malloc_zone_realloc
#define malloc_zone_free libmalloc_malloc_zone_free
#define section(name) section("interposers")

extern void *const interposers[] __asm__("__start_interposers");
extern void *const interposers_end[] __asm__("__stop_interposers");

__attribute__((constructor(101))) static void launch(void)
{
    fake_dyld_interpose(interposers, interposers_end);
}
#endif

#endif
