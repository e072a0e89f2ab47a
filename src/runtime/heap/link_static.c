/* In a static program, the linker's --wrap sends every call to the hooks, libc's own included. */
#include "runtime/heap/link.h"
#include "runtime/heap/trace.h"
#include "runtime/process/copies.h"
#include <unistd.h>

void *__real_malloc(size_t size);
void __real_free(void *block);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__real_memalign(size_t alignment, size_t size);
int __real_posix_memalign(void **block, size_t alignment, size_t size);

/* Asking for one of these where jemalloc has none would pull in libc's malloc beside it. */
static void *page_alloc(size_t size)
{
    return __real_memalign((size_t)getpagesize(), size);
}

static void *whole_page_alloc(size_t size)
{
    size_t spare = (size_t)getpagesize() - 1;
    return page_alloc(size + spare < size ? size : (size + spare) & ~spare);
}

tl_allocator tl_heap_next = {__real_malloc,         __real_free,          __real_calloc,
                             __real_realloc,        __real_aligned_alloc, __real_memalign,
                             __real_posix_memalign, page_alloc,           whole_page_alloc};

/* Weak, so that a C program needs no C++ library. */
#define DECLARE(name, ...) void __real_##name(void) __attribute__((weak));
TL_OPERATORS(DECLARE)

void *tl_heap_next_operator(tl_operator which)
{
#define ADDRESS(name, ...) (void *)__real_##name,
    static void *const operators[] = {TL_OPERATORS(ADDRESS)};
    return operators[which];
}

void *tl_heap_cxx_function(TL_UNUSED const char *name)
{
    return NULL;
}

/* NOLINTBEGIN(readability-redundant-declaration): weak, to learn which allocator is linked */
void mallocx(void) __attribute__((weak));
void tc_malloc(void) __attribute__((weak));
void mi_malloc(void) __attribute__((weak));
/* NOLINTEND(readability-redundant-declaration) */

/* In a library these hooks see nothing, and what they registered would be called after dlclose. */
bool tl_heap_get_ready(void)
{
    if (tl_copy_can_be_unloaded())
        return false;
    if (mallocx || tc_malloc || mi_malloc)
        tl_trace_note_detour("in a static program, an allocator's own functions, such as mallocx, "
                             "cannot be hooked");
    return true;
}

const char *tl_heap_why_unlinked(void)
{
    return "libtally-heap.a sees every allocation only in a fully static program; link with "
           "-static $(pkg-config --static --libs tally-heap), or use the shared library";
}

bool tl_heap_step_aside(void)
{
    return false;
}

const char *tl_heap_preload_path(void)
{
    return NULL;
}
