#include "core/view/sampled_threads.h"

#include "core/base/index.h"
#include "core/view/frames.h"
#include "core/view/text.h"

enum { USUAL_LIMIT = 10, LIMIT_WHEN_ASKED = 50, PLACES_SHOWN = 3 };

typedef enum thread_grouping { BY_THREAD, BY_NAME, BY_PROCESS } thread_grouping;

/* Where some threads spent time: a function, or a wait. */
typedef struct time_spent {
    const char *place;
    size_t group;
    double time;
} time_spent;

typedef struct thread_group {
    const char *name, *process;
    uint64_t threads;
    tl_elapsed elapsed;
    time_spent top[PLACES_SHOWN];
} thread_group;

typedef TL_LIST(thread_group) thread_groups;

void tl_elapsed_add(tl_elapsed *elapsed, const tl_run_site *site, double time)
{
    if (!site->state)
        elapsed->running += time;
    else if (strcmp(site->state, TL_STATE_RUNNABLE) == 0)
        elapsed->runnable += time;
    else
        elapsed->blocked += time;
}

void tl_row_set_elapsed(tl_section *section, const tl_elapsed *elapsed)
{
    tl_row_set(section, TL_RUNNING_TIME, "ns", TL_RUNNING_TOTAL, elapsed->running);
    tl_row_set(section, TL_RUNNABLE_TIME, "ns", TL_RUNNING_TOTAL, elapsed->runnable);
    tl_row_set(section, TL_BLOCKED_TIME, "ns", TL_RUNNING_TOTAL, elapsed->blocked);
}

const char *tl_sampled_thread_title(tl_arena *arena, const tl_run_sampled_thread *thread)
{
    return thread->tid
               ? tl_arena_format(arena, "%s %llu", thread->name, (unsigned long long)thread->tid)
               : thread->name;
}

static const char *process_title(tl_arena *arena, const tl_run_sampled_thread *thread)
{
    return thread->pid && thread->process
               ? tl_arena_format(arena, "%s %llu", thread->process, (unsigned long long)thread->pid)
               : NULL;
}

/* The members of a pool differ only in the numbers at the ends of their names. */
static const char *pool_name(tl_arena *arena, const char *name)
{
    size_t length = strlen(name);
    while (length && strchr("0123456789", name[length - 1]))
        length--;
    return length && name[length] ? tl_arena_format(arena, "%.*s*", (int)length, name) : name;
}

/* Returns the group of each thread. */
static size_t *form_groups(tl_arena *arena, const tl_run_slicing *slicing, thread_grouping grouping,
                           thread_groups *groups)
{
    tl_index index = {.arena = arena};
    size_t *places = tl_arena_alloc(arena, slicing->threads.count + 1, sizeof *places);
    for (size_t i = 0; places && i < slicing->threads.count; i++) {
        const tl_run_sampled_thread *thread = &slicing->threads.items[i];
        const char *name = tl_sampled_thread_title(arena, thread);
        const char *process = process_title(arena, thread);
        if (grouping == BY_NAME)
            name = pool_name(arena, thread->name);
        else if (grouping == BY_PROCESS && process)
            name = process;
        thread_group *group = TL_INDEXED(&index, groups, name, 0);
        if (!group)
            return NULL;
        bool is_first_of_name = grouping == BY_NAME && !group->name;
        group->name = is_first_of_name ? thread->name : name;
        group->process = grouping == BY_THREAD ? process : NULL;
        places[i] = (size_t)(group - groups->items);
    }
    return places;
}

static const char *place_of(tl_arena *arena, const tl_run_site *site)
{
    if (site->state)
        return tl_site_state(arena, site);
    return site->frames.count ? tl_brief_function(arena, site->frames.items->function)
                              : "[no stack]";
}

static void keep_if_top(thread_group *group, time_spent spent)
{
    for (size_t i = 0; i < PLACES_SHOWN; i++) {
        if (spent.time > group->top[i].time) {
            time_spent displaced = group->top[i];
            group->top[i] = spent;
            spent = displaced;
        }
    }
}

static thread_groups add_up(tl_arena *arena, const tl_run_cpu *profile, thread_grouping grouping)
{
    const tl_run_slicing *slicing = profile->slicing;
    thread_groups groups = {0};
    const size_t *group_of = form_groups(arena, slicing, grouping, &groups);
    bool *is_counted = tl_arena_alloc(arena, slicing->threads.count + 1, sizeof *is_counted);
    tl_index index = {.arena = arena};
    TL_LIST(time_spent) all = {0};
    TL_EACH(site, &profile->stacks) {
        const char *place = place_of(arena, site);
        TL_EACH_SLICE(slice, site) {
            size_t thread = tl_slice_thread(slicing, slice);
            double time = slice[TL_SLICE_TIME];
            if (arena->failed || thread == slicing->threads.count || !(time > 0))
                continue;
            thread_group *group = &groups.items[group_of[thread]];
            group->threads +=
                is_counted[thread] ? 0 : TL_MAX(slicing->threads.items[thread].ended, 1);
            is_counted[thread] = true;
            tl_elapsed_add(&group->elapsed, site, time);
            time_spent *spent = TL_INDEXED(&index, &all, place, group_of[thread]);
            if (spent)
                *spent = (time_spent){place, group_of[thread], spent->time + time};
        }
    }
    TL_EACH(spent, &all)
        keep_if_top(&groups.items[spent->group], *spent);
    return groups;
}

static double whole_time(const thread_group *group)
{
    return group->elapsed.running + group->elapsed.runnable + group->elapsed.blocked;
}

/* The busiest come first, so that idle ones do not push them out of sight. */
static int by_running(const void *left, const void *right, TL_UNUSED const void *context)
{
    const thread_group *a = left, *b = right;
    int order = TL_ORDER(b->elapsed.running, a->elapsed.running);
    return order ? order : TL_ORDER(whole_time(b), whole_time(a));
}

static void put_groups(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column of_cpu[] = {
        {"CPU time", TL_METRIC_CPU_TIME, TL_STAT_VALUE},
        {"share", TL_METRIC_CPU_TIME, TL_AS_SHARE | TL_UNMARKED},
        {"threads", "threads", TL_STAT_VALUE},
        {"process", "process", TL_WORDS},
        {0}};
    static const tl_layout_column of_wall[] = {{"threads", "threads", TL_STAT_VALUE},
                                               {"elapsed", TL_METRIC_TIME, TL_STAT_VALUE},
                                               {"running", TL_RUNNING_TIME, TL_UNLESS_ZERO},
                                               {"runnable", TL_RUNNABLE_TIME, TL_UNLESS_ZERO},
                                               {"blocked", TL_BLOCKED_TIME, TL_UNLESS_ZERO},
                                               {"process", "process", TL_WORDS},
                                               {0}};
    tl_layout layout = {section->kind->noun,
                        section->source == section->run->stacks.wall ? of_wall : of_cpu,
                        .limit = section->view->threads ? LIMIT_WHEN_ASKED : USUAL_LIMIT};
    tl_text_section(printer, section, &layout);
    tl_printer_gap(printer);
}

static void add_places(tl_section *section, const thread_group *group)
{
    const char *text = NULL;
    for (size_t i = 0; i < PLACES_SHOWN && group->top[i].place; i++)
        text = tl_joined(section->arena, text, ", ",
                         tl_arena_format(section->arena, "%s %s", group->top[i].place,
                                         tl_percent(group->top[i].time / whole_time(group)).text));
    tl_row_add_remark(section, TL_DIM, text);
}

static void add_groups(tl_report *report, const tl_section_kind *kind, const tl_run_cpu *profile,
                       thread_grouping grouping)
{
    thread_groups groups = add_up(report->arena, profile, grouping);
    TL_SORT(report->arena, &groups, by_running);
    tl_section *section = tl_section_add(report, kind, groups.count);
    section->source = profile;
    TL_EACH(group, &groups) {
        if (!group->threads)
            continue;
        tl_row_add(section, group->name, NULL)->detail = group->process;
        if (profile == report->run->stacks.wall) {
            tl_row_set(section, TL_METRIC_TIME, "ns", TL_RUNNING_TOTAL, whole_time(group));
            tl_row_set_elapsed(section, &group->elapsed);
        } else {
            tl_row_set(section, TL_METRIC_CPU_TIME, "ns", TL_RUNNING_TOTAL, group->elapsed.running);
        }
        if (grouping != BY_THREAD)
            tl_row_set(section, "threads", "count", TL_LEVEL, (double)group->threads);
        if (group->process && profile->processes > 1 && profile->threads > profile->processes)
            tl_row_set_text(section, "process", TL_DIM, group->process);
        if (grouping == BY_THREAD)
            add_places(section, group);
    }
    TL_EACH(column, &section->columns)
        column->whole = profile->time;
}

void tl_report_add_sampled_threads(tl_report *report, const tl_run_cpu *profile)
{
    static const tl_section_kind kinds[][2] = {
        {{"sampled-process", "CPU time by process", "process", TL_LONG_TAIL, put_groups},
         {"sampled-thread", "CPU time by thread", "thread", TL_LONG_TAIL, put_groups}},
        {{"wall-process", "Elapsed time by process", "process", TL_LONG_TAIL, put_groups},
         {"wall-thread", "Elapsed time by thread", "thread", TL_LONG_TAIL, put_groups}}};
    bool is_wall = profile == report->run->stacks.wall;
    bool wants_each = report->view->threads || report->has_everything;
    if (!profile->slicing)
        return;
    if (wants_each && profile->processes > 1 && profile->threads > profile->processes)
        add_groups(report, &kinds[is_wall][0], profile, BY_PROCESS);
    if (wants_each || is_wall)
        add_groups(report, &kinds[is_wall][1], profile, wants_each ? BY_THREAD : BY_NAME);
}
