/* perf's events on macOS. xnu keeps instructions and cycles for anyone, kernel work included. kperf
 * adds branches and counts user space alone, but needs root and sees only the calling thread. */
#include "core/base/proc_darwin.h"
#include "core/base/self.h"
#include "core/run/event_codes.h"
#include "runtime/meter/heap.h"
#include "runtime/meter/kperf_darwin.h"
#include "runtime/meter/stand_ins.h"
#include <dlfcn.h>
#include <sys/event.h>

typedef enum count_origin { NOWHERE, FROM_XNU, FROM_KPERF, ORIGINS } count_origin;

typedef struct mac_events {
    int (*thread_selfcounts)(uint32_t kind, void *counts, size_t size);
    uint8_t origins[TALLY_MAX_METRICS];
    bool uses[ORIGINS];
    const char *why_no_kperf;
    struct rusage_info_v4 child; /* kept from its end, since waiting for it takes the record away */
    int fork_watch;              /* a kqueue that hears of the child's own children, or -1 */
    bool child_forked;
} mac_events;

static tl_count count_of(const tl_event *event)
{
    static const uint64_t codes[TL_COUNTS] = {[TL_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
                                              [TL_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
                                              [TL_BRANCHES] = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
                                              [TL_BRANCH_MISSES] = PERF_COUNT_HW_BRANCH_MISSES};
    for (tl_count count = 0; event->type == PERF_TYPE_HARDWARE && count < TL_COUNTS; count++)
        if (codes[count] == event->config[0])
            return count;
    return TL_COUNTS;
}

static bool counts_one_thread(const tally_meter *meter)
{
    return !meter->options.child && !tl_meter_has(meter, TALLY_ALL_THREADS);
}

static bool read_thread(const mac_events *state, uint64_t counts[TL_COUNTS])
{
    enum { INSTRUCTIONS_AND_CYCLES = 1 };
    uint64_t pair[2] = {0};
    bool read = state->thread_selfcounts &&
                state->thread_selfcounts(INSTRUCTIONS_AND_CYCLES, pair, sizeof pair) == 0;
    counts[TL_INSTRUCTIONS] = pair[0];
    counts[TL_CYCLES] = pair[1];
    return read;
}

/* A process's record of its children's times starts afresh at each exec, so it cannot show that a
 * shell ran other commands before its last one. This descriptor is only ever in our own command. */
static int watch_for_forks(pid_t child)
{
    struct kevent change;
    EV_SET(&change, (uintptr_t)child, EVFILT_PROC, EV_ADD | EV_CLEAR, NOTE_FORK, 0, NULL);
    int queue = kqueue();
    if (queue >= 0 && kevent(queue, &change, 1, NULL, 0, NULL) < 0) {
        close(queue);
        return -1;
    }
    return queue;
}

static bool child_may_have_forked(mac_events *state)
{
    struct kevent heard = {0};
    int count = kevent(state->fork_watch, NULL, 0, &heard, 1, &(struct timespec){0});
    state->child_forked |= count < 0 || heard.fflags & NOTE_FORK;
    return state->child_forked;
}

static bool read_xnu(const tally_meter *meter, mac_events *state, uint64_t counts[TL_COUNTS])
{
    if (counts_one_thread(meter))
        return tl_is_same_thread(&meter->owner) && read_thread(state, counts);
    struct rusage_info_v4 own = {0}, *usage = meter->options.child ? &state->child : &own;
    if (!state->child.ri_proc_exit_abstime &&
        !tl_process_usage(meter->options.child ? meter->options.child : getpid(), usage))
        return false;
    counts[TL_INSTRUCTIONS] = usage->ri_instructions;
    counts[TL_CYCLES] = usage->ri_cycles;
    /* xnu does not pass a child's counts up to its parent. */
    return !meter->options.child || !child_may_have_forked(state);
}

/* A process that has only ever had one thread is that thread. */
static bool read_kperf(const tally_meter *meter, uint64_t counts[TL_COUNTS])
{
    return tl_is_same_thread(&meter->owner) &&
           (counts_one_thread(meter) || !tl_self_is_threaded()) && tl_kperf_read(counts);
}

/* Where there are no counters the calls may succeed, and give zeros. */
static const char *why_not_xnu(const tally_meter *meter, const mac_events *state)
{
    uint64_t counts[TL_COUNTS];
    struct rusage_info_v4 usage;
    if (!tl_process_usage(getpid(), &usage) || !usage.ri_instructions)
        return "no PMU: macOS counts no instructions here, as in a virtual machine; use a real Mac";
    if (counts_one_thread(meter) && (!read_thread(state, counts) || !counts[TL_INSTRUCTIONS]))
        return "this macOS does not count a thread's instructions; use TALLY_ALL_THREADS, or macOS "
               "12.4 or later";
    return NULL;
}

static const char *why_not_kperf(const tally_meter *meter, mac_events *state, tl_count count)
{
    if (meter->options.child)
        return "kperf counts only from inside a program; use a benchmark, spans or a meter";
    if (!counts_one_thread(meter) && tl_self_is_threaded())
        return "kperf counts only one thread, and this process has had more; use a meter or spans "
               "on each";
    if (!state->uses[FROM_KPERF] && !state->why_no_kperf)
        state->uses[FROM_KPERF] = !(state->why_no_kperf = tl_kperf_acquire());
    if (state->why_no_kperf)
        return state->why_no_kperf;
    return tl_kperf_has(count) ? NULL : "kperf has no counter for this event on this processor";
}

static count_origin serve_from_kperf(const tally_meter *meter, tl_metric *metric)
{
    tl_metric_serve(metric, "kperf", tl_meter_subject(meter), "user space");
    metric->lapse = "kperf sees only the thread that opened the meter; read it there, and with "
                    "TALLY_ALL_THREADS, start no other";
    return FROM_KPERF;
}

/* `why_not_better` is for whoever asks how it is read. */
static count_origin serve_from_xnu(tally_meter *meter, tl_metric *metric,
                                   const char *why_not_better)
{
    const char *how = counts_one_thread(meter) ? "thread_selfcounts()" : "proc_pid_rusage()";
    if (why_not_better)
        how = tl_arena_format(&meter->arena, "%s, as %s", how, why_not_better);
    tl_metric_serve(metric, how, tl_meter_subject(meter), "user and kernel");
    metric->lapse = counts_one_thread(meter)
                        ? "macOS tells only a thread itself of its counts; read the meter on the "
                          "thread that opened it, or use TALLY_ALL_THREADS"
                    : meter->options.child ? "the command started others, which macOS leaves out "
                                             "of its counts; measure the inner command"
                                           : "proc_pid_rusage refused to tell of this process";
    return FROM_XNU;
}

/* A meter of all threads may meet more threads later, so it takes kperf's figures only where xnu's
 * will not do. */
static count_origin serve(tally_meter *meter, mac_events *state, tl_metric *metric)
{
    tl_count count = count_of(&metric->event);
    tl_privilege privilege = metric->event.privilege;
    if (count == TL_COUNTS) {
        tl_metric_lose(metric, "this event is " TL_UNSUPPORTED ", which has instructions, cycles, "
                               "branches and branch-misses; it needs Linux");
        return NOWHERE;
    }
    bool xnu_would_do = count <= TL_CYCLES && privilege != TL_USER_ONLY;
    bool wants_kernel = privilege == TL_USER_AND_KERNEL || meter->options.kernel;
    const char *no_xnu = xnu_would_do ? why_not_xnu(meter, state) : NULL;
    if (xnu_would_do && !no_xnu && (wants_kernel || !counts_one_thread(meter)))
        return serve_from_xnu(meter, metric, NULL);
    const char *no_kperf = why_not_kperf(meter, state, count);
    if (!no_kperf)
        return serve_from_kperf(meter, metric);
    if (xnu_would_do && !no_xnu)
        return serve_from_xnu(meter, metric, no_kperf);
    tl_metric_lose(metric, "%s", no_xnu ? no_xnu : no_kperf);
    return NOWHERE;
}

static void assign(tally_meter *meter, mac_events *state, tl_metric *metric)
{
    count_origin from = serve(meter, state, metric);
    state->origins[metric->index] = (uint8_t)from;
    state->uses[from] = true;
}

static int open_events(tally_meter *meter, tally_error *err)
{
    mac_events *state = meter->state[TL_FROM_PERF] =
        tl_arena_alloc(&meter->arena, 1, sizeof *state);
    if (!state)
        return tl_no_memory(err);
    state->fork_watch = meter->options.child ? watch_for_forks(meter->options.child) : -1;
    tl_heap_ignore(true);
    /* It is in no public header, and older systems lack it. */
    *(void **)&state->thread_selfcounts = dlsym(RTLD_DEFAULT, "thread_selfcounts");
    if (!state->thread_selfcounts)
        dlerror();
    tl_heap_ignore(false);
    int status = 0;
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF) {
        if (!tl_event_stand_in(metric))
            assign(meter, state, metric);
        if (metric->active && !status)
            status = tl_meter_admit_syscall(meter, metric,
                                            "macOS has no other way, so leave it out", err);
    }
    return status;
}

static void sample_events(tally_meter *meter, tl_raw *raw, tl_edge edge)
{
    TL_KEEP_ERRNO;
    mac_events *state = meter->state[TL_FROM_PERF];
    uint64_t counts[ORIGINS][TL_COUNTS] = {{0}};
    bool read[ORIGINS] = {false};
    /* kperf's calls would show in xnu's counts, but xnu's hardly show in user space. */
    if (state->uses[FROM_KPERF] && edge != TL_END)
        read[FROM_KPERF] = read_kperf(meter, counts[FROM_KPERF]);
    if (state->uses[FROM_XNU])
        read[FROM_XNU] = read_xnu(meter, state, counts[FROM_XNU]);
    if (state->uses[FROM_KPERF] && edge == TL_END)
        read[FROM_KPERF] = read_kperf(meter, counts[FROM_KPERF]);
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF) {
        count_origin from = state->origins[metric->index];
        if (from != NOWHERE)
            raw[metric->index] =
                (tl_raw){.value = counts[from][count_of(&metric->event)],
                         .lapses = tl_raw_mark(meter->lapses[TL_FROM_PERF], read[from], edge)};
    }
}

/* The parent keeps kperf, so the child may have to make do with less. */
static void reopen_events(tally_meter *meter)
{
    mac_events *state = meter->state[TL_FROM_PERF];
    state->uses[FROM_KPERF] = state->uses[FROM_XNU] = false;
    state->why_no_kperf = NULL;
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF)
        if (metric->active)
            assign(meter, state, metric);
}

static void close_events(tally_meter *meter)
{
    const mac_events *state = meter->state[TL_FROM_PERF];
    if (state->uses[FROM_KPERF] && tl_is_same_process(&meter->owner))
        tl_kperf_release();
    if (state->fork_watch >= 0)
        close(state->fork_watch);
}

const tl_source tl_perf_source = {open_events, sample_events, reopen_events, close_events};
