/* Each thread's allocation totals. All of this runs inside malloc, and perhaps before main. */
#ifndef TL_RUNTIME_HEAP_RECORDS_H
#define TL_RUNTIME_HEAP_RECORDS_H

#include "core/base/local.h"
#include "runtime/meter/heap.h"
#include <stddef.h>

extern tl_heap_thread *_Atomic tl_heap_threads;
extern _Atomic uint64_t tl_heap_lapses;

/* Where this thread's calls are counted; NULL until its first. */
TL_LOCAL_DECLARE(tl_heap_thread *, tl_heap_current);

/* Its entry in the journal, for the quick way of tracing; NULL while that needs looking up. */
TL_LOCAL_DECLARE(struct tl_thread_entry *, tl_heap_current_entry);

/* The thread's own record, even while its calls are ignored. NULL when out of memory. */
tl_heap_thread *tl_heap_own_record(void);

/* Sets tl_heap_current, and returns it. */
tl_heap_thread *tl_heap_attach(void);

void tl_heap_set_ignoring(bool ignoring);

/* In a forked child, whose one thread has a new id. */
void tl_heap_records_forked(void);

TL_INLINE tl_heap_thread *tl_heap_record(void)
{
    tl_heap_thread *record = TL_MINE(tl_heap_current);
    return TL_LIKELY(record) ? record : tl_heap_attach();
}

/* With one writer, this needs no lock prefix; readers only need it to be untorn. */
TL_INLINE void tl_heap_add(_Atomic uint64_t *total, uint64_t amount)
{
#ifdef __x86_64__
    __asm__("addq %1, %0" : "+m"(*(uint64_t *)total) : "er"(amount));
#else
    atomic_store_explicit(total, atomic_load_explicit(total, memory_order_relaxed) + amount,
                          memory_order_relaxed);
#endif
}

TL_INLINE void tl_heap_count_alloc(tl_heap_thread *record, size_t size)
{
    tl_heap_add(&record->allocs, 1);
    tl_heap_add(&record->bytes, size);
}

#endif
