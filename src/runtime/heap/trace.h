/* Tracing: exact totals, and the stacks of a sample of allocations, written to a journal. */
#ifndef TL_RUNTIME_HEAP_TRACE_H
#define TL_RUNTIME_HEAP_TRACE_H

#include "runtime/heap/blocks.h"
#include "runtime/heap/odds.h"
#include "runtime/heap/records.h"
#include "runtime/stacks/capture.h"

/* Marks a function that lies between the program's call and the taking of its stack. Such frames
 * are dropped by address, which works in a stripped, static program too. */
#define TL_HOOK_CODE __attribute__((section("tl_hooks")))

typedef struct tl_tracer {
    atomic_bool on;
    size_t certain;        /* tl_odds_certain */
    atomic_int first_left; /* of TL_FIRST_TAKEN */
    tl_journal *journal;
    uint32_t generation; /* rises with each journal, as in a forked child */
    bool weighed;        /* for a benchmark: lives are not followed, and `weight` applies */
    atomic_int weight;
} tl_tracer;

extern tl_tracer tl_trace __attribute__((visibility("hidden")));

/* Starts a new journal, in `folder` or with NULL in memory. False if there is no room; tracing is
 * then off. */
bool tl_trace_start(const char *folder, uint64_t one_in);

/* The same in a forked child, which drops its parent's journal and blocks. */
bool tl_trace_start_in_child(void);

/* Stops for good, and marks the journal's figures as missing. */
void tl_trace_give_up(const char *why);

/* Says how the program has gone round the hooks, in words that can follow "because". */
void tl_trace_note_detour(const char *format, ...) TL_PRINTF(1, 2);

/* Brings the footprint up to date with what is loaded. It takes the loader's lock. */
void tl_trace_measure_code(void);

/* What a forked child's footprint starts from. */
tl_footprint tl_trace_footprint_for_child(const tl_journal_head *parent);

/* The one lock, over the live blocks and the sites' costs. It is never held across a stack walk or
 * a call of the allocator. False if this thread has it already, as from a signal handler. */
bool tl_trace_lock(void);
void tl_trace_unlock(void);

/* The pool that a block belongs to. All zeros is malloc. */
typedef struct tl_owner {
    uint32_t id, name, *blocks;
    bool is_certain; /* this block is one of its first */
} tl_owner;

/* The entry for the calling thread's stack, less our hooks; NULL if there is no room. */
tl_stack_entry *tl_trace_capture(uint32_t pool);

/* Takes the stack of a block that was chosen, and follows the block until it is freed. */
void tl_trace_take_stack(const void *block, size_t size, const tl_owner *owner);

/* Counts the end of a block that tl_blocks_take has returned. The lock must still be held. */
void tl_trace_count_death(const tl_sampled_block *block);

/* A first state for tl_odds_gap, which differs with the process, the time and `salt`. */
uint64_t tl_trace_seed(const void *salt);

/* The slow halves of what follows. */
tl_thread_entry *tl_trace_attach(tl_heap_thread *record);
void tl_trace_sample(tl_thread_entry *thread, const void *block, size_t size);
void tl_trace_forget(const void *block);

/* For realloc, which may fail: a block is lifted out first, then dropped or put back. */
tl_sampled_block tl_trace_lift(const void *block);
void tl_trace_drop(const tl_sampled_block *lifted, bool freed);

TL_INLINE bool tl_tracing(void)
{
    return atomic_load_explicit(&tl_trace.on, memory_order_acquire); /* see use_journal */
}

/* Counts an allocation, and returns whether tl_trace_sample should see it. Unless every block is
 * sampled, when the countdown is always 0, a small one is never certain. */
TL_INLINE bool tl_trace_count(tl_thread_entry *thread, size_t size)
{
    if (TL_LIKELY(size < TL_SMALL_SIZES)) {
        tl_heap_add(&thread->small[size], 1);
    } else {
        tl_heap_add(&thread->large[tl_size_class(size)], 1);
        tl_heap_add(&thread->large_bytes, size);
        if (size >= tl_trace.certain)
            return true;
    }
    return TL_UNLIKELY((thread->countdown -= (int64_t)size + TL_CALL_LENGTH) < 0);
}

/* NULL for a call that is not the program's. */
TL_INLINE tl_thread_entry *tl_trace_entry(tl_heap_thread *record)
{
    tl_thread_entry *entry = TL_LIKELY(record->entry) ? record->entry : tl_trace_attach(record);
    TL_SET_MINE(tl_heap_current_entry, entry);
    return entry;
}

/* Call it before the allocation is counted in `record`. */
TL_INLINE void tl_trace_allocated(tl_heap_thread *record, const void *block, size_t size)
{
    tl_thread_entry *thread = tl_trace_entry(record);
    if (thread && tl_trace_count(thread, size))
        tl_trace_sample(thread, block, size);
}

/* Call it before the allocator can reuse the address. A second call does nothing. */
TL_INLINE void tl_trace_releasing(const void *block)
{
    if (TL_UNLIKELY(tl_block_may_be_sampled(block)))
        tl_trace_forget(block);
}

TL_INLINE void tl_trace_freed(tl_heap_thread *record)
{
    tl_thread_entry *thread = tl_trace_entry(record);
    if (thread)
        tl_heap_add(&thread->frees, 1);
}

#endif
