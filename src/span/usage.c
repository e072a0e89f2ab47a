#include "span/usage.h"

#include "base/file.h"
#include "base/format.h"
#include "span/setup.h"
#include <math.h>
#include <stdlib.h>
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

static const char *value_after(const char *status, const char *key)
{
    const char *line = strstr(status, key);
    return line ? line + strlen(key) : NULL;
}

static double number_after(const char *status, const char *key)
{
    const char *value = value_after(status, key);
    return value ? (double)strtoull(value, NULL, 10) : NAN;
}

static const char *state_of(const char *status)
{
    const char *letter = value_after(status, "\nState:\t");
    switch (letter ? *letter : 0) {
    case 'R':
        return "running";
    case 'S':
        return "sleeping";
    case 'D':
        return "disk wait";
    case 'T':
    case 't':
        return "stopped";
    case 'Z':
        return "ended";
    default:
        return NULL;
    }
}

/* The kernel's name for a thread's CPU clock, which pthread_getcpuclockid gives only for a thread
 * that is sure to be alive. */
static clockid_t clock_of(int id)
{
    enum { SCHEDULER_TIME = 2, PER_THREAD = 4 };
    return (clockid_t)(~(unsigned)id << 3 | SCHEDULER_TIME | PER_THREAD);
}

/* How long ago a thread started, to the kernel's tick; NaN if that is too coarse. */
static double age_of(int id)
{
    enum { FIELDS_FROM_NAME_TO_START = 20, FEWEST_TICKS = 10 };
    char path[64], stat[1024];
    tl_format(path, sizeof path, "/proc/self/task/%d/stat", id);
    tl_file_read_line(path, stat, sizeof stat);
    const char *field = strrchr(stat, ')');
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++)
        field = strchr(field + 1, ' ');
    double tick = 1e9 / (double)sysconf(_SC_CLK_TCK);
    double start = field ? ((double)strtoull(field, NULL, 10) + 0.5) * tick : NAN;
    double age = (double)tl_clock_ns(CLOCK_BOOTTIME) - start;
    return age > FEWEST_TICKS * tick ? age : NAN;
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
    uint64_t cpu = tl_clock_ns(clock_of(id));
    if (!cpu)
        return;
    usage->cpu_time = (double)cpu;
    usage->cpu_mean =
        state ? share_of((double)(cpu - state->born_cpu), (double)(tl_monotonic_ns() - state->born))
              : share_of((double)cpu, age_of(id));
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
    char path[64], name[32], status[4096];
    tl_format(path, sizeof path, "/proc/self/task/%d/comm", id);
    tl_file_read_line(path, name, sizeof name);
    tl_run_thread thread = {.name = name[0] ? tl_arena_copy(arena, name) : NULL,
                            .id = (uint64_t)id};
    tl_thread_usage *usage = thread.usage = tl_shape_new(&tl_thread_usage_shape, arena);
    if (!usage)
        return thread;
    tl_format(path, sizeof path, "/proc/self/task/%d/status", id);
    tl_file_read_line(path, status, sizeof status);
    usage->state = state_of(status);
    usage->voluntary_switches = number_after(status, "\nvoluntary_ctxt_switches:");
    usage->involuntary_switches = number_after(status, "\nnonvoluntary_ctxt_switches:");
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

static void add_if_unlisted(const char *name, void *ctx)
{
    const listing *list = ctx;
    int id = (int)strtol(name, NULL, 10);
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

void tl_usage_add_rest(tl_arena *arena, tl_run_profile *profile, const tl_setup *setup)
{
    tl_directory_each("/proc/self/task", add_if_unlisted, &(listing){arena, profile});
    forget_the_unseen();
    tl_run_process *process = profile->flow.process = tl_shape_new(&tl_process_shape, arena);
    if (!process)
        return;
    char status[4096];
    tl_file_read_line("/proc/thread-self/status", status, sizeof status);
    process->pid = (uint64_t)getpid();
    process->rss = 1024 * number_after(status, "\nVmRSS:");
    process->peak_rss = 1024 * number_after(status, "\nVmHWM:");
    process->cpu_time = (double)tl_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    process->heap_missing = lacks_hooks ? "allocations are not counted; link with tally-heap"
                            : keeps_sizes(setup)
                                ? NULL
                                : "freed bytes are not counted; add freed-bytes to TALLY_METRICS";
}

void tl_usage_forget(void)
{
    remembered = 0;
}
