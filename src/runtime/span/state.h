/* What a thread keeps while it records spans.
 *
 * Each thread has a tree with a node for each path of names, and a stack of its open spans, which
 * are called frames. A node has a column of statistics for each metric.
 *
 * A span takes the quick path (enter.h) if it is in a place that it has been before and only time
 * is measured, and otherwise the general path (stack.h).
 *
 * Only the thread writes its own state, so an update is a plain load and store. The fields that a
 * snapshot reads from another thread are atomic. */
#ifndef TL_RUNTIME_SPAN_STATE_H
#define TL_RUNTIME_SPAN_STATE_H

#include "core/base/local.h"
#include "core/base/memory.h"
#include "core/run/profile.h"
#include "runtime/meter/clock.h"
#include "runtime/meter/meter.h"
#include "runtime/process/usage.h"
#include <stdatomic.h>

#define TL_GET(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define TL_SET(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)
#define TL_ADD(field, value) TL_SET(field, TL_GET(field) + (value))
#define TL_SUBTRACT(field, value) TL_SET(field, TL_GET(field) - (value))
#define TL_ACQUIRE(field) atomic_load_explicit(&(field), memory_order_acquire)
#define TL_RELEASE(field, value) atomic_store_explicit(&(field), value, memory_order_release)

/* The only writer may read plainly, which lets the compiler fold the load into an instruction. */
#define TL_OWN(field) (*(const __typeof__((void)0, (field)) *)&(field))

/* TL_ADD and TL_RELEASE for a 64-bit integer, in one instruction each. Compilers will not use an
 * unlocked add on an atomic, nor fold an index into its address. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang_analyzer__)
#define TL_BUMP(field, value) __asm__("addq %1, %0" : "+m"(field) : "er"((uint64_t)(value)) : "cc")
#define TL_PUT(field, value) \
    __asm__ volatile("movq %1, %0" : "=m"(field) : "er"((uint64_t)(value)) : "memory")
#else
#define TL_BUMP(field, value) TL_ADD(field, value)
#define TL_PUT(field, value) TL_RELEASE(field, value)
#endif

enum {
    TL_MOST_DEPTH = 1024,
    TL_MOST_PATHS = 65536,       /* in each thread */
    TL_RING = TL_KEPT_CALLS + 1, /* the latest calls, and the one in progress */
    TL_NOTE_WORDS = 6,
    /* A span may cost less than a timer's tick, so clocks and costs are kept in sixteenths. Times
     * in that unit are called fine nanoseconds. */
    TL_FINE = 16,
    TL_MOST_COLUMNS = TALLY_MAX_METRICS + 1,
    TL_NO_VALUE = -1,
    TL_CACHE_LINE = 64,
    TL_SMALLEST_PAGE = 4096,
    TL_SCALE_ZEROS = 12, /* the low bits of a scale that are always 0 */
};

/* One metric of one node. A sampled call counts as many times as its weight. */
typedef struct tl_stat {
    _Atomic int64_t sum, self, min, max;
    _Atomic double squares; /* without the first octave: see durations.h */
    _Atomic int64_t latest[TL_RING];
    _Atomic uint64_t *_Atomic octaves[TL_OCTAVES];
    _Atomic int64_t unfinished; /* what calls that were never ended add to the total */
    _Atomic uint64_t lost;      /* calls that gave no figure */
    _Atomic double uncounted;   /* the shares of calls that the meter had to estimate */
    const char *_Atomic why;
} tl_stat;

/* A slot of a node's hash table of children. Name 0 marks a free one. */
typedef struct tl_child_entry {
    uint32_t name;
    /* This is name + 1 for a child, and 0 for a recursive call, whose `node` is an ancestor. So one
     * comparison tells the quick path that this is the right slot, and that it holds a child. */
    uint32_t direct;
    struct tl_node *node;
} tl_child_entry;

/* The text that tally_span_note attached to the call with this number. */
typedef struct tl_note {
    _Atomic uint64_t call, words[TL_NOTE_WORDS];
} tl_note;

typedef struct tl_node_waits tl_node_waits;

/* One path of names. Its outermost calls are numbered, and call n uses slot n % TL_RING. */
typedef struct tl_node {
    uint32_t name, index, child_count;
    uint32_t block, rest; /* under sampling: the size of this block, and its calls after the pick */
    uint64_t offered;     /* under sampling: the calls in all its blocks so far */
    _Atomic uint64_t recursive, unfinished, measured;
    struct tl_node *_Atomic next, *_Atomic first_child, *sibling;
    tl_note *_Atomic notes;
    tl_node_waits *_Atomic waits;
    _Atomic int64_t suspended; /* calls that left this thread in a task, less those that came */
    _Atomic bool has_slices;   /* its figures include parts of such calls */
    _Atomic uint64_t version;  /* of `slowest`; odd while that changes */
    _Atomic uint64_t *slowest;

    /* The quick path uses the rest, and the start of `stats`, so these share few cache lines. */
    tl_child_entry *children; /* a hash table of mask + 1 slots */
    uint32_t mask;
    uint32_t countdown; /* under sampling: calls until the next measured one; else 0 */
    _Atomic uint64_t calls;
    _Atomic uint64_t closed; /* the number of the next call to end */
    struct tl_node *parent;
    int64_t slow_above; /* a call must take longer than this to be among the slowest */
    /* A call's time that is not yet in the histogram or the squares, or TL_NO_VALUE. Reading the
     * timer waits for all work that depends on the last reading, but overlaps any other. So the
     * quick path leaves these slow steps to the next call, where they cost nothing. */
    _Atomic int64_t pending;
    _Atomic uint64_t ended[TL_RING]; /* when each of the latest calls ended */
    /* The numbers of the parent's latest calls, and the time that this node took in each. */
    _Atomic uint64_t parent_call[TL_RING];
    _Atomic int64_t time_in_parent[TL_RING];
    tl_stat stats[]; /* one for each column; time is the first */
} tl_node;

/* How a span was begun, and which path served it. Each pair has its own cost. */
typedef enum tl_form { TL_SCOPED, TL_NAMED, TL_FUNCTION, TL_FORMS } tl_form;
typedef enum tl_route {
    TL_TIMED,   /* the quick path, which read the timer */
    TL_SKIPPED, /* sampling passed over the call, so it was only counted */
    TL_GENERAL, /* the general path */
    TL_ROUTES
} tl_route;

typedef struct tl_overhead {
    int64_t inner; /* what an empty span would show */
    int64_t outer; /* what it would add to its parent */
} tl_overhead;

/* An open span. */
typedef struct tl_open_span {
    tl_node *_Atomic node;
    tl_node *cursor;  /* where its children go: `node`, unless the call is recursive */
    uintptr_t marker; /* a scope's address, a function's, or a token */
    /* Where the function of the nearest scoped span keeps its return address, and that address. If
     * the two differ, a longjmp has left the function. */
    const uintptr_t *anchor;
    uintptr_t resume;
    uintptr_t stack;     /* an instrumented function's stack pointer; else UINTPTR_MAX */
    uintptr_t hook_site; /* of an instrumented function: where it called the entry hook */
    _Atomic uint64_t start;
    _Atomic int64_t children;
    /* The call's weight, which is how many calls it stands for, and TL_QUICK_FRAME if the quick
     * path began it. A call of weight 0 is only counted. The children of a call of weight 1 are
     * sampled one by one, and those of any other call take its weight. */
    _Atomic uint32_t mode;
    union {
        uint64_t began; /* by the clock itself; only the general path sets it */
        uint64_t task;  /* of a floor: the number of the task that runs above it */
    };
} tl_open_span;

enum { TL_QUICK_FRAME = 1 << 30 };

TL_INLINE uint32_t tl_weight(const tl_open_span *frame)
{
    return TL_GET(frame->mode) & ~(uint32_t)TL_QUICK_FRAME;
}

/* One of the meter's metrics in an open span. */
typedef struct tl_open_column {
    int64_t hidden;         /* our own cost so far, when the span began */
    int64_t children;       /* the sum over its children that have ended */
    int64_t own_high, high; /* of a peak: outside its children, and anywhere */
} tl_open_column;

/* Two values of `quick` that tl_span_status never has. */
enum { TL_NOT_QUICK = 0, TL_BUSY = 1 };

typedef struct tl_span_thread {
    /* The quick path runs only while this equals tl_span_status, so a stop or a reset turns it off
     * on every thread at once. It is TL_NOT_QUICK if the thread's metrics need the general path. It
     * is TL_BUSY while we are at work, which shuts out spans in signal handlers and callbacks. */
    _Atomic uint64_t quick;
    tl_open_span *_Atomic top; /* whole before it is published, so a signal handler may read it */
    tl_open_span *reached;     /* the deepest frame whose memory is known to be resident */
    uintptr_t stack_low;       /* the lowest address of its machine stack */
    uint64_t scale;            /* from ticks to fine nanoseconds, times 2^32 */
    uint64_t short_scale;      /* the same, without its TL_SCALE_ZEROS */
    _Atomic uint64_t hidden;   /* our own time so far, which the thread's clock leaves out */
    uint64_t skipped;          /* calls that sampling passed over */
    uint64_t token;            /* the latest that tally_span_begin gave out */
    /* Half a nanosecond has been taken off each `inner`, so that times round to the nearest. */
    tl_overhead costs[TL_FORMS][TL_ROUTES];
    struct tl_flow_thread *flow; /* made by its first probe, in `arena` */

    uint64_t idle; /* what `quick` goes back to after TL_BUSY */
    uint64_t generation;
    const struct tl_setup *setup;
    const struct tl_calibration *calibration;
    const tl_clock *clock;
    tl_open_span *base; /* not a span: it holds the root */
    tl_node *root, *last;
    unsigned columns, paths;
    uint32_t period;
    uint64_t random;
    uint64_t excess;            /* instrumented functions open beyond the greatest depth */
    bool calibrating;           /* this is the scratch state on which a span's cost is measured */
    bool times_samples_quickly; /* calls are sampled, and the timer is all that they read */
    bool paused;                /* a benchmark is between the steps that it measures */

    struct tl_span_call *scratch_call; /* room for one, which is too large for the host's stack */

    /* For metrics other than time. */
    tally_meter *meter;           /* NULL if there are none */
    tl_raw *begins;               /* a reading for each frame */
    tl_raw *now;                  /* the latest reading */
    tl_raw *own_begin;            /* the reading before our own work */
    tl_raw *sum;                  /* the difference between two readings */
    tl_open_column *open_columns; /* one for each frame and column */
    tally_value *values;          /* the figures that `sum` comes to */
    struct tl_reading *readings;  /* one for each column, of the span that is ending */
    int64_t *meter_hidden;        /* for each column, what `hidden` is for time */
    unsigned own_depth;           /* how many calls of tl_own_work_begin are open */
    uint64_t own_start;

    int id;
    tl_followed_thread usage;
    struct tl_span_thread *next, **link;
    tl_arena arena;
} tl_span_thread;

TL_LOCAL_DECLARE(tl_span_thread *, tl_this_thread);

/* The low bit is set while spans are recorded. Above it is the generation, which starts at 1 and
 * rises with each reset. */
extern _Atomic uint64_t tl_span_status __attribute__((visibility("hidden")));
enum { TL_RECORDING = 1, TL_ONE_GENERATION = 2 };

TL_INLINE bool tl_spans_are_on(void)
{
    return TL_GET(tl_span_status) & TL_RECORDING;
}

TL_INLINE uint64_t tl_fine_time(uint64_t ticks, uint64_t scale)
{
#ifdef __SIZEOF_INT128__
    return (uint64_t)((unsigned __int128)ticks * scale >> 32);
#else
    return ticks * (scale >> 32); /* these machines count in nanoseconds */
#endif
}

/* The present by the processor's timer. x86-64 gives the ticks in two halves, and scaling each by
 * itself comes to exactly tl_fine_time in half the operations. */
TL_INLINE uint64_t tl_timer_time(const tl_span_thread *thread)
{
#if defined(__x86_64__) && !TL_ON_DARWIN
    uint64_t low = 0, high = 0;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return high * thread->scale + (low * thread->short_scale >> (32 - TL_SCALE_ZEROS));
#else
    return tl_fine_time(tl_timer_ticks(), thread->scale);
#endif
}

/* From one moment in fine nanoseconds to another, in nanoseconds; 0 if it was earlier. */
static inline double tl_ns_after(uint64_t start, uint64_t moment)
{
    int64_t ns = (int64_t)(moment - start) / TL_FINE;
    return (double)TL_MAX(ns, 0);
}

static inline uint64_t tl_thread_time(const tl_span_thread *thread)
{
    return tl_fine_time(tl_clock_ticks(thread->clock), thread->scale);
}

/* Takes a table's page faults now, so that later look-ups cause none in the user's spans. */
static inline void tl_touch(const volatile _Atomic uint32_t *table, size_t size)
{
    for (size_t at = 0; at < size / sizeof *table; at += TL_SMALLEST_PAGE / sizeof *table)
        (void)TL_GET(table[at]);
}

/* Limits and misuses that the report warns of, until the next reset. */
typedef enum tl_trouble {
    TL_TOO_MANY_NAMES,
    TL_TOO_DEEP,
    TL_TOO_MANY_PATHS,
    TL_STRAY_END,
    TL_OUT_OF_MEMORY,
    TL_UNWOUND_FUNCTION,
    TL_TOO_MANY_TOPICS,
    TL_TOO_MANY_TASKS,
    TL_STRAY_TASK,
    TL_TROUBLES
} tl_trouble;

extern _Atomic bool tl_span_troubles[TL_TROUBLES];

#endif
