#include "runtime/span/registry.h"

#include "core/run/merge/spans.h"
#include "runtime/process/baseline.h"
#include "runtime/process/lock.h"
#include "runtime/process/usage.h"
#include "runtime/span/collect.h"
#include "runtime/span/ended.h"
#include "runtime/span/thread.h"
#include "runtime/span/timeline.h"

_Atomic uint64_t tl_span_status = TL_ONE_GENERATION | TL_RECORDING;
_Atomic bool tl_span_troubles[TL_TROUBLES];
const tl_span_extension *_Atomic tl_extension;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tl_epoch epoch = {.generation = 1};
static tl_span_thread *threads;
static _Atomic uint64_t serials, first_serial = 1;
static tl_ended ended;

uint64_t tl_span_scale(void)
{
    uint64_t scale = (uint64_t)(tl_clock_get()->ns_per_tick * TL_FINE * 0x1p32);
    return scale >> TL_SCALE_ZEROS << TL_SCALE_ZEROS;
}

uint64_t tl_span_now(void)
{
    return tl_fine_time(tl_clock_ticks(tl_clock_get()), tl_span_scale());
}

tl_epoch tl_registry_epoch(void)
{
    TL_HOLD(&lock);
    return epoch;
}

static void forget(bool in_child)
{
    const tl_span_extension *extension = tl_extension;
    if (extension)
        extension->forget(in_child);
    tl_timeline_forget();
    tl_usage_forget();
    tl_ended_free(&ended);
    tl_baseline_forget();
    for (int i = 0; i < TL_TROUBLES; i++)
        tl_span_troubles[i] = false;
    epoch.generation++;
    tl_span_status += TL_ONE_GENERATION;
}

void tl_registry_reset(const tl_setup *setup)
{
    uint64_t now = tl_span_now();
    TL_HOLD(&lock);
    forget(false);
    epoch.setup = setup ? setup : epoch.setup;
    epoch.start = now;
}

void tl_registry_begin(const tl_setup *setup)
{
    uint64_t now = tl_span_now();
    TL_HOLD(&lock);
    epoch.setup = epoch.setup ? epoch.setup : setup;
    epoch.start = epoch.start ? epoch.start : now;
}

static void link_thread(tl_span_thread *thread)
{
    thread->next = threads;
    thread->link = &threads;
    if (threads)
        threads->link = &thread->next;
    TL_BARRIER(); /* a forked child may walk the list at any moment */
    threads = thread;
}

uint64_t tl_registry_add(tl_span_thread *thread)
{
    TL_HOLD(&lock);
    link_thread(thread);
    return ++serials;
}

bool tl_registry_has_serial(uint64_t serial)
{
    return serial >= first_serial;
}

static void unlink_thread(tl_span_thread *thread)
{
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
}

void tl_registry_remove(tl_span_thread *thread)
{
    TL_HOLD(&lock);
    unlink_thread(thread);
}

void tl_registry_retire(tl_span_thread *thread)
{
    TL_NO_CANCEL;
    tl_arena scratch = {0};
    tl_run_spans spans = tl_collect(&scratch, thread, tl_registry_epoch().start);
    TL_HOLD(&lock);
    unlink_thread(thread);
    if (thread->generation == epoch.generation && (spans.count || thread->flow)) {
        tl_run_thread last = tl_usage_describe(&scratch, thread->id, &thread->usage);
        last.spans = spans;
        if (scratch.failed || !tl_ended_add(&ended, &last))
            tl_span_troubles[TL_OUT_OF_MEMORY] = true;
        if (thread->flow)
            tl_extension->retire(thread);
    }
    tl_arena_free(&scratch);
}

static void add_thread(tl_arena *arena, tl_run_profile *profile, tl_span_merger *all,
                       tl_run_thread thread)
{
    tl_merger_add(all, &thread.spans);
    TL_APPEND(arena, &profile->threads, tl_thread_row_copy(arena, thread, true));
}

static void add_live_threads(tl_arena *arena, tl_run_profile *profile, tl_span_merger *all)
{
    TL_LIST(const tl_span_thread *) live = {0};
    for (const tl_span_thread *thread = threads; thread; thread = thread->next)
        if (thread->generation == epoch.generation)
            TL_APPEND(arena, &live, thread);
    tl_arena scratch = {0};
    for (size_t i = live.count; i-- > 0; tl_arena_reuse(&scratch)) {
        tl_run_thread thread =
            tl_usage_describe(&scratch, live.items[i]->id, &live.items[i]->usage);
        thread.spans = tl_collect(&scratch, live.items[i], epoch.start);
        if (!scratch.failed)
            add_thread(arena, profile, all, thread);
        arena->failed |= scratch.failed;
    }
    tl_arena_free(&scratch);
}

/* Only the sum over all threads tells how many calls are suspended, or which never waited. */
static void settle(tl_arena *arena, tl_run_profile *profile)
{
    const bool has_probes[] = {profile->flow.locks.count, profile->flow.queues.count};
    TL_EACH(span, &profile->spans) {
        span->unfinished += (uint64_t)TL_MAX(span->suspended, 0);
        for (tl_wait_kind kind = 0; kind < TL_WAIT_KINDS; kind++)
            if (has_probes[kind] || epoch.setup->wants_waits[kind])
                tl_span_pad_waits(arena, span, kind);
    }
    tl_spans_settle(&profile->spans);
    TL_EACH(span, &profile->spans) {
        tl_run_task *task = span->parent < 0 ? TL_FIND(&profile->flow.tasks, span->name) : NULL;
        for (size_t i = 1; task && i < span->metrics.count; i++) {
            const tl_span_metric *metric = &span->metrics.items[i];
            if (!metric->peak && !metric->numerator)
                TL_APPEND(arena, &task->metrics, {metric->name, metric->total});
        }
    }
}

static void add_overhead(tl_arena *arena, tl_run_profile *profile, const tl_setup *setup)
{
    tl_route route = tl_setup_is_timed_quickly(setup) ? TL_TIMED : TL_GENERAL;
    for (unsigned c = 0; setup->calibration->done && c < setup->columns; c++) {
        double cost = (double)setup->calibration->costs[c][TL_SCOPED][route].outer / TL_FINE;
        if (setup->column[c].disturbed)
            TL_APPEND(arena, &profile->span_overhead, {setup->column[c].name, cost});
    }
}

tl_epoch tl_registry_collect(tl_arena *arena, tl_run_profile *profile, bool with_timeline)
{
    TL_NO_CANCEL;
    TL_HOLD(&lock);
    tl_span_merger all = {.arena = arena};
    add_live_threads(arena, profile, &all);
    for (size_t i = 0; i < ended.count; i++)
        add_thread(arena, profile, &all, ended.threads[i]);
    profile->spans = all.spans;
    const tl_span_extension *extension = tl_extension;
    if (extension)
        extension->collect(arena, threads, &epoch, &profile->flow);
    settle(arena, profile);
    if (with_timeline)
        profile->timeline = tl_timeline_collect(arena, epoch.start);
    if (epoch.setup) {
        profile->span_sample = epoch.setup->period > 1 ? epoch.setup->period : 0;
        add_overhead(arena, profile, epoch.setup);
    }
    return epoch;
}

/* The lock is not held across fork, which goes on to wait for locks of libc's and of the host's: a
 * thread that has one of those may need ours. So another thread may have been part of the way
 * through a change. Only `next` is followed here, and an arena can be freed at any such point. */
void tl_registry_in_child(void)
{
    tl_lock_renew(&lock);
    TL_HOLD(&lock);
    /* If a signal handler forked in the middle of our work, that work still needs its state. */
    tl_span_thread *own = TL_MINE(tl_this_thread),
                   *busy = own && own->quick == TL_BUSY ? own : NULL;
    tl_span_thread *inherited = threads;
    threads = NULL;
    for (tl_span_thread *thread = inherited, *next; thread; thread = next) {
        next = thread->next;
        if (thread == busy)
            link_thread(thread);
        else
            tl_thread_free(thread);
    }
    TL_SET_MINE(tl_this_thread, busy);
    first_serial = serials + 1;
    forget(true);
    epoch.start = 0;
}
