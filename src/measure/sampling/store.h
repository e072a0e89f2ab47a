/* All the time that has been sampled, by stack, activity, thread and bucket of time.
 *
 * Its size is bounded, however long a recording lasts, and no time is ever dropped. As it fills,
 * buckets grow longer, the ended threads that did least come to share a row, and the rarest stacks
 * lose the frames between their innermost function and a caller that matters. */
#ifndef TL_MEASURE_SAMPLING_STORE_H
#define TL_MEASURE_SAMPLING_STORE_H

#include "core/base/index.h"
#include "measure/sampling/proc.h"
#include "measure/sampling/walk.h"

enum {
    TL_FIRST_BUCKET_NS = 100000000,
    TL_MOST_BUCKETS = 128,
    TL_MOST_ROWS = 4096,
    TL_MOST_NODES = 1 << 17,
    TL_MOST_CELLS = 1 << 18,
    TL_MOST_FRAMES = 1 << 20, /* of all the stacks, written out */
    TL_SHARED_ROW = 0,
    TL_FIRST_THREAD_ROW,
};

/* Frames that stand for no code. They are the addresses of TL_IMAGE_MARKERS. */
typedef enum tl_marker {
    TL_MARK_TRUNCATED = 1,
    TL_MARK_RECURSIVE,
    TL_MARK_GAP,
    TL_MARK_KERNEL,
    TL_MARK_NOT_SAMPLED,
} tl_marker;

/* The scheduler's account of CPU time, and the time between switches, differ a little. So what the
 * samples leave of each is kept apart, and either profile adds up to its own total. */
enum {
    TL_RUNNING,
    TL_REST_OF_CPU_TIME,
    TL_REST_OF_RUNNING,
    TL_RUNNABLE,
    TL_BLOCKED, /* plus a number from blocking.h, or 0 if the call is unknown */
};

/* A stack is a node of a tree, and is numbered from 1, after its caller. */
typedef uint32_t tl_stack_id;

typedef struct tl_stack_node {
    tl_code_place place;
    tl_stack_id caller; /* or 0 */
    uint16_t depth;
    bool is_charged;
} tl_stack_node;

typedef struct tl_activity {
    tl_stack_id stack;
    unsigned kind;
} tl_activity;

typedef struct tl_store_cell {
    tl_activity activity;
    uint16_t row, bucket;
    uint64_t time, samples;
} tl_store_cell;

typedef struct tl_thread_row {
    char name[TL_THREAD_NAME_SIZE], process[TL_THREAD_NAME_SIZE];
    pid_t tid, pid;
    enum { TL_ROW_FREE, TL_ROW_ALIVE, TL_ROW_ENDED } state;
    uint64_t cpu_time;
} tl_thread_row;

/* Start from {0}, and do not move it. Times count from the start of the recording. */
typedef struct tl_store {
    tl_arena node_arena, cell_arena;
    tl_index places, node_index, cell_index;
    TL_LIST(tl_stack_node) nodes;
    TL_LIST(tl_store_cell) cells;
    size_t frames;
    unsigned doublings, last_bucket;
    uint64_t least_kept; /* the time below which the latest pruning cut a stack */
    tl_thread_row rows[TL_MOST_ROWS];
    size_t next_row, ended_rows;
    uint64_t sharers; /* threads in the shared row */
    bool failed;      /* memory ran out */
} tl_store;

void tl_store_free(tl_store *store);

tl_stack_id tl_store_add_stack(tl_store *store, const tl_walked_stack *stack);
tl_stack_id tl_store_add_marker(tl_store *store, tl_marker marker);

/* A row for a new thread, which is the shared one if there is no other. */
unsigned tl_store_add_row(tl_store *store);
void tl_store_end_row(tl_store *store, unsigned row);

typedef struct tl_time_range {
    uint64_t from, to;
} tl_time_range;

/* Spreads `time` evenly over a range, which may be an instant. */
void tl_store_charge(tl_store *store, unsigned row, tl_activity activity, tl_time_range range,
                     uint64_t time, uint64_t samples);

/* Of all the threads. */
uint64_t tl_store_cpu_time(const tl_store *store);

static inline uint64_t tl_store_bucket_ns(const tl_store *store)
{
    return (uint64_t)TL_FIRST_BUCKET_NS << store->doublings;
}

typedef TL_LIST(tl_stack_id *) tl_kept_stacks;

/* Once there are too many stacks, prune them. That numbers them afresh, so it is given the address
 * of every number that the caller keeps. */
bool tl_store_needs_pruning(const tl_store *store);
void tl_store_prune(tl_store *store, tl_stack_id *const *kept, size_t kept_count);

#endif
