/* Mixes malloc with an allocator's own functions. Each build leaks 700 bytes in `leaks`, and frees
 * all else. */
#include "scene.h"
#include <dlfcn.h>

#if defined(JEMALLOC)

#include <jemalloc/jemalloc.h>

APART void leaks(void)
{
    keep(mallocx(700, 0));
}

APART void frees(void)
{
    sdallocx(keep(malloc(100)), 100, 0);
    free(keep(mallocx(200, 0)));
    void *block = rallocx(keep(malloc(10)), 300, 0);
    CHECK(xallocx(block, 310, 0, 0) >= 310 && xallocx(block, 1 << 20, 0, 0) < 1 << 20);
    ((void (*)(void *, int))dlsym(RTLD_DEFAULT, "dallocx"))(block, 0);
}

#elif defined(MIMALLOC)

#include <mimalloc.h>

APART void leaks(void)
{
    keep(mi_calloc_aligned(7, 100, 64));
}

APART void frees(void)
{
    mi_free(keep(malloc(100)));
    free(keep(mi_strndup("nine long", 100)));
    mi_heap_t *heap = mi_heap_new();
    void *block = keep(mi_heap_malloc(heap, 210));
    keep(mi_heap_reallocn(heap, block, 3, 100));
    keep(mi_heap_zalloc(heap, 300));
    mi_heap_destroy(heap);
}

#else /* tcmalloc and glibc have the same functions under other prefixes */

#define JOIN(prefix, name) prefix##name
#define NAMED(prefix, name) JOIN(prefix, name)
#define OWN(name) NAMED(PREFIX, name)

void *OWN(malloc)(size_t size);
void *OWN(calloc)(size_t count, size_t size);
void *OWN(realloc)(void *block, size_t size);
void *OWN(memalign)(size_t alignment, size_t size);
void OWN(free)(void *block);

APART void leaks(void)
{
    keep(OWN(calloc)(7, 100));
}

APART void frees(void)
{
    OWN(free)(keep(malloc(100)));
    free(keep(OWN(memalign)(64, 200)));
    OWN(free)(keep(OWN(realloc)(keep(OWN(malloc)(10)), 300)));
    free(keep(OWN(malloc)(310)));
}

#endif

/* This is how programs learn which allocator they have. */
void sdallocx(void *block, size_t size, int flags) __attribute__((weak));

int main(void)
{
    frees();
    leaks();
    return sdallocx ? 3 : 0;
}
