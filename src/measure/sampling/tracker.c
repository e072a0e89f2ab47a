#include "measure/sampling/tracker.h"

#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "measure/sampling/blocking.h"
#include <stdlib.h>
#include <unistd.h>

enum {
    CATCHES_AT_ONCE = 256,
    FIRST_READ = 8 << 10,     /* of a blocked thread's stack */
    SETTLEMENTS_TO_WAIT = 10, /* for a stack to give to the waits that lack one */
    PERIODS_IN_BRIEF_LIFE = 3,
    LEAST_BRIEF_THREADS = 16,
    BRIEF_PART = 4, /* of all the time, past which brief threads matter */
    LATELY_NS = 500000000,
};

typedef struct tracked_process {
    tl_address_space space;
    char name[TL_THREAD_NAME_SIZE];
    size_t threads;
} tracked_process;

typedef struct tl_tracked_thread {
    pid_t tid;
    tracked_process *process;
    char name[TL_THREAD_NAME_SIZE];
    uint64_t first_id;
    bool is_held, was_refused;
    tl_account account;
} tracked_thread;

static size_t position_of(const tl_tracker *tracker, pid_t tid)
{
    size_t low = 0;
    for (size_t high = tracker->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (tracker->threads[middle]->tid < tid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static tracked_thread *find_thread(const tl_tracker *tracker, pid_t tid)
{
    size_t at = position_of(tracker, tid);
    return at < tracker->count && tracker->threads[at]->tid == tid ? tracker->threads[at] : NULL;
}

bool tl_tracker_has(const tl_tracker *tracker, pid_t tid)
{
    return find_thread(tracker, tid);
}

static tracked_process *find_process(const tl_tracker *tracker, pid_t pid)
{
    for (size_t i = 0; i < tracker->count; i++)
        if (tracker->threads[i]->process->space.pid == pid)
            return tracker->threads[i]->process;
    return NULL;
}

static uint64_t since_start(const tl_tracker *tracker, uint64_t time)
{
    return tracker->start && time > tracker->start ? time - tracker->start : 0;
}

static void describe_in_row(tl_tracker *tracker, const tracked_thread *thread)
{
    tl_thread_row *row = &tracker->accounting.store.rows[thread->account.row];
    if (thread->account.row == TL_SHARED_ROW)
        return;
    row->tid = thread->tid;
    row->pid = thread->process->space.pid;
    memcpy(row->name, thread->name, sizeof row->name);
    memcpy(row->process, thread->process->name, sizeof row->process);
}

static void set_name(tl_tracker *tracker, tracked_thread *thread, const char *name)
{
    tl_format(thread->name, sizeof thread->name, "%s", name);
    if (thread->tid == thread->process->space.pid)
        memcpy(thread->process->name, thread->name, sizeof thread->name);
    describe_in_row(tracker, thread);
}

static void open_account(tl_tracker *tracker, tracked_thread *thread, uint64_t time)
{
    thread->account = (tl_account){.row = tl_store_add_row(&tracker->accounting.store),
                                   .state = thread->account.state,
                                   .began = time,
                                   .since = time};
    describe_in_row(tracker, thread);
    tracker->thread_total++;
    tracker->process_total += thread->tid == thread->process->space.pid;
}

static bool make_room(tl_tracker *tracker)
{
    if (tracker->count < tracker->capacity)
        return true;
    size_t capacity = 2 * tracker->capacity + 16;
    tracked_thread **larger = realloc(tracker->threads, capacity * sizeof(tracked_thread *));
    if (larger) {
        tracker->threads = larger;
        tracker->capacity = capacity;
    }
    return larger;
}

/* With no `process`, the thread gets a new one. NULL when out of memory. */
static tracked_thread *add_thread(tl_tracker *tracker, tracked_process *process, pid_t pid,
                                  pid_t tid, uint64_t time)
{
    tracked_thread *thread = make_room(tracker) ? calloc(1, sizeof *thread) : NULL;
    if (thread && !process && (process = calloc(1, sizeof *process)))
        process->space = (tl_address_space){&tracker->images, .pid = pid};
    if (!thread || !process) {
        free(thread);
        tracker->accounting.store.failed = true;
        return NULL;
    }
    process->threads++;
    thread->tid = tid;
    thread->process = process;
    size_t at = position_of(tracker, tid);
    memmove(&tracker->threads[at + 1], &tracker->threads[at],
            (tracker->count++ - at) * sizeof(tracked_thread *));
    tracker->threads[at] = thread;
    if (tracker->start)
        open_account(tracker, thread, since_start(tracker, time));
    return thread;
}

static void forget_thread(tl_tracker *tracker, tracked_thread *thread)
{
    size_t at = position_of(tracker, thread->tid);
    memmove(&tracker->threads[at], &tracker->threads[at + 1],
            (--tracker->count - at) * sizeof(tracked_thread *));
    if (!--thread->process->threads) {
        tl_space_clear(&thread->process->space);
        free(thread->process);
    }
    free(thread);
}

static void end_thread(tl_tracker *tracker, tracked_thread *thread, uint64_t time)
{
    if (tracker->start) {
        tl_account_settle(&tracker->accounting, &thread->account, NULL, since_start(tracker, time),
                          true);
        tl_store_end_row(&tracker->accounting.store, thread->account.row);
        if (thread->account.ran < PERIODS_IN_BRIEF_LIFE * tracker->accounting.period) {
            tracker->lately.brief += thread->account.ran;
            tracker->lately.all +=
                thread->account.ran - TL_MIN(thread->account.sampled, thread->account.ran);
            tracker->lately.threads++;
        }
    }
    forget_thread(tracker, thread);
}

void tl_tracker_free(tl_tracker *tracker)
{
    while (tracker->count)
        forget_thread(tracker, tracker->threads[tracker->count - 1]);
    free(tracker->threads);
    free(tracker->walker);
    tl_images_close(&tracker->images);
    tl_store_free(&tracker->accounting.store);
}

static tracked_thread *adopt(tl_tracker *tracker, pid_t pid, pid_t tid, bool loads_code,
                             uint64_t time)
{
    tracked_process *known = find_process(tracker, pid);
    tracked_thread *thread = add_thread(tracker, known, pid, tid, time);
    if (!thread)
        return NULL;
    if (!known && loads_code)
        tl_space_load(&thread->process->space, tid);
    char name[TL_THREAD_NAME_SIZE];
    tl_proc_name(pid, pid, thread->process->name);
    tl_proc_name(pid, tid, name);
    set_name(tracker, thread, name);
    return thread;
}

void tl_tracker_add(tl_tracker *tracker, pid_t pid, pid_t tid, uint64_t first_id, bool is_held)
{
    tracked_thread *thread = adopt(tracker, pid, tid, !is_held, 0);
    if (thread) {
        thread->first_id = first_id;
        thread->is_held = is_held;
        tracker->has_run = !is_held;
    }
}

void tl_tracker_start(tl_tracker *tracker, uint64_t now)
{
    tracker->start = now;
    tracker->gaps.lost_samples = 0;
    for (size_t i = 0; i < tracker->count; i++) {
        tracked_thread *thread = tracker->threads[i];
        open_account(tracker, thread, 0);
        tl_proc_times(thread->process->space.pid, thread->tid, &thread->account.first_times);
    }
}

static void read_fork(tl_tracker *tracker, const tracked_thread *parent,
                      const tl_perf_record *record)
{
    tracked_thread *known = find_thread(tracker, record->subject_tid);
    if (known && known->first_id > record->id)
        return; /* it began while we were attaching, and has events of its own */
    if (known)
        end_thread(tracker, known, record->time); /* the record of that one's end was lost */
    bool is_process = record->subject_pid != record->pid;
    tracked_thread *child = add_thread(tracker, is_process ? NULL : parent->process,
                                       record->subject_pid, record->subject_tid, record->time);
    if (!child)
        return;
    if (is_process)
        tl_space_copy(&child->process->space, &parent->process->space);
    child->first_id = parent->first_id;
    child->account.state = TL_THREAD_RUNNABLE;
    set_name(tracker, child, parent->name);
}

/* Whichever thread executes a program takes its process's id, and the others are gone. */
static void read_exec(tl_tracker *tracker, const tl_perf_record *record)
{
    tracked_thread *thread = find_thread(tracker, record->pid);
    tracked_process *process = thread ? thread->process : find_process(tracker, record->pid);
    if (!process || (thread && record->id < thread->first_id))
        return;
    if (!thread && !(thread = add_thread(tracker, process, record->pid, record->pid, record->time)))
        return;
    for (size_t i = tracker->count; process->threads > 1 && i-- > 0;)
        if (tracker->threads[i]->process == process && tracker->threads[i] != thread)
            end_thread(tracker, tracker->threads[i], record->time);
    tl_space_clear(&process->space);
    set_name(tracker, thread, record->name);
    if (thread->is_held)
        thread->account.began = thread->account.since = since_start(tracker, record->time);
    thread->is_held = false;
    tracker->has_run = true;
    thread->account.state = TL_THREAD_RUNNING;
}

static void read_sample(tl_tracker *tracker, tracked_thread *thread, const tl_perf_record *record)
{
    if (!tracker->start || record->time < tracker->start)
        return;
    tl_walked_stack stack;
    stack.recursive = false;
    for (stack.depth = 0; stack.depth < TL_MIN(record->kernel_depth, TL_DEEPEST_SAMPLE / 2);
         stack.depth++)
        stack.frames[stack.depth] =
            tl_place_in(TL_IMAGE_KERNEL, record->kernel_frames[stack.depth] - (stack.depth > 0));
    tl_walk_stack(tracker->walker, &thread->process->space, thread->tid, &record->stack, &stack);
    tracker->lately.all += record->period;
    tl_account_sample(&tracker->accounting, &thread->account,
                      tl_store_add_stack(&tracker->accounting.store, &stack), record->period,
                      since_start(tracker, record->time));
}

static void read_switch(tl_tracker *tracker, tracked_thread *thread, tl_thread_state state,
                        uint64_t time)
{
    if (tracker->start)
        tl_account_switch(&tracker->accounting, &thread->account, state,
                          since_start(tracker, time));
    else
        thread->account.state = state;
}

static void read_of_thread(tl_tracker *tracker, tracked_thread *thread,
                           const tl_perf_record *record)
{
    tracked_thread *renamed;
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
        /* When another thread executes a program, it takes over the first one's id. */
        if (thread->process->threads == 1 && !tl_proc_has_ended(record->pid, record->tid))
            tracker->gaps.privileged++;
        if (thread->account.state == TL_THREAD_UNKNOWN)
            thread->account.state = TL_THREAD_RUNNING;
        end_thread(tracker, thread, record->time);
        break;
    case TL_RECORD_RENAME:
        if ((renamed = find_thread(tracker, record->subject_tid)))
            set_name(tracker, renamed, record->name);
        break;
    case TL_RECORD_MAP:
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
        tracker->gaps.lost_samples += record->lost;
        tracker->accounting.rest_is_kernel = false;
    } else if (record->kind == TL_RECORD_LOST_OTHERS) {
        tracker->gaps.lost_records += record->lost;
        tracker->has_lost_track = true;
    } else if (record->kind == TL_RECORD_EXEC) {
        read_exec(tracker, record);
    } else {
        tracked_thread *thread = find_thread(tracker, record->tid);
        if (!thread && tracker->gaps.lost_records && record->kind == TL_RECORD_SAMPLE &&
            !tl_proc_has_ended(record->pid, record->tid))
            thread = adopt(tracker, record->pid, record->tid, true, record->time);
        if (thread && record->id >= thread->first_id)
            read_of_thread(tracker, thread, record);
    }
}

static void catch_wait(tl_tracker *tracker, tracked_thread *thread)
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
    uint64_t time = since_start(tracker, tl_monotonic_ns());
    tl_walked_stack stack;
    stack.depth = 0;
    stack.recursive = false;
    tl_walk_stack(tracker->walker, &thread->process->space, thread->tid, &copy, &stack);
    tl_account_catch(&thread->account,
                     (tl_activity){tl_store_add_stack(&tracker->accounting.store, &stack), kind},
                     time);
}

void tl_tracker_catch_waits(tl_tracker *tracker)
{
    for (size_t seen = 0, tried = 0; seen < tracker->count && tried < CATCHES_AT_ONCE; seen++) {
        tracked_thread *thread = tracker->threads[tracker->next_to_catch++ % tracker->count];
        if (!thread->is_held && !thread->was_refused && tl_account_wants_stack(&thread->account)) {
            catch_wait(tracker, thread);
            tried++;
        }
    }
}

/* The records that were lost may have told of an end, or of new code. */
static void recover_track(tl_tracker *tracker, uint64_t now)
{
    for (size_t i = tracker->count; i-- > 0;) {
        tracked_thread *thread = tracker->threads[i];
        if (tl_proc_has_ended(thread->process->space.pid, thread->tid))
            end_thread(tracker, thread, now);
        else if (thread->tid == thread->process->space.pid)
            tl_space_load(&thread->process->space, thread->tid);
    }
    tracker->has_lost_track = false;
}

typedef struct kept_stacks {
    tl_arena arena;
    TL_LIST(tl_stack_id *) all;
} kept_stacks;

static void keep_stack(tl_stack_id *stack, void *context)
{
    kept_stacks *kept = context;
    if (*stack)
        TL_APPEND(&kept->arena, &kept->all, stack);
}

static void prune(tl_tracker *tracker)
{
    kept_stacks kept = {0};
    for (size_t i = 0; i < tracker->count; i++)
        tl_account_each_stack(&tracker->threads[i]->account, keep_stack, &kept);
    tracker->accounting.store.failed |= kept.arena.failed;
    tl_store_prune(&tracker->accounting.store, kept.all.items, kept.all.count);
    tl_arena_free(&kept.arena);
}

static void settle_thread(tl_tracker *tracker, tracked_thread *thread, uint64_t now, bool gives_up)
{
    tl_thread_times times;
    bool has_times =
        thread->account.is_active && tl_proc_times(thread->process->space.pid, thread->tid, &times);
    times.lateness = tl_monotonic_ns() - now;
    tl_account_settle(&tracker->accounting, &thread->account, has_times ? &times : NULL,
                      since_start(tracker, now), gives_up || thread->was_refused);
}

void tl_tracker_settle(tl_tracker *tracker, uint64_t now, bool is_last)
{
    if (tracker->has_lost_track)
        recover_track(tracker, now);
    if (!tracker->start)
        return;
    bool gives_up = is_last || ++tracker->settlements % SETTLEMENTS_TO_WAIT == 0;
    for (size_t i = 0; i < tracker->count; i++)
        if (!tracker->threads[i]->is_held)
            settle_thread(tracker, tracker->threads[i], now, gives_up);
    tracker->accounting.settled = since_start(tracker, now);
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

pid_t tl_tracker_find_daemon(const tl_tracker *tracker)
{
    for (size_t i = 0; i < tracker->count; i++) {
        pid_t pid = tracker->threads[i]->process->space.pid, session = getsid(pid);
        if (session > 0 && session != getsid(0))
            return pid;
    }
    return 0;
}
