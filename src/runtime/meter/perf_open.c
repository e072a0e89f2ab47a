/* Opens the planned groups on the threads to be counted. */
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/index.h"
#include "runtime/meter/perf.h"
#include "runtime/meter/perf_page.h"
#include "runtime/process/own_stack.h"

enum { UNSETTLED = -EINPROGRESS, NO_THREAD_LIST = -ENOTDIR };
enum { MOST_TRIES = 50 };

/* Adds the ids of the threads that are new. */
static int list_threads(tl_index *threads)
{
    tl_directory task = {.path = "/proc/self/task"};
    for (uint64_t id; tl_directory_next(&task);)
        if (tl_parse_u64(task.name, &id))
            tl_index_of(threads, "", id);
    return task.status == -ENOENT ? NO_THREAD_LIST : task.status;
}

static void close_groups(tl_perf *perf, size_t keep, bool same_process)
{
    while (perf->groups.count > keep)
        tl_group_close(&perf->groups.items[--perf->groups.count].group, same_process);
}

static int open_on_thread(tally_meter *meter, const tl_event_set *set, tl_placement *where)
{
    tl_perf *perf = meter->state[TL_FROM_PERF];
    size_t before = perf->groups.count;
    for (where->core_type = TL_BEFORE_CORE_TYPES; tl_next_core_type(set, &where->core_type);) {
        tl_counter *counters = tl_arena_alloc(&perf->arena, set->count, sizeof *counters);
        tl_open_group *opened = counters ? TL_PUSH(&perf->arena, &perf->groups) : NULL;
        if (!opened) {
            close_groups(perf, before, true);
            return -ENOMEM;
        }
        *opened = (tl_open_group){.group.counters = counters,
                                  .counts_enabled = perf->groups.count == before + 1,
                                  .on_hybrid = set->core_types != 0};
        opened->turn = meter->options.take_turns && set->on_cores ? perf->turns : TL_EVERY_TURN;
        int status = tl_group_open(&opened->group, set, where);
        if (status) {
            perf->groups.count--;
            close_groups(perf, before, true);
            return status;
        }
        if (!where->from_exec && (opened->turn == TL_EVERY_TURN || opened->turn == perf->turn))
            tl_group_enable(&opened->group, true);
    }
    return 0;
}

/* A thread that starts meanwhile may or may not have inherited the group, so that means again. */
static int open_on_every_thread(tally_meter *meter, const tl_event_set *set, tl_placement *where)
{
    tl_perf *perf = meter->state[TL_FROM_PERF];
    size_t before = perf->groups.count;
    tl_index threads = {.arena = &perf->arena};
    int status = list_threads(&threads);
    for (size_t tries = 0, opened = 0; !status && opened < threads.keys.count; tries++) {
        close_groups(perf, before, true);
        status = tries == MOST_TRIES ? UNSETTLED : 0;
        for (opened = 0; opened < threads.keys.count && !status; opened++) {
            where->thread = (pid_t)threads.keys.items[opened].number;
            status = open_on_thread(meter, set, where);
            status = status == -ESRCH ? 0 : status;
        }
        status = status ? status : list_threads(&threads);
    }
    status = !status && perf->arena.failed ? -ENOMEM : status;
    if (status)
        close_groups(perf, before, true);
    return status;
}

static int open_set(tally_meter *meter, const tl_event_set *set, tl_placement *where)
{
    pid_t child = meter->options.child;
    *where = (tl_placement){.thread = child, .pinned = tl_meter_has(meter, TALLY_PINNED)};
    where->later_threads = child || tl_meter_has(meter, TALLY_ALL_THREADS);
    where->later_processes = where->from_exec = child;
    /* For a top-down share, the processor's register has all the fractions, and no count. */
    where->user_reads =
        TL_CPU_READS && set->on_cores && !where->later_threads && !set->members[0]->event.top_down;
    if (child || !where->later_threads)
        return open_on_thread(meter, set, where);
    int status = open_on_every_thread(meter, set, where);
    if (status != -EINVAL)
        return status;
    where->later_processes = true; /* before Linux 5.13, threads alone cannot be inherited */
    return open_on_every_thread(meter, set, where);
}

static const char *privilege_of(const tl_event *event)
{
    bool is_clock =
        event->type == PERF_TYPE_SOFTWARE && event->config[0] <= PERF_COUNT_SW_TASK_CLOCK;
    if (is_clock || event->privilege == TL_USER_AND_KERNEL)
        return "user and kernel";
    return event->privilege == TL_KERNEL_ONLY ? "kernel only" : "user space";
}

/* On a hybrid processor, only the group of the present core type is running. */
static bool readable_from_user_space(const tl_perf *perf, size_t first_group)
{
    if (!perf->groups.items)
        return false;
    const tl_group *group = &perf->groups.items[first_group].group;
    bool readable = !perf->groups.items[first_group].on_hybrid;
    for (unsigned i = 0; i < group->count; i++)
        readable &= tl_perf_page_read(group->counters[i].page, &(tl_raw){0}, false);
    return readable;
}

static void serve(tally_meter *meter, const tl_event_set *set, const tl_placement *where,
                  bool direct)
{
    tl_perf *perf = meter->state[TL_FROM_PERF];
    bool with_children = where->later_processes && !where->from_exec;
    for (unsigned i = 0; i < set->count; i++) {
        tl_metric *metric = set->members[i];
        tl_metric_serve(metric, direct ? TL_CPU_COUNTER : "read()",
                        with_children ? "all threads and child processes" : tl_meter_subject(meter),
                        privilege_of(&metric->event));
        metric->kind = TL_KIND_COUNTER;
        if (set->core_types)
            metric->kind = set->any_core ? TL_KIND_HYBRID : TL_KIND_PARTIAL;
        metric->lapse = perf->closed_by_host
                            ? "the program closed its descriptor during the interval, and it has "
                              "been opened anew; start measuring after closing descriptors"
                            : "it lost its counter, or could not be read, during the interval; "
                              "stop other profilers, and reset the meter";
        perf->has_scales |= metric->event.scale > 0;
    }
}

static void lose(tl_metric *metric, int status)
{
    if (status == UNSETTLED)
        tl_metric_lose(metric, "threads kept starting while it was opened; open the meter earlier");
    else if (status == NO_THREAD_LIST)
        tl_metric_lose(metric, "the threads cannot be listed; mount /proc");
    else
        tl_perf_explain(metric, status);
}

/* Returns whether user space can read every group. */
static bool open_sets(tally_meter *meter)
{
    tl_perf *perf = meter->state[TL_FROM_PERF];
    bool all_direct = true;
    perf->turns = 0;
    TL_EACH(set, &perf->plan.sets) {
        size_t first = perf->groups.count;
        tl_placement where;
        int status = open_set(meter, set, &where);
        bool direct = !status && where.user_reads && readable_from_user_space(perf, first);
        if (!status)
            serve(meter, set, &where, direct);
        for (unsigned i = 0; status && i < set->count; i++)
            lose(set->members[i], status);
        perf->turns += !status && meter->options.take_turns && set->on_cores;
        all_direct &= direct;
    }
    const tl_group *only = perf->groups.count == 1 ? &perf->groups.items[0].group : NULL;
    bool in_order = all_direct && !perf->has_scales && only && only->count == meter->metrics.shown;
    for (unsigned i = 0; in_order && i < only->count; i++)
        in_order = only->counters[i].metric == i;
    perf->direct = in_order ? only->counters : NULL;
    return all_direct;
}

static const char *why_not_direct(const tally_meter *meter, const tl_metric *metric)
{
    const tl_perf *perf = meter->state[TL_FROM_PERF];
    if (!tl_event_is_hardware(&metric->event))
        return "the kernel keeps software events, so leave it out";
    if (tl_meter_has(meter, TALLY_ALL_THREADS))
        return "a thread can read only its own counters, so count one thread";
    if (metric->event.top_down)
        return "only the kernel can work out top-down events, so leave them out";
    if (perf->plan.cores.count > 1)
        return "this processor has several types of core";
    if (perf->plan.sets.count > 1)
        return "the events do not fit on the counters together, so ask for fewer";
    return "the kernel does not allow it, so " TL_CPU_ACCESS_FIX ", and check `ulimit -l`";
}

static int check_flags(tally_meter *meter, bool all_direct, tally_error *err)
{
    const tl_perf *perf = meter->state[TL_FROM_PERF];
    const tl_metric *culprit = NULL;
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF) {
        if (!metric->active && tl_meter_has(meter, TALLY_PINNED))
            return tl_fail(err, ENOENT, "cannot pin '%s': %s", metric->name, metric->why);
        if (!metric->active && tl_meter_has(meter, TALLY_NO_SYSCALL))
            return tl_fail(err, ENOTSUP, "'%s' cannot be read from user space: %s", metric->name,
                           metric->why);
        if (!culprit || tl_event_is_hardware(&culprit->event))
            culprit = metric;
    }
    if (!culprit || (all_direct && perf->plan.sets.count == 1))
        return 0;
    return tl_meter_admit_syscall(meter, culprit, why_not_direct(meter, culprit), err);
}

static int open_perf(tally_meter *meter, tally_error *err)
{
    tl_perf *perf = tl_arena_alloc(&meter->arena, 1, sizeof *perf);
    if (!perf)
        return tl_no_memory(err);
    meter->state[TL_FROM_PERF] = perf;
    int status = tl_plan_make(&perf->plan, meter, err);
    if (!status)
        status = check_flags(meter, open_sets(meter), err);
    /* Where perf is forbidden, getrusage still counts faults. */
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF) {
        tl_privilege privilege = metric->event.privilege;
        if (!metric->active && metric->field != TL_NO_FIELD && privilege != TL_KERNEL_ONLY)
            metric->source = TL_FROM_RUSAGE;
    }
    return status;
}

static void reopen(tally_meter *meter, bool same_process)
{
    tl_perf *perf = meter->state[TL_FROM_PERF];
    meter->read = tl_meter_read_all;
    close_groups(perf, 0, same_process);
    tl_arena_free(&perf->arena);
    perf->arena = (tl_arena){0};
    perf->groups.items = NULL;
    perf->groups.capacity = 0;
    perf->reopenings++;
    open_sets(meter);
    perf->closed_by_host = false;
}

static void reopen_in_child(tally_meter *meter)
{
    reopen(meter, false);
}

static void reopen_in_place(void *meter)
{
    reopen(meter, true);
}

/* Events for one thread are opened on the caller, so only the meter's own thread can do that. */
bool tl_perf_recover(tally_meter *meter)
{
    bool may = tl_meter_has(meter, TALLY_ALL_THREADS) || tl_is_same_thread(&meter->owner);
    return may && !meter->options.child && tl_on_own_stack(TL_STACK_USUAL, reopen_in_place, meter);
}

static void close_perf(tally_meter *meter)
{
    tl_perf *perf = meter->state[TL_FROM_PERF];
    close_groups(perf, 0, tl_is_same_process(&meter->owner));
    tl_arena_free(&perf->arena);
}

const tl_source tl_perf_source = {open_perf, tl_perf_sample, reopen_in_child, close_perf};

unsigned tl_meter_turns(const tally_meter *meter)
{
    const tl_perf *perf = meter->state[TL_FROM_PERF];
    return perf && perf->turns ? (unsigned)perf->turns : 1;
}

void tl_meter_turn(tally_meter *meter, unsigned turn)
{
    TL_KEEP_ERRNO;
    tl_perf *perf = meter->state[TL_FROM_PERF];
    int next = (int)(turn % tl_meter_turns(meter));
    if (!perf || next == perf->turn)
        return;
    TL_EACH(opened, &perf->groups)
        if (opened->turn == perf->turn)
            tl_group_enable(&opened->group, false);
    perf->turn = next;
    TL_EACH(opened, &perf->groups)
        if (opened->turn == perf->turn)
            tl_group_enable(&opened->group, true);
}
