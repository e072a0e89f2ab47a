#include "runtime/meter/perf_plan.h"

#include "core/base/monotonic.h"

/* Longer than the kernel's turn when it multiplexes, at the slowest tick rate. */
enum { PATIENCE_NS = 25000000 };

/* Events share a group only within a class. Another PMU's class is CORE_CLASS plus its type. */
enum { SOFTWARE_CLASS, CORE_CLASS };
#define TOP_DOWN_CLASS (UINT64_C(1) << 33)
enum { CORE_TYPES_SHIFT = 34 };

typedef struct planner {
    tl_plan *plan;
    tally_meter *meter;
    unsigned unit[TALLY_MAX_METRICS]; /* metrics with one number belong together */
    bool waiting[TALLY_MAX_METRICS];
    tl_event_set set;
    tl_counter counters[TL_MOST_CORE_TYPES][TALLY_MAX_METRICS];
    uint64_t words[TL_GROUP_WORDS];
    tl_metric *slots; /* the leader of the top-down events, or NULL */
    unsigned refused; /* the member that the last trial failed on */
} planner;

/* A hybrid Intel processor's performance cores have the type PERF_TYPE_RAW, so the type alone does
 * not tell their events from a raw code that is meant for every core. */
static bool is_for_any_core(const tl_plan *plan, const tl_event *event)
{
    if (event->names_pmu && tl_core_pmu_of(&plan->cores, event->type) >= 0)
        return plan->cores.count == 1;
    return tl_event_is_hardware(event) && event->type <= PERF_TYPE_RAW;
}

static uint64_t class_of(const tl_plan *plan, const tl_event *event)
{
    if (!tl_event_is_hardware(event))
        return SOFTWARE_CLASS;
    if (event->top_down)
        return TOP_DOWN_CLASS;
    return is_for_any_core(plan, event) ? CORE_CLASS : (uint64_t)CORE_CLASS + event->type;
}

static void empty_set(planner *p)
{
    p->set.count = p->set.core_types = 0;
    p->set.on_cores = false;
    p->set.any_core = true;
}

static void join(planner *p, tl_metric *metric)
{
    tl_event_set *set = &p->set;
    bool any_core = is_for_any_core(p->plan, &metric->event);
    bool one_core = !any_core && tl_core_pmu_of(&p->plan->cores, metric->event.type) >= 0;
    set->any_core &= !one_core;
    set->on_cores |= any_core || one_core;
    set->members[set->count++] = metric;
    if (metric == p->slots) {
        set->members[set->count - 1] = set->members[0];
        set->members[0] = metric;
    }
}

/* A group runs only on the types of core that have all its events. Fails if there are none. */
static bool choose_core_types(planner *p)
{
    unsigned common = tl_all_core_types(p->plan);
    bool limited = false;
    for (p->refused = 0; p->refused < p->set.count; p->refused++) {
        unsigned its_own = p->set.members[p->refused]->event.core_types;
        limited |= its_own != 0;
        if (its_own && !(common &= its_own))
            return false;
    }
    p->set.core_types = limited ? common : 0;
    p->set.any_core &= !limited || common == tl_all_core_types(p->plan);
    return true;
}

/* An open proves nothing: the group may need a counter that someone else holds. */
static int see_it_run(planner *p, tl_group *groups, unsigned copies)
{
    for (unsigned i = 0; i < copies; i++)
        tl_group_enable(&groups[i], true);
    uint64_t deadline = tl_monotonic_ns() + PATIENCE_NS;
    for (bool last = false; !last;) {
        last = tl_monotonic_ns() > deadline;
        for (unsigned i = 0; i < copies; i++) {
            int status = tl_group_read(&groups[i], p->words);
            if (status || groups[i].counters[0].latest.running)
                return status;
        }
    }
    return -EAGAIN;
}

/* Tries the set on the calling thread. */
static int trial(planner *p, bool must_run)
{
    tl_group groups[TL_MOST_CORE_TYPES] = {0};
    unsigned opened = 0;
    tl_placement where = {.core_type = TL_BEFORE_CORE_TYPES,
                          .pinned = tl_meter_has(p->meter, TALLY_PINNED)};
    int status = choose_core_types(p) ? 0 : -EINVAL;
    while (!status && tl_next_core_type(&p->set, &where.core_type)) {
        groups[opened].counters = p->counters[opened];
        status = tl_group_open(&groups[opened], &p->set, &where);
        p->refused = TL_MIN(groups[opened].count, p->set.count - 1);
        opened += !status;
    }
    /* An event of one core type rightly stays idle while we are on another. */
    if (!status && must_run && p->set.on_cores && p->set.any_core)
        status = see_it_run(p, groups, opened);
    while (opened)
        tl_group_close(&groups[--opened], true);
    return status;
}

static bool means_no_such_event(int status)
{
    return status == -ENOENT || status == -EINVAL || status == -EOPNOTSUPP;
}

/* Finds the event's code on one of a hybrid processor's types of core, by trying. */
static int find_code(const tl_plan *plan, tl_event *event, int core)
{
    uint32_t pmu = plan->cores.types[core];
    if (event->only_pmu && event->only_pmu != pmu)
        return -ENOENT;
    tl_event_code *code = &event->on_core[core];
    bool generic = event->type != PERF_TYPE_RAW;
    *code = generic ? (tl_event_code){event->type, event->config[0] | (uint64_t)pmu << 32}
                    : (tl_event_code){pmu, event->config[0]};
    int status = tl_event_try(event, core);
    /* Before Linux 6.6, Arm's PMUs refuse a generic event that is addressed to one of them. */
    if (status == -ENOENT && generic && tl_pmu_find_generic(plan->cores.names[core], event, code))
        status = tl_event_try(event, core);
    return status;
}

static int find_core_types(const tl_plan *plan, tl_event *event)
{
    unsigned found = 0;
    int status = 0;
    event->core_types = tl_all_core_types(plan);
    for (int core = 0; core < (int)plan->cores.count; core++) {
        status = find_code(plan, event, core);
        if (status && !means_no_such_event(status))
            return status;
        found |= status ? 0 : 1U << core;
    }
    event->core_types = found;
    return found ? 0 : status;
}

static int trial_alone(planner *p, tl_metric *metric)
{
    tl_event *event = &metric->event;
    empty_set(p);
    join(p, metric);
    if (event->top_down == TL_TOP_DOWN_SHARE && p->slots)
        join(p, p->slots);
    if (tl_all_core_types(p->plan) && is_for_any_core(p->plan, event))
        return find_core_types(p->plan, event);
    int core = tl_core_pmu_of(&p->plan->cores, event->type);
    if (tl_all_core_types(p->plan) && core >= 0) {
        event->core_types = 1U << core;
        event->on_core[core] = (tl_event_code){event->type, event->config[0]};
    }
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
    bool cannot_exclude = (status == -EINVAL || status == -EOPNOTSUPP) && !p->set.on_cores;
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
    TL_EACH_METRIC(metric, p->meter, TL_FROM_PERF)
        if (metric->event.top_down == TL_TOP_DOWN_SHARE && p->slots)
            unite(p, p->slots->index, metric->index);
}

/* It includes the unit's types of core, so that an event which one type lacks limits no others. */
static uint64_t class_of_unit(planner *p, unsigned unit)
{
    uint64_t class = SOFTWARE_CLASS, core_types = tl_all_core_types(p->plan);
    TL_EACH_METRIC(metric, p->meter, TL_FROM_PERF) {
        if (!p->waiting[metric->index] || p->unit[metric->index] != unit)
            continue;
        class = TL_MAX(class, class_of(p->plan, &metric->event));
        if (metric->event.core_types)
            core_types &= metric->event.core_types;
    }
    return class | core_types << CORE_TYPES_SHIFT;
}

/* Gathers the waiting units of the first one's class, in order, stopping before unit `end`. */
static void gather(planner *p, const tl_metric *first, unsigned end)
{
    bool taken[2 * TALLY_MAX_METRICS] = {0};
    uint64_t class = class_of_unit(p, p->unit[first->index]);
    empty_set(p);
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

static void accept_set(planner *p)
{
    TL_APPEND(&p->meter->arena, &p->plan->sets, p->set);
    for (unsigned i = 0; i < p->set.count; i++)
        p->waiting[p->set.members[i]->index] = false;
}

/* Lets a unit's metrics go their own ways. Top-down events stay together, unless they are all. */
static void split_unit(planner *p, unsigned unit)
{
    bool has_others = false;
    TL_EACH_METRIC(metric, p->meter, TL_FROM_PERF)
        has_others |=
            p->waiting[metric->index] && p->unit[metric->index] == unit && !metric->event.top_down;
    TL_EACH_METRIC(metric, p->meter, TL_FROM_PERF) {
        const tl_metric *leader =
            metric->event.top_down && has_others && p->slots ? p->slots : metric;
        if (p->unit[metric->index] == unit)
            p->unit[metric->index] = TALLY_MAX_METRICS + leader->index;
    }
}

/* Finds the largest set that starts with this metric and runs, or loses the metric. */
static void place(planner *p, tl_metric *first)
{
    for (unsigned end = UINT32_MAX; p->waiting[first->index];) {
        gather(p, first, end);
        int status = trial(p, true);
        end = p->unit[p->set.members[p->refused]->index];
        if (!status) {
            accept_set(p);
        } else if (p->set.count == 1) {
            tl_perf_explain(first, status);
            p->waiting[first->index] = false;
        } else if (end == p->unit[first->index]) {
            split_unit(p, end); /* Even this one unit is too large. */
            end = UINT32_MAX;
        }
    }
}

static int pin(planner *p, tally_error *err)
{
    empty_set(p);
    if (p->slots)
        join(p, p->slots);
    TL_EACH_METRIC(metric, p->meter, TL_FROM_PERF) {
        if (!p->waiting[metric->index])
            return tl_fail(err, ENOENT, "cannot pin '%s': %s", metric->name, metric->why);
        if (metric != p->slots)
            join(p, metric);
        int status = trial(p, true);
        if (status && p->set.count > 1 && status != -EMFILE && status != -ENFILE)
            return tl_fail(err, ENOSPC,
                           "cannot pin '%s': it does not fit beside the %u before it, as there is "
                           "no free counter; ask for fewer events, or do not pin them",
                           metric->name, p->set.count - 1);
        if (status) {
            tl_perf_explain(metric, status);
            return tl_fail(err, -status, "cannot pin '%s': %s", metric->name, metric->why);
        }
    }
    accept_set(p);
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
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF)
        if (!p->slots && metric->event.top_down == TL_TOP_DOWN_SLOTS)
            p->slots = metric;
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
