#include "runtime/meter/perf_plan.h"

#include "core/base/monotonic.h"
#include "runtime/meter/perf_reason.h"

/* Longer than the kernel's turn when it multiplexes, at the slowest tick rate. */
enum { PATIENCE_NS = 25000000 };

/* Events may share a group only within a class. Any other PMU's class is above these. */
enum { SOFTWARE_CLASS, CORE_CLASS };

typedef struct planner {
    tl_plan *plan;
    tally_meter *meter;
    unsigned unit[TALLY_MAX_METRICS]; /* metrics with one number belong together */
    bool waiting[TALLY_MAX_METRICS];
    tl_team team;
    tl_counter counters[TL_MOST_CORE_TYPES][TALLY_MAX_METRICS];
    unsigned refused; /* the member that the last trial failed on */
} planner;

static bool is_core_type(const tl_plan *plan, uint32_t type)
{
    for (unsigned i = 0; i < plan->cores.count; i++)
        if (plan->cores.types[i] == type)
            return true;
    return false;
}

static uint64_t class_of(const tl_plan *plan, const tl_event *event)
{
    if (!tl_event_is_hardware(event))
        return SOFTWARE_CLASS;
    bool only_core = plan->cores.count == 1 && is_core_type(plan, event->type);
    return event->type <= PERF_TYPE_RAW || only_core ? CORE_CLASS : CORE_CLASS + event->type;
}

static void join(planner *p, tl_metric *metric)
{
    tl_team *team = &p->team;
    bool portable = class_of(p->plan, &metric->event) == CORE_CLASS;
    if (!team->count)
        team->portable = team->on_cores = false;
    team->portable |= portable;
    team->on_cores |= portable || is_core_type(p->plan, metric->event.type);
    team->members[team->count++] = metric;
}

/* An open proves nothing: the group may need a counter that someone else holds. */
static int see_it_run(tl_group *groups, unsigned copies)
{
    for (unsigned i = 0; i < copies; i++)
        tl_group_enable(&groups[i], true);
    uint64_t deadline = tl_monotonic_ns() + PATIENCE_NS;
    for (bool last = false; !last;) {
        last = tl_monotonic_ns() > deadline;
        for (unsigned i = 0; i < copies; i++) {
            int status = tl_group_read(&groups[i]);
            if (status || groups[i].counters[0].latest.running)
                return status;
        }
    }
    return -EAGAIN;
}

/* Tries the team on the calling thread. */
static int trial(planner *p, bool must_run)
{
    tl_group groups[TL_MOST_CORE_TYPES] = {0};
    unsigned copies = tl_plan_copies(p->plan, &p->team), opened = 0;
    int status = 0;
    for (; opened < copies; opened++) {
        tl_placement where = {.core_type = tl_plan_core_type(p->plan, &p->team, opened),
                              .pinned = tl_meter_has(p->meter, TALLY_PINNED)};
        groups[opened].counters = p->counters[opened];
        status = tl_group_open(&groups[opened], &p->team, &where);
        p->refused = TL_MIN(groups[opened].count, p->team.count - 1);
        if (status)
            break;
    }
    /* An event of one core type rightly stays idle while we are on another. */
    if (!status && must_run && p->team.portable)
        status = see_it_run(groups, copies);
    while (opened)
        tl_group_close(&groups[--opened], true);
    return status;
}

static int trial_alone(planner *p, tl_metric *metric)
{
    p->team.count = 0;
    join(p, metric);
    return trial(p, false);
}

/* Settles the event's privilege, and tells whether the kernel has it at all. */
static int probe(planner *p, tl_metric *metric)
{
    tl_event *event = &metric->event;
    /* Migrations happen in the kernel, and would read 0 without it. */
    bool in_kernel =
        event->type == PERF_TYPE_TRACEPOINT ||
        (event->type == PERF_TYPE_SOFTWARE && (event->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                               event->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES));
    if (in_kernel || (!event->privilege && p->meter->options.kernel))
        event->privilege = TL_USER_AND_KERNEL;
    int status = trial_alone(p, metric);
    bool denied = status == -EACCES || status == -EPERM;
    bool cannot_exclude = (status == -EINVAL || status == -EOPNOTSUPP) && !p->team.on_cores;
    if (denied && event->privilege == TL_USER_AND_KERNEL && !in_kernel)
        event->privilege = TL_USER_ONLY;
    else if (cannot_exclude && !event->privilege)
        event->privilege = TL_USER_AND_KERNEL;
    else
        return status;
    return trial_alone(p, metric);
}

static void unite(planner *p, unsigned a, unsigned b)
{
    unsigned from = p->unit[b], to = p->unit[a];
    for (unsigned i = 0; i < TALLY_MAX_METRICS; i++)
        if (p->unit[i] == from)
            p->unit[i] = to;
}

static void find_units(planner *p)
{
    const tl_metrics *all = &p->meter->metrics;
    for (unsigned i = 0; i < TALLY_MAX_METRICS; i++)
        p->unit[i] = i < all->count && all->at[i].braces ? all->at[i].braces - 1 : i;
    for (const tl_metric *ratio = all->at; ratio < all->at + all->shown; ratio++) {
        unsigned top = ratio->numerator, bottom = ratio->denominator;
        if (ratio->source == TL_FROM_RATIO && p->waiting[top] && p->waiting[bottom] &&
            class_of(p->plan, &all->at[top].event) == class_of(p->plan, &all->at[bottom].event))
            unite(p, top, bottom);
    }
}

static uint64_t class_of_unit(planner *p, unsigned unit)
{
    uint64_t class = SOFTWARE_CLASS;
    TL_EACH_METRIC(metric, p->meter, TL_FROM_PERF)
        if (p->waiting[metric->index] && p->unit[metric->index] == unit)
            class = TL_MAX(class, class_of(p->plan, &metric->event));
    return class;
}

/* Gathers the waiting units of the first one's class, in order, stopping before unit `end`. */
static void gather(planner *p, const tl_metric *first, unsigned end)
{
    bool taken[2 * TALLY_MAX_METRICS] = {0};
    uint64_t class = class_of_unit(p, p->unit[first->index]);
    p->team.count = 0;
    TL_EACH_METRIC(leader, p->meter, TL_FROM_PERF) {
        unsigned unit = p->unit[leader->index];
        if (!p->waiting[leader->index] || taken[unit] || class_of_unit(p, unit) != class)
            continue;
        if (unit == end)
            break;
        taken[unit] = true;
        TL_EACH_METRIC(metric, p->meter, TL_FROM_PERF)
            if (p->waiting[metric->index] && p->unit[metric->index] == unit)
                join(p, metric);
    }
}

static void accept_team(planner *p)
{
    TL_APPEND(&p->meter->arena, &p->plan->teams, p->team);
    for (unsigned i = 0; i < p->team.count; i++)
        p->waiting[p->team.members[i]->index] = false;
}

/* Finds the largest team that starts with this metric and runs, or loses the metric. */
static void place(planner *p, tl_metric *first)
{
    for (unsigned end = UINT32_MAX; p->waiting[first->index];) {
        gather(p, first, end);
        int status = trial(p, true);
        end = p->unit[p->team.members[p->refused]->index];
        if (!status) {
            accept_team(p);
        } else if (p->team.count == 1) {
            tl_perf_explain(first, status);
            p->waiting[first->index] = false;
        } else if (end == p->unit[first->index]) {
            for (unsigned i = 0; i < TALLY_MAX_METRICS; i++) /* even this unit is too large */
                if (p->unit[i] == end)
                    p->unit[i] = TALLY_MAX_METRICS + i;
            end = UINT32_MAX;
        }
    }
}

static int pin(planner *p, tally_error *err)
{
    p->team.count = 0;
    TL_EACH_METRIC(metric, p->meter, TL_FROM_PERF) {
        if (!p->waiting[metric->index])
            return tl_fail(err, ENOENT, "cannot pin '%s': %s", metric->name, metric->why);
        join(p, metric);
        int status = trial(p, true);
        if (status && p->team.count > 1 && status != -EMFILE && status != -ENFILE)
            return tl_fail(err, ENOSPC,
                           "cannot pin '%s': it does not fit beside the %u before it, as there is "
                           "no free counter; ask for fewer events, or do not pin them",
                           metric->name, p->team.count - 1);
        if (status) {
            tl_perf_explain(metric, status);
            return tl_fail(err, -status, "cannot pin '%s': %s", metric->name, metric->why);
        }
    }
    accept_team(p);
    return 0;
}

int tl_plan_make(tl_plan *plan, tally_meter *meter, tally_error *err)
{
    planner *p = tl_map(sizeof *p);
    if (!p)
        return tl_no_memory(err);
    p->plan = plan;
    p->meter = meter;
    plan->cores = tl_core_pmus_find();
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF) {
        int refusal = metric->why[0] ? 0 : probe(p, metric);
        if (refusal)
            tl_perf_explain(metric, refusal);
        p->waiting[metric->index] = !metric->why[0];
    }
    int status = 0;
    if (tl_meter_has(meter, TALLY_PINNED)) {
        status = pin(p, err);
    } else {
        find_units(p);
        TL_EACH_METRIC(metric, meter, TL_FROM_PERF)
            place(p, metric);
    }
    tl_unmap(p, sizeof *p);
    return status;
}
