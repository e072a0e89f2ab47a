/* While a task runs, it is a span of its name. Beneath that lies a floor: a frame that keeps the
 * thread's own spans from being charged for it (see span/park.h). At a suspend, the spans above the
 * floor are parked in the task's record, and at a resume they are put on the new thread.
 *
 * Each function takes a NULL thread when nothing can be recorded, and then only keeps the task's
 * state right. */
#include "runtime/flow/owner.h"
#include "runtime/flow/probe.h"
#include "runtime/flow/task_pool.h"
#include "runtime/span/park.h"
#include "runtime/span/stack.h"

enum { ENDINGS = TL_TASK_TO_FINISH | TL_TASK_TO_CANCEL };

static const void *this_runner(void)
{
    return TL_THREAD_MARK(tl_this_thread);
}

static uint64_t state_for(tally_task handle, uint64_t flags)
{
    return handle.token << TL_TASK_FLAG_BITS | flags;
}

/* The floor's marker is the record's address. That of the task's own span is one more. */
static uintptr_t floor_marker(const tl_open_task *task)
{
    return (uintptr_t)task;
}

static tl_parked *parked_at(const tl_open_task *task, size_t index)
{
    return (tl_parked *)(task->parked + index * task->stride);
}

tally_task tally_task_start(const char *name)
{
    static const tl_topic_type type = {TL_TASKS, sizeof(tl_topic), NULL};
    static _Atomic uint64_t numbers;
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner)
        return owner->task_start(name);
    tally_task handle = {0};
    tl_span_thread *thread = tl_probe_begin();
    const tl_topic *topic = thread ? tl_topic_get(thread, &type, name) : NULL;
    tl_open_task *task = topic ? tl_task_take(&handle.token) : NULL;
    if (task) {
        task->number = ++numbers;
        task->depth = 0;
        task->last_thread = 0;
        TL_RELEASE(task->topic, topic); /* pairs with collect.c */
        TL_SET(task->started, tl_ticks(thread));
        TL_RELEASE(task->state, state_for(handle, TL_TASK_WAITING)); /* pairs with `take_over` */
        tl_count(thread, topic, TL_STARTED, 1);
    }
    tl_probe_end(thread);
    return handle;
}

static bool take_over(tl_open_task *task, tally_task handle)
{
    uint64_t waiting = state_for(handle, TL_TASK_WAITING);
    if (!atomic_compare_exchange_strong(&task->state, &waiting, state_for(handle, TL_TASK_RUNNING)))
        return false;
    TL_SET(task->runner, this_runner());
    task->scoped = false;
    return true;
}

static bool is_running_here(const tl_open_task *task, tally_task handle)
{
    return (task->state & ~(uint64_t)ENDINGS) == state_for(handle, TL_TASK_RUNNING) &&
           TL_GET(task->runner) == this_runner();
}

/* Puts the task's spans on the thread. */
static void attach(tl_span_thread *thread, tl_open_task *task)
{
    if (!thread || !tl_stack_push_floor(thread, floor_marker(task), task->number))
        return;
    if (!task->depth)
        tl_stack_reopen(thread, TL_GET(task->topic)->name, floor_marker(task) + 1, 1);
    bool stale = task->generation != thread->generation;
    while (task->depth && tl_unpark(thread, parked_at(task, task->depth - 1), stale))
        task->depth--;
    task->depth = 0;
}

static void enlarge(void *argument)
{
    tl_open_task *task = argument;
    size_t room = TL_MAX(task->depth * task->stride, 2 * task->room);
    char *larger = tl_flow_alloc(room);
    if (larger) {
        task->parked = larger;
        task->room = room;
    }
}

static bool make_room(tl_span_thread *thread, tl_open_task *task, size_t depth)
{
    task->stride = tl_parked_size(thread->columns);
    task->depth = depth;
    if (depth * task->stride > task->room)
        tl_run_aside(thread, enlarge, task);
    return depth * task->stride <= task->room;
}

/* Takes the task's spans off the thread. Another task that was left running above it loses its
 * spans. */
static void detach(tl_span_thread *thread, tl_open_task *task)
{
    const tl_open_span *floor = thread ? tl_stack_find(thread, floor_marker(task)) : NULL;
    if (!floor)
        return;
    const tl_open_span *last = floor;
    while (last < TL_GET(thread->top) && !tl_frame_is_floor(thread, last + 1))
        last++;
    tl_stack_abandon(thread, last);
    size_t depth = make_room(thread, task, (size_t)(last - floor)) ? (size_t)(last - floor) : 0;
    for (size_t i = 0; i < depth; i++)
        tl_park(thread, i ? parked_at(task, i - 1) : NULL, parked_at(task, i));
    task->depth = depth;
    task->generation = thread->generation;
    tl_stack_end(thread, floor_marker(task));
}

/* Ending the task's span goes deep into the host's stack, so this frame is kept out from under it.
 */
TL_NOINLINE static void count_end(tl_span_thread *thread, const tl_open_task *task, uint64_t now,
                                  int64_t running)
{
    const tl_topic *topic = TL_GET(task->topic);
    bool cancelled = task->state & TL_TASK_TO_CANCEL;
    uint64_t started = TL_GET(task->started);
    int64_t latency = tl_between(thread, started, now);
    running = TL_MIN(running, latency);
    tl_share *share = tl_share_of(thread, topic);
    if (share) {
        TL_BUMP(share->counts[cancelled ? TL_CANCELLED : TL_DONE], 1);
        tl_add_duration(thread, &share->durations[TL_LATENCY], latency);
        tl_add_duration(thread, &share->durations[TL_RUNNING], running);
        tl_add_duration(thread, &share->durations[TL_WAITING], latency - running);
    }
    tl_timeline_add(thread, (tl_raw_event){tl_fine_time(started, thread->scale),
                                           tl_fine_time(now, thread->scale), task->number,
                                           topic->name, TL_TASK_EVENT, .unfinished = cancelled});
}

static void record_end(tl_span_thread *thread, const tl_open_task *task)
{
    const tl_open_span *own = tl_stack_find(thread, floor_marker(task) + 1);
    uint64_t now = tl_ticks(thread);
    int64_t running = own ? tl_frame_elapsed(thread, own, tl_fine_time(now, thread->scale)) : 0;
    tl_stack_end(thread, floor_marker(task) + 1);
    count_end(thread, task, now, running);
    tl_stack_end(thread, floor_marker(task));
}

/* For a task that is running here, and has been told how to end. */
static void end_here(tl_span_thread *thread, tl_open_task *task)
{
    if (thread && !tl_stack_find(thread, floor_marker(task)))
        attach(thread, task);
    if (thread)
        record_end(thread, task);
    TL_SET(task->runner, NULL);
    tl_task_give_back(task);
}

static bool resume(tally_task handle, bool scoped)
{
    tl_open_task *task = tl_task_of(handle.token);
    if (!task || !take_over(task, handle)) {
        if (handle.token)
            tl_span_troubles[TL_STRAY_TASK] = true;
        return false;
    }
    task->scoped = scoped;
    tl_span_thread *thread = tl_probe_continue();
    tl_share *share = tl_share_of(thread, TL_GET(task->topic));
    if (share) {
        TL_BUMP(share->counts[TL_RESUMES], 1);
        TL_BUMP(share->counts[TL_MIGRATIONS], task->last_thread && task->last_thread != thread->id);
        task->last_thread = thread->id;
    }
    attach(thread, task);
    tl_probe_end(thread);
    return true;
}

static void suspend(tl_open_task *task, tally_task handle)
{
    tl_span_thread *thread = tl_probe_continue();
    uint64_t running = state_for(handle, TL_TASK_RUNNING);
    if (task->state == running)
        detach(thread, task);
    TL_SET(task->runner, NULL);
    if (!atomic_compare_exchange_strong(&task->state, &running, state_for(handle, TL_TASK_WAITING)))
        end_here(thread, task);
    tl_probe_end(thread);
}

static void end(tally_task handle, uint64_t ending)
{
    tl_open_task *task = tl_task_of(handle.token);
    if (!task)
        return;
    uint64_t waiting = state_for(handle, TL_TASK_WAITING),
             running = state_for(handle, TL_TASK_RUNNING);
    uint64_t state = task->state;
    bool here = is_running_here(task, handle) && !task->scoped;
    while ((state == waiting || state == running) &&
           !atomic_compare_exchange_weak(&task->state, &state, running | ending))
        continue;
    if (state != waiting && !here)
        return;
    tl_span_thread *thread = tl_probe_continue();
    end_here(thread, task);
    tl_probe_end(thread);
}

void tally_task_resume(tally_task task)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    owner ? owner->task_resume(task) : (void)resume(task, false);
}

tally_task tally_task_enter_(tally_task task)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner)
        return owner->task_enter(task);
    return resume(task, true) ? task : (tally_task){0};
}

/* A scheduler need not know that the fibre which it switched from has ended its task. */
void tally_task_suspend(tally_task task)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    tl_open_task *open = tl_task_of(task.token);
    if (owner)
        owner->task_suspend(task);
    else if (open && is_running_here(open, task))
        suspend(open, task);
    else if (open && open->state == state_for(task, TL_TASK_RUNNING))
        tl_span_troubles[TL_STRAY_TASK] = true;
}

void tally_task_leave_(const tally_task *task)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    tl_open_task *open = tl_task_of(task->token);
    if (owner)
        owner->task_leave(task);
    else if (open && is_running_here(open, *task))
        suspend(open, *task);
}

void tally_task_finish(tally_task task)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    owner ? owner->task_finish(task) : end(task, TL_TASK_TO_FINISH);
}

void tally_task_cancel(tally_task task)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    owner ? owner->task_cancel(task) : end(task, TL_TASK_TO_CANCEL);
}
