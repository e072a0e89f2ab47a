/* How the hooks get between a program and its allocator. The shared library interposes
 * (link_shared.c). The archive relies on the linker's --wrap (link_static.c). */
#ifndef TL_RUNTIME_HEAP_LINK_H
#define TL_RUNTIME_HEAP_LINK_H

#include "core/base/compiler.h"
#include "runtime/heap/family.h"
#include "runtime/heap/operators.h"
#include <stdbool.h>
#include <stddef.h>

typedef struct tl_allocator {
    void *(*malloc)(size_t size);
    void (*free)(void *block);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
} tl_allocator;

/* The allocator beneath the hooks. It can be called at any time, even before the loader is done. */
extern tl_allocator tl_heap_next __attribute__((visibility("hidden")));

/* TL_HOOK(name) defines the program's `name`. */
#ifdef TL_HEAP_WRAP
#define TL_HOOK(name) __wrap_##name
#else
#define TL_HOOK(name) name
#endif

/* The operator beneath ours; NULL if the program has none of that form. */
void *tl_heap_next_operator(tl_operator which);

/* A function of the C++ library, by its mangled name, if that was loaded after us. */
void *tl_heap_cxx_function(const char *name);

/* The rest is only in the shared library. */

/* The names of the malloc family, in the order of tl_allocator. */
extern const char *const tl_heap_family[sizeof(tl_allocator) / sizeof(void *)];

/* Finds the allocator beneath, if that has yet to be done. */
void tl_heap_link(void);

/* The function of the malloc family beneath ours, by name; else NULL. */
void *tl_heap_beneath(const char *name);

/* Hands over from the allocator in bootstrap.c to the real one. */
void tl_bootstrap_finish(const tl_allocator *found_allocator);

/* Whether any block came from the first, and so must never reach the real free. */
bool tl_bootstrap_used(void);

#endif
