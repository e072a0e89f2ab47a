/* The hooks on the malloc family. Only successes count. */
#include "runtime/heap/link.h"
#include "runtime/heap/once.h"
#include <stdint.h>

TL_HOOK_CODE TL_SHARED void *TL_HOOK(malloc)(size_t size);
TL_SHARED void TL_HOOK(free)(void *block);
TL_HOOK_CODE TL_SHARED void *TL_HOOK(calloc)(size_t items, size_t size);
TL_HOOK_CODE TL_SHARED void *TL_HOOK(realloc)(void *block, size_t size);
TL_HOOK_CODE TL_SHARED void *TL_HOOK(reallocarray)(void *block, size_t items, size_t size);
TL_HOOK_CODE TL_SHARED void *TL_HOOK(aligned_alloc)(size_t alignment, size_t size);
TL_HOOK_CODE TL_SHARED void *TL_HOOK(memalign)(size_t alignment, size_t size);
TL_HOOK_CODE TL_SHARED int TL_HOOK(posix_memalign)(void **block, size_t alignment, size_t size);
TL_HOOK_CODE TL_SHARED void *TL_HOOK(valloc)(size_t size);
TL_HOOK_CODE TL_SHARED void *TL_HOOK(pvalloc)(size_t size);

/* These masks choose between the two quick paths of malloc and free: one that only counts, and one
 * that only traces. A mask is all ones while its path does all that is wanted, and otherwise 0. So
 * one test of `pointer & mask` asks both whether the path applies and whether the thread is ready
 * for it, which a 5 ns malloc can feel. They are not atomic, since compilers will not fold an
 * atomic load into the test. */
static uintptr_t only_counting = UINTPTR_MAX, only_tracing;

/* Until a meter has asked, tracing leaves most of a thread's record unwritten. */
static atomic_bool is_metered;

void tl_heap_choose_path(void)
{
    bool sized, traced, metered;
    do {
        sized = tl_heap_keeps_sizes();
        traced = tl_tracing();
        metered = is_metered;
        __atomic_store_n(&only_counting, sized || traced ? 0 : UINTPTR_MAX, __ATOMIC_SEQ_CST);
        __atomic_store_n(&only_tracing, sized || metered || !traced ? 0 : UINTPTR_MAX,
                         __ATOMIC_SEQ_CST);
    } while (sized != tl_heap_keeps_sizes() || traced != tl_tracing() || metered != is_metered);
}

void tl_heap_note_meter(void)
{
    if (!atomic_exchange(&is_metered, true))
        tl_heap_choose_path();
}

/* Keeps the load apart from the call, which is a little quicker than calling through memory. */
#define NEXT(function) __atomic_load_n(&tl_heap_next.function, __ATOMIC_RELAXED)

/* The general path, for when neither quick one applies. */
TL_HOOK_CODE TL_NOINLINE static void *note_malloc(void *block, size_t size)
{
    return block ? tl_count_once(tl_look(), block, size) : NULL;
}

TL_HOOK_CODE TL_NOINLINE static void *sample_malloc(void *block, size_t size,
                                                    tl_heap_thread *record)
{
    tl_trace_sample(record->entry, block, size);
    tl_heap_count_alloc(record, size);
    return block;
}

/* Whatever is rare leaves by a tail call, so that the usual ways need no more of a frame. */
__attribute__((aligned(64))) void *TL_HOOK(malloc)(size_t size)
{
    void *block = NEXT(malloc)(size);
    tl_heap_thread *record = TL_MINE(tl_heap_current);
    if (TL_UNLIKELY(!block))
        return NULL;
    if (TL_LIKELY((uintptr_t)record & only_counting)) {
        tl_heap_count_alloc(record, size);
        return block;
    }
    tl_thread_entry *entry =
        (tl_thread_entry *)((uintptr_t)TL_MINE(tl_heap_current_entry) & only_tracing);
    if (TL_UNLIKELY(!entry))
        return note_malloc(block, size);
    if (tl_trace_count(entry, size))
        return sample_malloc(block, size, record);
    tl_heap_add(&record->allocs, 1); /* for once.h, and as the clock of short lives */
    return block;
}

TL_NOINLINE static void note_free(void *block)
{
    bool sized = tl_heap_keeps_sizes();
    if (tl_tracing())
        tl_trace_releasing(block);
    tl_count_free_once(tl_look(), sized, sized ? tl_sizes_take(block) : TL_UNKNOWN_SIZE);
    tl_heap_next.free(block);
}

__attribute__((aligned(64))) void TL_HOOK(free)(void *block)
{
    tl_heap_thread *record = TL_MINE(tl_heap_current);
    if (TL_UNLIKELY(!block))
        return;
    if (TL_LIKELY((uintptr_t)record & only_counting)) {
        tl_heap_add(&record->frees, 1);
        NEXT(free)(block);
        return;
    }
    tl_thread_entry *entry =
        (tl_thread_entry *)((uintptr_t)TL_MINE(tl_heap_current_entry) & only_tracing);
    if (TL_UNLIKELY(!entry || tl_block_may_be_sampled(block))) {
        note_free(block);
        return;
    }
    tl_heap_add(&entry->frees, 1);
    tl_heap_next.free(block);
}

void *TL_HOOK(calloc)(size_t items, size_t size)
{
    tl_before was = tl_look();
    /* If the product overflows, calloc gives NULL. */
    return tl_count_once(was, tl_heap_next.calloc(items, size), items * size);
}

/* One free of the old block and one allocation of the new size, whether or not it moves. */
void *TL_HOOK(realloc)(void *block, size_t size)
{
    tl_release old = tl_release_begin(block);
    void *moved = tl_heap_next.realloc(block, size);
    tl_release_end(&old, moved || !size);
    return tl_count_once(old.was, moved, size);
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
