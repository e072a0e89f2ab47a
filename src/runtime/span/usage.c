#include "runtime/span/usage.h"

#include "core/base/vitals.h"
#include "runtime/span/setup.h"
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { MOST_REMEMBERED = 1024, SHORTEST_INTERVAL_NS = 20000000 };

/* A thread as the last snapshot saw it. */
typedef struct memory {
    int id;
    bool seen;
    uint64_t at, cpu;
    double share, peak;
} memory;

static memory memories[MOST_REMEMBERED];
static size_t remembered;
static _Atomic bool lacks_hooks;
_Atomic int tl_own_thread;

/* Knowing the size of each freed block slows malloc, so that waits until spans ask for it. */
static bool keeps_sizes(const tl_setup *setup)
{
    return setup && (strstr(setup->list, "freed-bytes") || strstr(setup->list, "peak-bytes"));
}

void tl_usage_open(tl_span_thread *thread)
{
    thread->born = tl_monotonic_ns();
    thread->born_cpu = tl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (lacks_hooks)
        return;
    const char *list = keeps_sizes(thread->setup) ? "alloc-bytes,freed-bytes" : "alloc-bytes";
    tally_error err;
    thread->heap_meter = tl_meter_create(list, &(tl_meter_options){.flags = TALLY_REQUIRE}, &err);
    if (err.code == -ENOTSUP)
        lacks_hooks = true;
}

static double share_of(double cpu, double time)
{
    return cpu > time ? 1 : cpu / time;
}

static void follow(int id, uint64_t cpu, tl_thread_usage *usage)
{
    uint64_t now = tl_monotonic_ns();
    memory *last = memories;
    while (last < memories + remembered && last->id != id)
        last++;
    if (last == memories + MOST_REMEMBERED)
        return;
    if (last == memories + remembered || cpu < last->cpu) {
        remembered += last == memories + remembered;
        *last = (memory){id, true, now, cpu, NAN, NAN};
    } else if (now - last->at >= SHORTEST_INTERVAL_NS) {
        double share = share_of((double)(cpu - last->cpu), (double)(now - last->at));
        *last = (memory){id, true, now, cpu, share, last->peak > share ? last->peak : share};
    }
    last->seen = true;
    usage->cpu_now = last->share;
    usage->cpu_peak = last->peak;
}

static void read_cpu(int id, const tl_span_thread *state, tl_thread_usage *usage)
{
    uint64_t cpu = tl_thread_cpu_ns(id);
    if (!cpu)
        return;
    usage->cpu_time = (double)cpu;
    usage->cpu_mean = state ? share_of((double)(cpu - TL_MIN(cpu, state->born_cpu)),
                                       (double)(tl_monotonic_ns() - state->born))
                            : share_of((double)cpu, tl_thread_age(id));
    follow(id, cpu, usage);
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

static tl_run_thread describe(tl_arena *arena, int id, const tl_span_thread *state)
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
    read_cpu(id, state, usage);
    read_heap(state ? state->heap_meter : NULL, usage);
    return thread;
}

tl_run_thread tl_usage_describe(tl_arena *arena, const tl_span_thread *thread)
{
    return describe(arena, thread->id, thread);
}

typedef struct listing {
    tl_arena *arena;
    tl_run_profile *profile;
} listing;

static void add_if_unlisted(int id, void *ctx)
{
    const listing *list = ctx;
    TL_EACH(thread, &list->profile->threads)
        if (thread->id == (uint64_t)id)
            return;
    if (id != tl_own_thread)
        TL_APPEND(list->arena, &list->profile->threads, describe(list->arena, id, NULL));
}

static void forget_the_unseen(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < remembered; i++) {
        if (memories[i].seen) {
            memories[kept] = memories[i];
            memories[kept++].seen = false;
        }
    }
    remembered = kept;
}

static const char *why_no_heap(const tl_setup *setup)
{
    if (!TL_HAS_MALLOC_HOOKS)
        return "counting allocations is " TL_UNSUPPORTED;
    if (lacks_hooks)
        return "allocations are not counted; link with tally-heap";
    return keeps_sizes(setup) ? NULL
                              : "freed bytes are not counted; add freed-bytes to TALLY_METRICS";
}

void tl_usage_add_rest(tl_arena *arena, tl_run_profile *profile, const tl_setup *setup)
{
    tl_threads_each(add_if_unlisted, &(listing){arena, profile});
    forget_the_unseen();
    tl_run_process *process = profile->flow.process = tl_shape_new(&tl_process_shape, arena);
    if (!process)
        return;
    tl_resident resident = tl_process_resident();
    process->pid = (uint64_t)getpid();
    process->rss = resident.now;
    process->peak_rss = resident.peak;
    process->cpu_time = (double)tl_process_cpu_ns();
    process->heap_missing = why_no_heap(setup);
}

void tl_usage_forget(void)
{
    remembered = 0;
}
