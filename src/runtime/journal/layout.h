/* A journal is what one process has found so far: a head, then entries that refer to each other by
 * offset. Under `tally record` it is a mapped file, complete at every moment, so it outlasts a
 * crash, _exit, exec and SIGKILL with no handler for any of them. */
#ifndef TL_RUNTIME_JOURNAL_LAYOUT_H
#define TL_RUNTIME_JOURNAL_LAYOUT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define TL_JOURNAL_MAGIC UINT64_C(0x326a796c6c6174) /* the last character is the version */

enum {
    TL_USUAL_ONE_IN = 211,
    TL_FIRST_TAKEN = 1000, /* so many allocations are all sampled, to make small programs exact */
    TL_DEEPEST_STACK = 256,
    TL_SIZE_CLASSES = 64,
    TL_SMALL_SIZES = 1024,
    TL_TIMELINE_SLOTS = 256,
    TL_MOST_PLACES = 1 << 14, /* for the journals of forked children, in one file */
    TL_ENTRY_ALIGNMENT = 64,  /* a cache line, since different threads write neighbours */
};

typedef enum tl_journal_kind {
    TL_JOURNAL_HEAP = 1,
    TL_JOURNAL_CPU,
    TL_JOURNAL_PROCESS, /* its locks, its spans and the programs that it started */
} tl_journal_kind;

/* Bytes that are live, as estimated from the samples. */
typedef struct tl_journal_level {
    double live, variance, peak, peak_variance;
    uint64_t blocks;
    uint64_t peaks; /* how often the peak has risen */
    uint64_t interval, slot;
    double timeline[TL_TIMELINE_SLOTS];
} tl_journal_level;

/* The sites of anonymous mappings are in a pool of this name. */
#define TL_MAPPING_POOL "mmap"

/* What a traced process knows of its own memory beyond its sites, so that the heap's figures can be
 * checked against resident memory however the process ends. Sizes are in bytes, and each is the
 * most that its kind of memory could have made resident. */
typedef struct tl_footprint {
    double blocks, blocks_peak; /* live blocks, with what the allocator and we keep for each */
    uint64_t files, files_peak; /* files that the program has mapped */
    uint64_t code;              /* the parts of loaded objects that come from their files */
    uint64_t static_data;       /* and their zeroed variables */
    uint64_t inherited;         /* its parent's blocks and files, at the fork */
    uint64_t inherited_mapped;  /* and its parent's anonymous mappings */
    uint64_t unseen_frees;      /* blocks whose address was handed out again with no free seen */
    uint32_t mapping_pool;      /* the offset of the entry that names TL_MAPPING_POOL, or 0 */
    char detour[256];           /* a way round the hooks that the program has taken, or "" */
} tl_footprint;

typedef struct tl_journal_head {
    uint64_t magic, kind, pid, started;
    uint64_t forked; /* it began at a fork, not at the start of a program */
    /* In a file's first journal: the children that asked for a place in the file after it, and
     * those that found none anywhere. */
    _Atomic uint64_t children, lost_children;
    _Atomic uint64_t forks; /* in a first journal: all children, even those that reused a place */
    /* In a file's first journal: a bit for each place that `tally record` has read and emptied
     * since its process ended. A child takes one of these before it asks for a new place. */
    _Atomic uint64_t vacant[TL_MOST_PLACES / 64];
    uint64_t rate; /* allocations, or ns, from one sample to the next */
    _Atomic uint64_t used;
    _Atomic uint64_t lost; /* samples that there was no room for */
    _Atomic uint64_t perf_threads, timer_threads, missed_threads;
    _Atomic uint64_t cramped_threads; /* whose alternate signal stack has no room for a sample */
    char missing[256];
    tl_journal_level level;
    tl_journal_level mapped; /* of anonymous mappings */
    tl_footprint footprint;
} tl_journal_head;

static inline uint64_t tl_place_bit(uint64_t place)
{
    return UINT64_C(1) << place % 64;
}

static inline bool tl_place_is_vacant(const tl_journal_head *first, uint64_t place)
{
    return place < TL_MOST_PLACES && first->vacant[place / 64] & tl_place_bit(place);
}

typedef enum tl_entry_kind {
    TL_ENTRY_UNFINISHED,
    TL_ENTRY_MODULE,
    TL_ENTRY_NAME,
    TL_ENTRY_THREAD,
    TL_ENTRY_STACK,
    /* See entries.h. */
    TL_ENTRY_PROCESS,
    TL_ENTRY_RUN,
    TL_ENTRY_START,
    TL_ENTRY_END,
    TL_ENTRY_SPENT,
    /* See flow/lock_entries.h. */
    TL_ENTRY_LOCK,
    TL_ENTRY_LOCK_FIGURES,
    TL_ENTRY_BUCKETS,
} tl_entry_kind;

typedef struct tl_entry {
    uint32_t size;
    _Atomic uint32_t kind; /* set last */
    uint32_t hash, next;
} tl_entry;

typedef struct tl_module_entry {
    tl_entry entry;
    uint64_t stamp;   /* of the build that was loaded: see core/symbols/copies.h */
    uint32_t name_at; /* where in the path the loader's own name for it starts */
    char path[];
} tl_module_entry;

/* A span's name, or a pool's with its totals. */
typedef struct tl_name_entry {
    tl_entry entry;
    _Atomic uint64_t allocs, bytes;
    char text[];
} tl_name_entry;

/* Exact totals, with one writer. */
typedef struct tl_thread_entry {
    tl_entry entry;
    int64_t countdown;
    uint64_t random;
    uint64_t takes_next; /* whatever its size */
    _Atomic uint64_t frees, large_bytes;
    _Atomic uint64_t large[TL_SIZE_CLASSES]; /* by tl_size_class */
    _Atomic uint64_t small[TL_SMALL_SIZES];  /* by size, so one addition tells count and bytes */
} tl_thread_entry;

/* The least n for which 2^n is at least `size`. */
static inline unsigned tl_size_class(uint64_t size)
{
    return size > 1 ? (unsigned)(64 - __builtin_clzll(size - 1)) % TL_SIZE_CLASSES : 0;
}

typedef struct tl_stack_costs {
    double allocs, bytes, allocs_variance, bytes_variance;
    double live_allocs, live_bytes, short_lived;
    uint64_t live_blocks, min_size, max_size;
    /* What was live at peak number `peaks`. After any later peak, live_bytes is the answer. */
    double peak_bytes;
    uint64_t peaks;
} tl_stack_costs;

/* A frame's low bits are an address in a module's file, and the rest are that module's offset in
 * the journal. */
enum { TL_ADDRESS_BITS = 36 };

typedef struct tl_stack_entry {
    tl_entry entry;
    uint32_t span, pool, depth;
    uint8_t truncated; /* not bool, as the program may scribble any byte here */
    _Atomic uint8_t recursive;
    _Atomic uint64_t samples, time;
    tl_stack_costs costs;
    uint64_t frames[];
} tl_stack_entry;

#endif
