#include "measure/sampling/tracked.h"

#include "core/base/monotonic.h"
#include "measure/sampling/blocking.h"
#include <unistd.h>

enum {
    CATCHES_AT_ONCE = 256,
    FIRST_READ = 8 << 10,     /* of a blocked thread's stack */
    SETTLEMENTS_TO_WAIT = 10, /* for a stack to give to the waits that lack one */
    LEAST_BRIEF_THREADS = 16,
    BRIEF_PART = 4, /* of all the time, past which brief threads matter */
    START_UP_NS = 20000000,
    LATELY_NS = 500000000,
};

static void read_fork(tl_tracker *tracker, const tl_tracked_thread *parent,
                      const tl_perf_record *record)
{
    tl_tracked_thread *known = tl_tracked_find(tracker, record->subject_tid);
    if (known && known->first_id > record->id)
        return; /* it began while we were attaching, and has events of its own */
    if (known)
        tl_tracked_end(tracker, known, record->time); /* the record of that one's end was lost */
    bool is_process = record->subject_pid != record->pid;
    tl_tracked_thread *child =
        tl_tracked_add(tracker, is_process ? NULL : parent->process, record->subject_pid,
                       record->subject_tid, record->time);
    if (!child)
        return;
    if (is_process)
        tl_space_copy(&child->process->space, &parent->process->space);
    child->first_id = parent->first_id;
    child->account.state = TL_THREAD_RUNNABLE;
    tl_tracked_rename(tracker, child, parent->name);
}

/* Whichever thread executes a program takes its process's id, and the others are gone. */
static void read_exec(tl_tracker *tracker, const tl_perf_record *record)
{
    tl_tracked_thread *thread = tl_tracked_find(tracker, record->pid);
    tl_tracked_process *process =
        thread ? thread->process : tl_tracked_find_process(tracker, record->pid);
    if (!process || (thread && record->id < thread->first_id))
        return;
    if (!thread &&
        !(thread = tl_tracked_add(tracker, process, record->pid, record->pid, record->time)))
        return;
    for (size_t i = tracker->threads.count; process->threads > 1 && i-- > 0;)
        if (tracker->threads.items[i]->process == process && tracker->threads.items[i] != thread)
            tl_tracked_end(tracker, tracker->threads.items[i], record->time);
    tl_space_clear(&process->space);
    tl_tracked_rename(tracker, thread, record->name);
    if (thread->is_held)
        thread->account.began = thread->account.since = tl_tracker_elapsed(tracker, record->time);
    thread->is_held = false;
    thread->is_executing = true;
    thread->account.state = TL_THREAD_RUNNING;
}

static void read_sample(tl_tracker *tracker, tl_tracked_thread *thread,
                        const tl_perf_record *record)
{
    if (!tracker->start || record->time < tracker->start)
        return;
    tl_walked_stack stack = {0};
    for (; stack.depth < TL_MIN(record->kernel_depth, TL_DEEPEST_SAMPLE / 2); stack.depth++)
        stack.frames[stack.depth] =
            tl_place_in(TL_IMAGE_KERNEL, record->kernel_frames[stack.depth] - (stack.depth > 0));
    tl_walk_stack(tracker->walker, &thread->process->space, thread->tid, &record->stack, &stack);
    tracker->lately.all += record->period;
    tl_account_sample(&tracker->accounting, &thread->account,
                      tl_store_add_stack(&tracker->accounting.store, &stack), record->period,
                      tl_tracker_elapsed(tracker, record->time));
}

static void read_switch(tl_tracker *tracker, tl_tracked_thread *thread, tl_thread_state state,
                        uint64_t time)
{
    if (tracker->start)
        tl_account_switch(&tracker->accounting, &thread->account, state,
                          tl_tracker_elapsed(tracker, time));
    else
        thread->account.state = state;
}

static void read_of_thread(tl_tracker *tracker, tl_tracked_thread *thread,
                           const tl_perf_record *record)
{
    tl_tracked_thread *renamed;
    switch (record->kind) {
    case TL_RECORD_SAMPLE:
        read_sample(tracker, thread, record);
        break;
    case TL_RECORD_SWITCH_IN:
        read_switch(tracker, thread, TL_THREAD_RUNNING, record->time);
        break;
    case TL_RECORD_BLOCK:
        read_switch(tracker, thread, TL_THREAD_BLOCKED, record->time);
        break;
    case TL_RECORD_PREEMPT:
        read_switch(tracker, thread, TL_THREAD_RUNNABLE, record->time);
        break;
    case TL_RECORD_FORK:
        read_fork(tracker, thread, record);
        break;
    case TL_RECORD_EXIT:
        /* This is how Linux takes our events from a program that gains privileges. */
        tracker->gaps.privileged += thread->is_executing;
        if (thread->account.state == TL_THREAD_UNKNOWN)
            thread->account.state = TL_THREAD_RUNNING;
        tl_tracked_end(tracker, thread, record->time);
        break;
    case TL_RECORD_RENAME:
        if ((renamed = tl_tracked_find(tracker, record->subject_tid)))
            tl_tracked_rename(tracker, renamed, record->name);
        break;
    case TL_RECORD_MAP:
        thread->is_executing = false;
        tracker->has_run = true;
        tl_space_map(&thread->process->space, thread->tid, &record->code, record->time);
        break;
    default:
        break;
    }
}

void tl_tracker_read(const tl_perf_record *record, void *context)
{
    tl_tracker *tracker = context;
    if (record->kind == TL_RECORD_LOST_SAMPLES) {
        tracker->gaps.lost_samples = true;
        tracker->accounting.rest_is_kernel = false;
    } else if (record->kind == TL_RECORD_LOST_OTHERS) {
        tracker->gaps.lost_records += record->lost;
        tracker->has_lost_track = true;
    } else if (record->kind == TL_RECORD_EXEC) {
        read_exec(tracker, record);
    } else {
        tl_tracked_thread *thread = tl_tracked_find(tracker, record->tid);
        if (!thread && tracker->gaps.lost_records && record->kind == TL_RECORD_SAMPLE &&
            !tl_proc_has_ended(record->pid, record->tid))
            thread = tl_tracked_adopt(tracker, record->pid, record->tid, true, record->time);
        if (thread && record->id >= thread->first_id)
            read_of_thread(tracker, thread, record);
    }
}

static void catch_wait(tl_tracker *tracker, tl_tracked_thread *thread)
{
    tl_blocked_thread blocked;
    int status = tl_proc_blocked(thread->process->space.pid, thread->tid, &blocked);
    if (status == -EPERM && !tl_proc_has_ended(thread->process->space.pid, thread->tid)) {
        thread->was_refused = true;
        tracker->gaps.refused_threads++;
    }
    if (status)
        return;
    uint8_t bytes[FIRST_READ];
    tl_stack_copy copy = {blocked.registers, .bytes = bytes};
    copy.size = tl_proc_read_memory(thread->tid, blocked.registers.sp, bytes, sizeof bytes);
    copy.is_partial = copy.size == sizeof bytes;
    unsigned kind = TL_BLOCKED + tl_blocking_number(thread->tid, &blocked);
    uint64_t time = tl_tracker_elapsed(tracker, tl_monotonic_ns());
    tl_walked_stack stack = {0};
    tl_walk_stack(tracker->walker, &thread->process->space, thread->tid, &copy, &stack);
    tl_account_catch(&thread->account,
                     (tl_activity){tl_store_add_stack(&tracker->accounting.store, &stack), kind},
                     time);
}

void tl_tracker_catch_waits(tl_tracker *tracker)
{
    for (size_t seen = 0, tried = 0; seen < tracker->threads.count && tried < CATCHES_AT_ONCE;
         seen++) {
        tl_tracked_thread *thread =
            tracker->threads.items[tracker->next_to_catch++ % tracker->threads.count];
        if (!thread->is_held && !thread->was_refused && tl_account_wants_stack(&thread->account)) {
            catch_wait(tracker, thread);
            tried++;
        }
    }
}

/* The records that were lost may have told of an end, or of new code. */
static void recover_track(tl_tracker *tracker, uint64_t now)
{
    for (size_t i = tracker->threads.count; i-- > 0;) {
        tl_tracked_thread *thread = tracker->threads.items[i];
        if (tl_proc_has_ended(thread->process->space.pid, thread->tid))
            tl_tracked_end(tracker, thread, now);
        else if (thread->tid == thread->process->space.pid)
            tl_space_load(&thread->process->space, thread->tid);
    }
    tracker->has_lost_track = false;
}

static void prune(tl_tracker *tracker)
{
    tl_arena arena = {0};
    tl_kept_stacks kept = {0};
    TL_EACH(thread, &tracker->threads)
        tl_account_list_stacks(&(*thread)->account, &arena, &kept);
    tracker->accounting.store.failed |= arena.failed;
    tl_store_prune(&tracker->accounting.store, kept.items, kept.count);
    tl_arena_free(&arena);
}

static void settle_thread(tl_tracker *tracker, tl_tracked_thread *thread, uint64_t now,
                          bool gives_up)
{
    tl_thread_times times;
    bool has_times =
        thread->account.is_active && tl_proc_times(thread->process->space.pid, thread->tid, &times);
    times.lateness = tl_monotonic_ns() - now;
    tl_account_settle(&tracker->accounting, &thread->account, has_times ? &times : NULL,
                      tl_tracker_elapsed(tracker, now), gives_up || thread->was_refused);
}

void tl_tracker_settle(tl_tracker *tracker, uint64_t now, bool is_last)
{
    if (tracker->has_lost_track)
        recover_track(tracker, now);
    if (!tracker->start)
        return;
    bool gives_up = is_last || ++tracker->settlements % SETTLEMENTS_TO_WAIT == 0;
    for (size_t i = 0; i < tracker->threads.count; i++)
        if (!tracker->threads.items[i]->is_held)
            settle_thread(tracker, tracker->threads.items[i], now, gives_up);
    tracker->accounting.settled = tl_tracker_elapsed(tracker, now);
    tracker->accounting.rest_is_kernel = !tracker->sees_kernel;
    if (tl_store_needs_pruning(&tracker->accounting.store))
        prune(tracker);
}

bool tl_tracker_sees_brief_threads(tl_tracker *tracker, uint64_t now)
{
    bool matter = tracker->lately.threads >= LEAST_BRIEF_THREADS &&
                  tracker->lately.brief > tracker->lately.all / BRIEF_PART;
    tracker->has_brief_threads |= matter;
    if (now - tracker->lately.began >= LATELY_NS) {
        tracker->has_brief_threads = matter;
        memset(&tracker->lately, 0, sizeof tracker->lately);
        tracker->lately.began = now;
    }
    return tracker->has_brief_threads;
}

tl_survivors tl_tracker_survivors(const tl_tracker *tracker)
{
    tl_survivors survivors = {.any = tracker->threads.count && tracker->has_run};
    for (size_t i = 0; survivors.any && i < tracker->threads.count; i++) {
        const tl_tracked_thread *thread = tracker->threads.items[i];
        pid_t pid = thread->process->space.pid, session = getsid(pid);
        if (!survivors.daemon && session > 0 && session != getsid(0))
            survivors.daemon = pid;
        survivors.are_starting |=
            thread->account.state != TL_THREAD_BLOCKED && thread->account.ran < START_UP_NS;
    }
    return survivors;
}
