#include "runtime/flow/lock_thread.h"

#include "core/exact/client.h"
#include "runtime/flow/queue.h"
#include "runtime/process/lock.h"
#include "runtime/process/settings.h"
#include "runtime/process/unloading.h"
#include "runtime/span/names.h"
#include "runtime/span/registry.h"

TL_LOCAL_DEFINE(tl_this_lock_thread);

/* Stands in while a thread has no state to mark busy. */
static tl_lock_thread starting = {.quick = TL_BUSY};

/* Every state, by its owner's mark. Nothing is done when a thread ends, so its locks count to its
 * last instruction. A later thread that is given the same stack, and so the same mark, takes its
 * state over. States that a fork left behind are passed by. */
static tl_lock_thread *_Atomic states[64];
static _Atomic uint32_t state_count;

/* The thread's spans, marked busy, if it has any. */
static tl_span_thread *claim_spans(void)
{
    return TL_MINE(tl_this_thread) ? tl_probe_continue() : NULL;
}

static void run_aside_from_spans(void (*function)(void *), void *argument)
{
    tl_span_thread *spans = claim_spans();
    tl_run_aside(spans, function, argument);
    tl_probe_end(spans);
}

static void clear_cache(tl_lock_thread *thread)
{
    for (size_t i = 0; i < TL_COUNT(thread->cache); i++)
        TL_SET(thread->cache[i].lock, NULL);
}

/* Another library may be loaded at the same addresses, and its locks are other locks. */
static void after_dlclose(void)
{
    tl_lock_entries_doubt();
    for (size_t i = 0; i < TL_COUNT(states); i++)
        for (tl_lock_thread *thread = states[i]; thread; thread = thread->next)
            clear_cache(thread);
}

void tl_locks_forget(void)
{
    const tl_handover *handover = tl_handover_find();
    if (handover)
        handover->process->generation++;
}

static tl_lock_thread *add_state(tl_lock_thread *_Atomic *list, const tl_handover *handover)
{
    tl_lock_thread *thread = tl_map(sizeof *thread);
    if (!thread)
        return NULL;
    thread->process = tl_identity_get();
    thread->clock = *tl_clock_get();
    thread->scale = tl_span_scale();
    thread->cost = tl_timer_cost(&thread->clock, thread->scale);
    thread->hold_scale = (int64_t)(thread->scale / TL_FINE >> (32 - TL_HOLD_BITS));
    thread->hold_offset =
        (1 << TL_HOLD_BITS) / 2 - (int64_t)(thread->cost / TL_FINE << TL_HOLD_BITS);
    thread->held[0].lock = thread;
    thread->handover = handover;
    thread->journal = (char *)handover->journal->head;
    thread->number = state_count++;
    thread->owner = TL_THREAD_MARK(tl_this_lock_thread);
    thread->next = *list;
    while (!atomic_compare_exchange_weak(list, &thread->next, thread))
        continue;
    return thread;
}

static void find_state(void *result)
{
    const void *mark = TL_THREAD_MARK(tl_this_lock_thread);
    tl_lock_thread *_Atomic *list = &states[tl_mix(0, (uintptr_t)mark) % TL_COUNT(states)];
    const tl_handover *handover = tl_handover_get();
    tl_lock_thread *thread = *list;
    while (thread && (thread->owner != mark || !tl_is_same_process(&thread->process)))
        thread = thread->next;
    if (!thread && handover && !(thread = add_state(list, handover)))
        handover->journal->head->lost++;
    if (thread)
        thread->generation = UINT64_MAX;
    else
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    static tl_unload_listener listener = {.after_dlclose = after_dlclose};
    tl_listen_for_unloads(&listener);
    tl_flow_register();
    *(tl_lock_thread **)result = thread;
}

TL_NOINLINE static tl_lock_thread *start_thread(void)
{
    tl_lock_thread *thread = NULL;
    TL_SET_MINE(tl_this_lock_thread, &starting);
    run_aside_from_spans(find_state, &thread);
    if (thread)
        tl_set_quick(&thread->quick, TL_BUSY);
    TL_SET_MINE(tl_this_lock_thread, thread);
    return thread;
}

static bool is_in_our_work(const tl_lock_thread *thread)
{
    const tl_span_thread *spans = TL_MINE(tl_this_thread);
    return TL_MINE(tl_own_calls) || (thread && TL_GET(thread->quick) == TL_BUSY) ||
           (spans && TL_GET(spans->quick) == TL_BUSY);
}

tl_lock_thread *tl_lock_thread_claim(bool create)
{
    tl_lock_thread *thread = TL_MINE(tl_this_lock_thread);
    if (is_in_our_work(thread))
        return NULL;
    tl_exact_suspend();
    if (thread && tl_is_same_process(&thread->process))
        tl_set_quick(&thread->quick, TL_BUSY);
    else
        thread = create ? start_thread() : NULL;
    if (!thread) {
        tl_exact_resume();
        return NULL;
    }
    /* Under the translator, only this path keeps our instructions out of the counts. */
    uint64_t status = tl_span_status;
    thread->idle = status & TL_RECORDING && !tl_exact_is_counting() ? status : TL_NOT_QUICK;
    uint64_t generation = thread->handover->process->generation;
    if (TL_UNLIKELY(thread->generation != generation)) {
        thread->generation = generation;
        thread->held_end = thread->held + 1;
        clear_cache(thread);
    }
    return thread;
}

void tl_lock_thread_release(tl_lock_thread *thread)
{
    if (!thread)
        return;
    tl_lock_thread_quick_end(thread);
    tl_exact_resume();
}

static void clear_times(const tl_lock_thread *thread, tl_lock_times *times)
{
    for (unsigned octave = 0; octave < TL_OCTAVES; octave++) {
        uint32_t offset = TL_GET(times->octaves[octave]);
        tl_buckets_entry *buckets = (void *)(thread->journal + offset);
        for (unsigned i = 0; offset && i < TL_OCTAVE_BUCKETS; i++)
            TL_SET(buckets->counts[i], 0);
    }
    times->sum = times->max = 0;
    times->squares = 0;
    times->min = INT64_MAX;
}

static void clear_figures(const tl_lock_thread *thread, tl_lock_figures *figures)
{
    figures->acquired = figures->contended = figures->for_reading = figures->failed = 0;
    clear_times(thread, &figures->hold);
    clear_times(thread, &figures->wait);
    figures->generation = thread->generation;
}

static void *add_entry(tl_lock_thread *thread, size_t size)
{
    tl_journal *journal = thread->handover->journal;
    void *entry = tl_journal_add(journal, size);
    thread->journal = (char *)journal->head;
    if (!entry) {
        journal->head->lost++;
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    }
    return entry;
}

typedef struct figures_search {
    tl_lock_search of;
    tl_lock_thread *thread;
    tl_lock_figures *figures;
} figures_search;

static void find_figures(figures_search *search, bool may_add)
{
    tl_journal *journal = search->of.handover->journal;
    tl_lock_thread *thread = search->thread;
    uint32_t lock = tl_journal_offset(journal, search->of.lock);
    uint32_t hash = (uint32_t)tl_mix(0, (uint64_t)thread->number << 32 | lock);
    tl_lock_figures *figures = NULL;
    do
        figures = tl_journal_find(journal, TL_ENTRY_LOCK_FIGURES, hash, figures);
    while (figures && (figures->lock != lock || figures->thread != thread->number));
    if (!figures && may_add && (figures = add_entry(thread, sizeof *figures))) {
        figures->lock = lock;
        figures->thread = thread->number;
        clear_figures(thread, figures);
        tl_journal_publish(journal, &figures->entry, TL_ENTRY_LOCK_FIGURES, hash);
    }
    search->figures = figures;
}

static void make_figures(void *argument)
{
    figures_search *search = argument;
    if (!search->of.lock)
        tl_lock_entry_make(&search->of);
    if (search->of.lock)
        find_figures(search, true);
    else
        search->of.handover->journal->head->lost++;
}

tl_lock_figures *tl_lock_figures_get(tl_lock_thread *thread, const tl_attempt *attempt)
{
    figures_search search = {
        {thread ? thread->handover : NULL, attempt, false, NULL}, thread, NULL};
    if (!thread || (search.figures = tl_lock_figures_cached(thread, attempt->lock, attempt->site)))
        return search.figures;
    /* An annotation, or a timeline, needs the report that a thread's first probe sets up. */
    if (!attempt->hooked || tl_settings_get()->timeline)
        tl_probe_end(tl_probe_begin());
    tl_lock_entry_find(&search.of);
    if (search.of.lock)
        find_figures(&search, false);
    _Atomic uint64_t *lost = &thread->handover->journal->head->lost;
    if (!search.figures && *lost) /* the journal is full, and each new try would be slow */
        ++*lost;
    else if (!search.figures)
        run_aside_from_spans(make_figures, &search);
    if (!search.figures)
        return NULL;
    if (TL_GET(search.figures->generation) != thread->generation)
        clear_figures(thread, search.figures);
    const void *key = search.of.is_static ? attempt->lock : tl_lock_page(attempt->lock);
    tl_cached_lock *slot = tl_lock_cache_slot(thread, key, attempt->site);
    slot->site = attempt->site;
    slot->figures = search.figures;
    TL_SET(slot->lock, key);
    return search.figures;
}

typedef struct new_octave {
    tl_lock_thread *thread;
    _Atomic uint32_t *offset;
} new_octave;

static void add_octave(void *argument)
{
    const new_octave *octave = argument;
    tl_buckets_entry *buckets = add_entry(octave->thread, sizeof *buckets);
    if (buckets) {
        buckets->entry.kind = TL_ENTRY_BUCKETS;
        *octave->offset = tl_journal_offset(octave->thread->handover->journal, buckets);
    }
}

void tl_lock_times_add(tl_lock_thread *thread, tl_lock_times *times, int64_t time)
{
    _Atomic uint32_t *offset = &times->octaves[tl_bucket_of((uint64_t)time) / TL_OCTAVE_BUCKETS];
    if (!TL_GET(*offset) && tl_is_same_process(&thread->process))
        run_aside_from_spans(add_octave, &(new_octave){thread, offset});
    if (!TL_GET(*offset))
        return;
    TL_SET(times->min, TL_MIN(TL_GET(times->min), time));
    TL_SET(times->max, TL_MAX(TL_GET(times->max), time));
    tl_lock_times_count(thread, times, time);
}

typedef struct lock_wait {
    tl_span_thread *spans;
    tl_journal *journal;
    tl_lock_entry *lock;
    uint64_t since, until;
} lock_wait;

static void charge_wait(void *argument)
{
    const lock_wait *wait = argument;
    if (!wait->lock->span_name)
        wait->lock->span_name = tl_name_add(tl_lock_entry_name(wait->journal, wait->lock));
    tl_probe_waited(wait->spans, TL_LOCK_WAIT, wait->lock->span_name, wait->since, wait->until);
    tl_queues_held_up(wait->spans, TL_RECEIVER_LOCKED, wait->since, wait->until);
}

void tl_lock_charge_wait(tl_lock_thread *thread, const tl_lock_figures *figures, uint64_t since,
                         uint64_t until)
{
    tl_journal *journal = thread->handover->journal;
    lock_wait wait = {claim_spans(), journal, tl_journal_at(journal, figures->lock), since, until};
    /* Naming the lock reads a file, and reading a meter from this deep takes too much stack. */
    if (wait.spans && wait.lock->span_name && !wait.spans->meter)
        charge_wait(&wait);
    else if (wait.spans)
        tl_run_aside(wait.spans, charge_wait, &wait);
    tl_probe_end(wait.spans);
}
