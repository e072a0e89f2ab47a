/* The meter's view of the malloc hooks, which live in libtally-heap and may be absent. */
#ifndef TL_RUNTIME_METER_HEAP_H
#define TL_RUNTIME_METER_HEAP_H

#include "runtime/process/copies.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { TL_PEAK_WATCHERS = 16 };

/* Live bytes, with a high-water mark for each meter that watches them. */
typedef struct tl_heap_level {
    _Atomic int64_t live;
    _Atomic uint32_t watchers; /* a bit for each mark in use */
    _Atomic int64_t high[TL_PEAK_WATCHERS];
} tl_heap_level;

/* One thread's running totals. Only that thread writes them. When it has ended, a new thread takes
 * the record over and the totals carry on, so the sum over all records is the process's. */
typedef struct tl_heap_thread {
    _Atomic uint64_t allocs, bytes, frees;
    _Atomic uint64_t freed_bytes, unsized_frees; /* these and `level` move while sizes are kept */
    _Atomic uint64_t holders;                    /* how many threads have had this record */
    struct tl_thread_entry *entry;               /* its totals in the journal, while tracing */
    _Atomic int tid;
    struct tl_heap_thread *next;
    tl_heap_level level;
    struct tl_walk *walk; /* working space for taking its stacks, once it has needed any */
} tl_heap_thread;

typedef struct tl_heap_hooks {
    /* Why the hooks cannot see every allocation, and the remedy; else NULL. */
    const char *(*blindness)(void);
    /* The calling thread's record, or NULL when memory is out. */
    tl_heap_thread *(*this_thread)(void);
    tl_heap_thread *_Atomic *threads;
    tl_heap_level *process_level;
    /* Rises whenever the hooks ran out of memory and so lost count. */
    _Atomic uint64_t *lapses;
    /* These nest. Sizes are kept while anyone wants them. */
    void (*keep_sizes)(bool wanted);
    void (*ignore)(bool ignoring);
    /* Takes the hooks out of malloc's path for good, where that is possible. */
    void (*bypass)(void);
    /* The library to preload so that the hooks come first, if that would cure their blindness. */
    const char *(*preload_path)(void);
} tl_heap_hooks;

/* libtally-heap calls this as it is loaded. */
TL_SHARED void tl_heap_register(const tl_heap_hooks *hooks) TL_OF_THIS_RELEASE(tl_heap_register);

/* Brackets our own use of malloc on this thread, such as loading a library. Nests. */
TL_SHARED void tl_heap_ignore(bool ignoring);

/* For a process that measures something other than allocations: unless a meter is counting them,
 * lets malloc run at its own speed. Allocation metrics are missing from then on. */
TL_SHARED void tl_heap_bypass(void);

/* The hooks' `preload_path`, or NULL. */
TL_SHARED const char *tl_heap_cure(void);

#endif
