#include "runtime/heap/trace.h"

#include "core/base/monotonic.h"
#include "core/run/stacks.h"
#include "runtime/heap/costs.h"
#include "runtime/heap/link.h"
#include "runtime/heap/ranges.h"
#include "runtime/process/lifetime.h"
#include <sys/syscall.h>
#include <unistd.h>

extern const char __start_tl_hooks[] __attribute__((visibility("hidden")));
extern const char __stop_tl_hooks[] __attribute__((visibility("hidden")));

tl_tracer tl_trace;
static _Alignas(64) atomic_bool locked;
static TL_THREAD_LOCAL bool holding;
static TL_THREAD_LOCAL tl_readable readable;

/* A program that allocates at every level of a deep recursion would take quadratic time to trace.
 * So each sample earns its thread some steps of walking, and once the thread has overspent by the
 * limit, its stacks are cut short at what it earns. */
enum { STEPS_PER_SAMPLE = 1024, MOST_STEPS_OWED = 1 << 24 };
static TL_THREAD_LOCAL unsigned steps_owed;

/* Sleeping lets a holder of lower priority run. The system call is no cancellation point. */
TL_NOINLINE static void wait_for_lock(void)
{
    TL_KEEP_ERRNO;
    for (unsigned tries = 0; locked || atomic_exchange(&locked, true); tries++)
        if (tries > 500)
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 20000}, NULL);
}

bool tl_trace_lock(void)
{
    if (holding)
        return false;
    holding = true;
    if (atomic_exchange_explicit(&locked, true, memory_order_acquire))
        wait_for_lock();
    return true;
}

void tl_trace_unlock(void)
{
    atomic_store_explicit(&locked, false, memory_order_release);
    TL_BARRIER();
    holding = false;
}

void tl_trace_give_up(const char *why)
{
    if (tl_trace.journal)
        tl_journal_give_up(tl_trace.journal, why);
    tl_trace.on = false;
    tl_heap_choose_path();
}

/* A server that forks for each connection would take a thousand stacks for each. Once there have
 * been many children, their samples together are enough. */
enum { FEW_FORKS = 32, FIRST_TAKEN_OF_MANY = 8 };

static bool use_journal(tl_journal *journal)
{
    tl_trace.journal = journal;
    if (!journal || !tl_blocks_start(journal->head->rate == 1)) {
        tl_trace_give_up("there was no memory for tracing; raise ulimit -v");
        return false;
    }
    tl_trace.certain = tl_odds_certain(journal->head->rate);
    tl_trace.first_left = journal->fork_number > FEW_FORKS ? FIRST_TAKEN_OF_MANY : TL_FIRST_TAKEN;
    tl_trace.generation++;
    tl_trace.on = true; /* publishes the above to tl_tracing */
    tl_heap_choose_path();
    return true;
}

bool tl_trace_start(const char *folder, uint64_t one_in)
{
    return use_journal(tl_journal_open(folder, TL_JOURNAL_HEAP, one_in));
}

/* A child starts afresh, so it does not matter what other threads were doing at the fork, and no
 * lock need be held across it. */
bool tl_trace_start_in_child(void)
{
    if (!tl_trace.journal)
        return false;
    tl_trace.on = false;
    locked = false;
    TL_SET_MINE(tl_heap_current_entry, NULL);
    for (tl_heap_thread *record = tl_heap_threads; record; record = record->next)
        record->entry = NULL;
    tl_ranges_clear();
    tl_footprint footprint = tl_trace_footprint_for_child(tl_trace.journal->head);
    tl_journal *journal = tl_journal_fork(tl_trace.journal);
    if (journal)
        journal->head->footprint = footprint;
    return use_journal(journal);
}

uint64_t tl_trace_seed(const void *salt)
{
    return tl_mix(tl_mix(tl_monotonic_ns(), tl_trace.journal->head->pid), (uintptr_t)salt) | 1;
}

static void plan_next_sample(tl_thread_entry *thread)
{
    thread->takes_next = tl_trace.first_left > 0 && tl_trace.first_left-- > 0;
    thread->countdown =
        thread->takes_next ? 0 : tl_odds_gap(tl_trace.journal->head->rate, &thread->random);
}

tl_thread_entry *tl_trace_attach(tl_heap_thread *record)
{
    if (!record->tid) /* not a thread's own record, so not the program's call */
        return NULL;
    tl_journal *journal = tl_trace.journal;
    tl_thread_entry *thread = tl_journal_add(journal, sizeof *thread);
    if (!thread) {
        tl_journal_give_up(journal, "there was no room to count a thread's allocations; free some "
                                    "space in TMPDIR, or raise ulimit -f and -v");
        return NULL;
    }
    thread->random = tl_trace_seed(thread);
    plan_next_sample(thread);
    thread->entry.kind = TL_ENTRY_THREAD;
    return record->entry = thread;
}

/* Counts this thread's allocations, from a start that no other thread's count comes near. */
static uint64_t allocation_clock(void)
{
    const tl_heap_thread *record = tl_heap_record();
    return record->allocs + tl_mix(0, (uintptr_t)record);
}

static double weight_of(const tl_sampled_block *block)
{
    return block->was_certain ? 1 : tl_odds_weight(tl_trace.journal->head->rate, block->size);
}

void tl_trace_count_death(const tl_sampled_block *block)
{
    tl_journal *journal = tl_trace.journal;
    if (block->stack)
        tl_costs_died(journal->head, tl_journal_at(journal, block->stack), block->size,
                      weight_of(block), allocation_clock() - block->birth <= TL_SHORT_LIFE);
}

TL_INLINE void follow(tl_stack_entry *stack, const void *address, size_t size,
                      const tl_owner *owner)
{
    tl_journal *journal = tl_trace.journal;
    tl_sampled_block block = {(uintptr_t)address,
                              size & INT64_MAX,
                              owner->is_certain,
                              allocation_clock(),
                              tl_journal_offset(journal, stack),
                              owner->id};
    double weight = weight_of(&block);
    if (tl_block_may_be_sampled(address)) { /* an earlier block here may have been freed unseen */
        tl_sampled_block stale = tl_blocks_take(block.address, owner->id, owner->blocks);
        tl_trace_count_death(&stale);
        journal->head->footprint.unseen_frees += stale.stack && !owner->id;
    }
    tl_costs_count(stack, size, weight);
    if (tl_blocks_put(&block, owner->blocks))
        tl_costs_born(journal->head, stack, size, weight);
    else
        journal->head->lost++;
}

/* The working space is kept with the thread's record. It is taken out while in use, so that a
 * signal handler that allocates meanwhile maps another. This is inline because each frame of
 * ours is one more to walk. */
TL_INLINE tl_stack_entry *capture_here(uint32_t pool)
{
    tl_journal *journal = tl_trace.journal;
    tl_heap_thread *record = tl_heap_record();
    record = TL_LIKELY(record->tid) ? record : tl_heap_own_record();
    tl_walk *walk = record ? record->walk : NULL;
    if (walk)
        record->walk = NULL;
    TL_BARRIER();
    if (!record || (!walk && !(walk = tl_map(sizeof *walk)))) {
        journal->head->lost++;
        return NULL;
    }
    unsigned earned = (unsigned)TL_MIN(STEPS_PER_SAMPLE * journal->head->rate, TL_LONGEST_WALK);
    unsigned allowed = steps_owed < MOST_STEPS_OWED ? TL_LONGEST_WALK : earned;
    const char *span = tl_process_current_span();
    tl_capture capture = {.registers = tl_registers_here(),
                          .readable = &readable,
                          .walk = walk,
                          .own_start = (uintptr_t)__start_tl_hooks,
                          .own_end = (uintptr_t)__stop_tl_hooks,
                          .span = span ? tl_journal_name(journal, span) : 0,
                          .pool = pool,
                          .steps_left = allowed};
    tl_stack_entry *stack = tl_journal_capture(journal, &capture);
    unsigned owed = steps_owed + allowed - capture.steps_left;
    steps_owed = owed > earned ? owed - earned : 0;
    if (record->walk)
        tl_unmap(walk, sizeof *walk);
    else
        record->walk = walk;
    return stack;
}

TL_HOOK_CODE TL_NOINLINE tl_stack_entry *tl_trace_capture(uint32_t pool)
{
    return capture_here(pool);
}

TL_INLINE void take_stack(const void *block, size_t size, const tl_owner *owner)
{
    int weight = tl_trace.weighed ? tl_trace.weight : 1;
    tl_stack_entry *stack = weight ? capture_here(owner->name) : NULL;
    if (!stack || !tl_trace_lock())
        return;
    if (tl_trace.weighed)
        tl_costs_count(stack, size, weight);
    else
        follow(stack, block, size, owner);
    tl_trace_unlock();
}

TL_HOOK_CODE TL_NOINLINE void tl_trace_take_stack(const void *block, size_t size,
                                                  const tl_owner *owner)
{
    take_stack(block, size, owner);
}

TL_HOOK_CODE void tl_trace_sample(tl_thread_entry *thread, const void *block, size_t size)
{
    tl_owner heap = {.is_certain = thread->takes_next};
    plan_next_sample(thread);
    take_stack(block, size, &heap);
}

void tl_trace_forget(const void *block)
{
    if (!tl_trace_lock())
        return;
    tl_sampled_block found = tl_blocks_take((uintptr_t)block, 0, NULL);
    tl_trace_count_death(&found);
    tl_trace_unlock();
}

tl_sampled_block tl_trace_lift(const void *block)
{
    if (!tl_trace_lock())
        return (tl_sampled_block){0};
    tl_sampled_block found = tl_blocks_take((uintptr_t)block, 0, NULL);
    tl_trace_unlock();
    return found;
}

void tl_trace_drop(const tl_sampled_block *lifted, bool freed)
{
    if (!tl_trace_lock())
        return;
    if (freed || !tl_blocks_put(lifted, NULL))
        tl_trace_count_death(lifted);
    tl_trace_unlock();
}
