/* Apple's allocator, on glibc's, and the bindings that dyld gives to those who call it. */
#include "fake_mac.h"
#include <errno.h>
#include <malloc/malloc.h>

void *glibc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void *glibc_calloc(size_t items, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void glibc_free(void *block) __asm__("__libc_free");

/* NOLINTBEGIN(bugprone-macro-parentheses): these paste parameter lists */
#define BIND(result, name, parameters, arguments)               \
    static result(*bound_##name) parameters = libmalloc_##name; \
    result name parameters                                      \
    {                                                           \
        return bound_##name arguments;                          \
    }
#define REBIND(result, name, parameters, arguments) \
    if (pair[1] == (void *)libmalloc_##name)        \
        bound_##name = (result(*) parameters)pair[0];
/* NOLINTEND(bugprone-macro-parentheses) */

FAKE_MALLOC_FAMILY(BIND)

void fake_dyld_interpose(void *const *pairs, void *const *end)
{
    for (void *const *pair = pairs; pair < end && !fake_mac_is("hardened"); pair += 2) {
        FAKE_MALLOC_FAMILY(REBIND)
    }
}

void *libmalloc_malloc(size_t size)
{
    return glibc_memalign(16, size);
}

void *libmalloc_calloc(size_t items, size_t size)
{
    return glibc_calloc(items, size);
}

void *libmalloc_valloc(size_t size)
{
    return glibc_memalign(16384, size);
}

void *libmalloc_aligned_alloc(size_t alignment, size_t size)
{
    return glibc_memalign(alignment, size);
}

int libmalloc_posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = glibc_memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}

/* A size of 0 gives a small block, not NULL. */
void *libmalloc_realloc(void *block, size_t size)
{
    return glibc_realloc(block, size ? size : 1);
}

void *libmalloc_reallocf(void *block, size_t size)
{
    void *larger = libmalloc_realloc(block, size);
    if (!larger)
        glibc_free(block);
    return larger;
}

void libmalloc_free(void *block)
{
    glibc_free(block);
}

/* The default zone is NULL. Any other is a program's own, built on the public calls. */

void *libmalloc_malloc_zone_malloc(malloc_zone_t *zone, size_t size)
{
    return (zone ? bound_malloc : libmalloc_malloc)(size);
}

void *libmalloc_malloc_zone_valloc(malloc_zone_t *zone, size_t size)
{
    return (zone ? bound_valloc : libmalloc_valloc)(size);
}

void *libmalloc_malloc_zone_calloc(malloc_zone_t *zone, size_t items, size_t size)
{
    return (zone ? bound_calloc : libmalloc_calloc)(items, size);
}

void *libmalloc_malloc_zone_memalign(malloc_zone_t *zone, size_t alignment, size_t size)
{
    return (zone ? bound_aligned_alloc : libmalloc_aligned_alloc)(alignment, size);
}

void *libmalloc_malloc_zone_realloc(malloc_zone_t *zone, void *block, size_t size)
{
    return (zone ? bound_realloc : libmalloc_realloc)(block, size);
}

void libmalloc_malloc_zone_free(malloc_zone_t *zone, void *block)
{
    (zone ? bound_free : libmalloc_free)(block);
}
