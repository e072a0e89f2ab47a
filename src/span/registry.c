#include "span/registry.h"

#include "base/file.h"
#include "base/format.h"
#include "exact/client.h"
#include "run/baseline.h"
#include "run/span_merge.h"
#include "span/baseline.h"
#include "span/collect.h"
#include "span/ended.h"
#include "span/lock.h"
#include "span/thread.h"

_Atomic uint64_t tl_span_gate = 3;
_Atomic bool tl_span_troubles[TL_TROUBLES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tl_epoch epoch = {.generation = 1};
static tl_span_thread *threads;
static _Atomic uint64_t serials, first_serial = 1;
static tl_ended ended;
static tl_arena baseline_arena;
static tl_baseline baseline;
static tl_held held_for_fork;

uint64_t tl_span_scale(void)
{
    return (uint64_t)(tl_clock_get()->ns_per_tick * TL_FINE * 0x1p32);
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

static void forget(void)
{
    tl_ended_free(&ended);
    tl_arena_free(&baseline_arena);
    baseline = (tl_baseline){0};
    for (int i = 0; i < TL_TROUBLES; i++)
        tl_span_troubles[i] = false;
    epoch.generation++;
    tl_span_gate += 2;
}

void tl_registry_reset(const tl_setup *setup)
{
    uint64_t now = tl_span_now();
    TL_HOLD(&lock);
    forget();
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

uint64_t tl_registry_add(tl_span_thread *thread)
{
    TL_HOLD(&lock);
    thread->next = threads;
    thread->link = &threads;
    if (threads)
        threads->link = &thread->next;
    threads = thread;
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

static tl_run_thread describe(tl_arena *arena, const tl_span_thread *thread, uint64_t start)
{
    char path[64], name[32];
    tl_format(path, sizeof path, "/proc/self/task/%d/comm", thread->id);
    tl_file_read_line(path, name, sizeof name);
    return (tl_run_thread){.name = name[0] ? tl_arena_copy(arena, name) : NULL,
                           .id = (uint64_t)thread->id,
                           .spans = tl_collect(arena, thread, start)};
}

void tl_registry_retire(tl_span_thread *thread)
{
    TL_NO_CANCEL;
    tl_arena scratch = {0};
    tl_run_thread last = describe(&scratch, thread, tl_registry_epoch().start);
    TL_HOLD(&lock);
    unlink_thread(thread);
    if (thread->generation == epoch.generation && last.spans.count &&
        (scratch.failed || !tl_ended_add(&ended, &last)))
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    tl_arena_free(&scratch);
}

/* Under the translator the probes would time it, not the machine. */
void tl_registry_probe(void)
{
    tl_arena scratch = {0};
    tl_run_profile probes = {0};
    if (tl_exact_why() && tl_baseline_measure(&scratch, &probes) == 0) {
        TL_HOLD(&lock);
        tl_baseline_merge(&baseline_arena, &baseline, &probes.cpu_baseline);
    }
    tl_arena_free(&scratch);
}

static void add_thread(tl_arena *arena, tl_run_profile *profile, tl_span_merger *all,
                       tl_run_thread thread, bool alone)
{
    tl_span_merger own = {.arena = arena, .brief = true};
    if (!thread.spans.count)
        return;
    tl_merger_add(all, &thread.spans);
    if (!alone)
        tl_merger_add(&own, &thread.spans);
    thread.name = tl_arena_copy(arena, thread.name);
    thread.spans = own.spans;
    TL_APPEND(arena, &profile->threads, thread);
}

static void add_live_threads(tl_arena *arena, tl_run_profile *profile, tl_span_merger *all)
{
    TL_LIST(const tl_span_thread *) live = {0};
    for (const tl_span_thread *thread = threads; thread; thread = thread->next)
        if (thread->generation == epoch.generation)
            TL_APPEND(arena, &live, thread);
    for (size_t i = live.count; i-- > 0;) {
        tl_arena scratch = {0};
        tl_run_thread thread = describe(&scratch, live.items[i], epoch.start);
        if (!scratch.failed)
            add_thread(arena, profile, all, thread, live.count == 1 && !ended.count);
        arena->failed |= scratch.failed;
        tl_arena_free(&scratch);
    }
}

static void add_overhead(tl_arena *arena, tl_run_profile *profile, const tl_setup *setup)
{
    tl_way way = setup->period == 1 && tl_setup_is_quick(setup) ? TL_TIMED : TL_GENERAL;
    for (unsigned c = 0; setup->calibration->done && c < setup->columns; c++) {
        double cost = (double)setup->calibration->costs[c][TL_SCOPED][way].outer / TL_FINE;
        if (setup->column[c].disturbed)
            TL_APPEND(arena, &profile->span_overhead, {setup->column[c].name, cost});
    }
}

tl_epoch tl_registry_collect(tl_arena *arena, tl_run_profile *profile)
{
    TL_NO_CANCEL;
    TL_HOLD(&lock);
    tl_span_merger all = {.arena = arena};
    add_live_threads(arena, profile, &all);
    for (size_t i = 0; i < ended.count; i++)
        add_thread(arena, profile, &all, ended.threads[i], false);
    tl_spans_settle(&all.spans);
    profile->spans = all.spans;
    tl_baseline_merge(arena, &profile->cpu_baseline, &baseline);
    if (epoch.setup) {
        profile->span_sample = epoch.setup->period > 1 ? epoch.setup->period : 0;
        add_overhead(arena, profile, epoch.setup);
    }
    return epoch;
}

void tl_registry_before_fork(void)
{
    tl_held held = tl_lock(&lock);
    held_for_fork = held;
}

void tl_registry_after_fork(void)
{
    tl_held held = held_for_fork;
    tl_unlock(&held);
}

/* If a signal handler forked in the middle of our work, that work still needs its state. */
void tl_registry_in_child(void)
{
    tl_span_thread *busy =
        tl_this_thread && tl_this_thread->quick == TL_BUSY ? tl_this_thread : NULL;
    for (tl_span_thread *thread = threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread != busy) {
            unlink_thread(thread);
            tl_thread_free(thread);
        }
    }
    tl_this_thread = busy;
    first_serial = serials + 1;
    forget();
    epoch.start = 0;
    tl_registry_after_fork();
}
