/* How locks are kept in a process's journal: an entry for each lock, and one for each thread's
 * figures on it. Threads never write to the same figures, so counting needs no atomic add. */
#ifndef TL_RUNTIME_FLOW_LOCK_ENTRIES_H
#define TL_RUNTIME_FLOW_LOCK_ENTRIES_H

#include "core/stats/histogram.h"
#include "runtime/journal/layout.h"

enum {
    /* Beyond this many entries, static locks share one with the others in their page that the same
     * call site takes. That keeps an array of locks from filling the journal. */
    TL_MOST_STATIC_LOCKS = 1024,
    TL_MOST_LOCKS = 12288, /* beyond this many, all further locks share one */
};

#define TL_OTHER_LOCKS "(other names)"
#define TL_OTHER_LOCKS_WARNING                                                                  \
    "there are more than 1,024 static locks or 12,288 places that take locks, so the rest are " \
    "pooled under '" TL_OTHER_LOCKS "'"

/* A global or static lock, or all the other locks that one call site takes. */
typedef struct tl_lock_entry {
    tl_entry entry;
    /* These let the process find the entry again. They are addresses, so they must be checked
     * whenever a library has been unloaded. */
    uint64_t key;
    _Atomic uint64_t checked_at;
    /* The rest says what it is, in frames and offsets of names. All are 0 for TL_OTHER_LOCKS. */
    _Atomic uint64_t lowest, highest; /* a static lock's address, or the range of several */
    uint64_t caller;                  /* under the hooks, the call that first took it */
    uint32_t text, place;             /* in an annotation: its argument, and its file and line */
    uint32_t is_mutex;
    _Atomic uint32_t name;      /* 0 until the process itself has had to name it */
    _Atomic uint32_t span_name; /* the same name, by its number among the spans' names */
} tl_lock_entry;

/* One octave of a histogram. */
typedef struct tl_buckets_entry {
    tl_entry entry;
    _Atomic uint64_t counts[TL_OCTAVE_BUCKETS];
} tl_buckets_entry;

/* Lengths of time, in nanoseconds. `min` is above `max` while there are none. */
typedef struct tl_lock_times {
    _Atomic int64_t sum, min, max;
    _Atomic double squares;
    _Atomic uint32_t octaves[TL_OCTAVES]; /* offsets, or 0 */
} tl_lock_times;

typedef struct tl_lock_figures {
    tl_entry entry;
    uint32_t lock, thread;
    _Atomic uint64_t generation; /* if it is not the process's, these are from before a reset */
    _Atomic uint64_t acquired, contended, for_reading, failed;
    _Atomic uint64_t waiting_since; /* monotonic; 0 unless the thread is waiting now */
    tl_lock_times hold, wait;
} tl_lock_figures;

#endif
