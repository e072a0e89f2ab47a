#include "runtime/process/usage.h"

#include "core/base/monotonic.h"
#include "core/base/vitals.h"
#include "runtime/meter/meter.h"
#include "runtime/process/background.h"
#include "runtime/process/lock.h"
#include <math.h>
#include <unistd.h>

enum { MOST_REMEMBERED = 1024, SHORTEST_INTERVAL_NS = 20000000 };

/* A thread as the last report saw it. */
typedef struct last_seen {
    int id;
    bool is_alive;
    uint64_t at, cpu;
    double share, peak; /* of a processor: since the report before, and the most between any two */
} last_seen;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static last_seen history[MOST_REMEMBERED];
static size_t remembered;
static _Atomic bool lacks_hooks, counts_freed_bytes;

void tl_usage_follow(tl_followed_thread *thread, bool with_freed_bytes)
{
    thread->since = tl_monotonic_ns();
    thread->cpu_before = tl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    counts_freed_bytes = with_freed_bytes;
    if (lacks_hooks)
        return;
    const char *list = with_freed_bytes ? "alloc-bytes,freed-bytes" : "alloc-bytes";
    tally_error err;
    thread->heap_meter = tl_meter_create(list, &(tl_meter_options){.flags = TALLY_REQUIRE}, &err);
    if (err.code == -ENOTSUP)
        lacks_hooks = true;
}

void tl_usage_unfollow(tl_followed_thread *thread)
{
    tally_meter_close(thread->heap_meter);
}

static double share_of(double cpu, double time)
{
    return cpu > time ? 1 : cpu / time;
}

static void compare_with_last(int id, uint64_t cpu, tl_thread_usage *usage)
{
    TL_HOLD(&lock);
    uint64_t now = tl_monotonic_ns();
    last_seen *last = history;
    while (last < history + remembered && last->id != id)
        last++;
    if (last == history + MOST_REMEMBERED)
        return;
    if (last == history + remembered || cpu < last->cpu) {
        remembered += last == history + remembered;
        *last = (last_seen){id, true, now, cpu, NAN, NAN};
    } else if (now - last->at >= SHORTEST_INTERVAL_NS) {
        double share = share_of((double)(cpu - last->cpu), (double)(now - last->at));
        *last = (last_seen){id, true, now, cpu, share, last->peak > share ? last->peak : share};
    }
    last->is_alive = true;
    usage->cpu_now = last->share;
    usage->cpu_peak = last->peak;
}

static void read_cpu(int id, const tl_followed_thread *followed, tl_thread_usage *usage)
{
    uint64_t cpu = tl_thread_cpu_ns(id);
    if (!cpu)
        return;
    usage->cpu_time = (double)cpu;
    usage->cpu_mean = followed ? share_of((double)(cpu - TL_MIN(cpu, followed->cpu_before)),
                                          (double)(tl_monotonic_ns() - followed->since))
                               : share_of((double)cpu, tl_thread_age(id));
    compare_with_last(id, cpu, usage);
    if (usage->cpu_mean > usage->cpu_peak) /* it was busiest before the first snapshot */
        usage->cpu_peak = usage->cpu_mean;
}

static void read_heap(tally_meter *meter, tl_thread_usage *usage)
{
    tally_value values[2] = {{.real = NAN}, {.real = NAN}};
    tally_meter_read(meter, values, TL_COUNT(values));
    usage->alloc_bytes = values[0].real;
    usage->freed_bytes = values[1].real;
}

tl_run_thread tl_usage_describe(tl_arena *arena, int id, const tl_followed_thread *followed)
{
    tl_thread_vitals vitals = tl_thread_vitals_of(id);
    tl_run_thread thread = {.name = vitals.name[0] ? tl_arena_copy(arena, vitals.name) : NULL,
                            .id = (uint64_t)id};
    tl_thread_usage *usage = thread.usage = tl_shape_new(&tl_thread_usage_shape, arena);
    if (!usage)
        return thread;
    usage->state = vitals.state;
    usage->voluntary_switches = vitals.voluntary_switches;
    usage->involuntary_switches = vitals.involuntary_switches;
    read_cpu(id, followed, usage);
    read_heap(followed ? followed->heap_meter : NULL, usage);
    return thread;
}

typedef struct thread_listing {
    tl_arena *arena;
    tl_run_profile *profile;
} thread_listing;

static void add_if_unlisted(int id, void *ctx)
{
    const thread_listing *list = ctx;
    TL_EACH(thread, &list->profile->threads)
        if (thread->id == (uint64_t)id)
            return;
    if (id != tl_background_id())
        TL_APPEND(list->arena, &list->profile->threads, tl_usage_describe(list->arena, id, NULL));
}

static void forget_ended_threads(void)
{
    TL_HOLD(&lock);
    size_t kept = 0;
    for (size_t i = 0; i < remembered; i++) {
        if (history[i].is_alive) {
            history[kept] = history[i];
            history[kept++].is_alive = false;
        }
    }
    remembered = kept;
}

static const char *why_no_heap(void)
{
    if (!TL_HAS_MALLOC_HOOKS)
        return "counting allocations is " TL_UNSUPPORTED;
    if (lacks_hooks)
        return "allocations are not counted; link with tally-heap";
    return counts_freed_bytes ? NULL
                              : "freed bytes are not counted; add freed-bytes to TALLY_METRICS";
}

void tl_usage_add_rest(tl_arena *arena, tl_run_profile *profile)
{
    tl_threads_each(add_if_unlisted, &(thread_listing){arena, profile});
    forget_ended_threads();
    tl_run_process *process = profile->flow.process = tl_shape_new(&tl_process_shape, arena);
    if (!process)
        return;
    tl_resident resident = tl_process_resident();
    process->pid = (uint64_t)getpid();
    process->rss = resident.now;
    process->peak_rss = resident.peak;
    process->cpu_time = (double)tl_process_cpu_ns();
    process->heap_missing = why_no_heap();
}

void tl_usage_forget(void)
{
    TL_HOLD(&lock);
    remembered = 0;
}

void tl_usage_in_child(void)
{
    tl_lock_renew(&lock);
    remembered = 0;
}
