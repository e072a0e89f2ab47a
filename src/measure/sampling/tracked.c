#include "measure/sampling/tracked.h"

#include "core/base/format.h"
#include <stdlib.h>

enum { PERIODS_IN_BRIEF_LIFE = 3 };

static size_t position_of(const tl_tracker *tracker, pid_t tid)
{
    size_t low = 0;
    for (size_t high = tracker->threads.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (tracker->threads.items[middle]->tid < tid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

tl_tracked_thread *tl_tracked_find(const tl_tracker *tracker, pid_t tid)
{
    size_t at = position_of(tracker, tid);
    return at < tracker->threads.count && tracker->threads.items[at]->tid == tid
               ? tracker->threads.items[at]
               : NULL;
}

tl_tracked_process *tl_tracked_find_process(const tl_tracker *tracker, pid_t pid)
{
    for (size_t i = 0; i < tracker->threads.count; i++)
        if (tracker->threads.items[i]->process->space.pid == pid)
            return tracker->threads.items[i]->process;
    return NULL;
}

uint64_t tl_tracker_elapsed(const tl_tracker *tracker, uint64_t time)
{
    return tracker->start && time > tracker->start ? time - tracker->start : 0;
}

static void describe_in_row(tl_tracker *tracker, const tl_tracked_thread *thread)
{
    tl_thread_row *row = &tracker->accounting.store.rows[thread->account.row];
    if (thread->account.row == TL_SHARED_ROW)
        return;
    row->tid = thread->tid;
    row->pid = thread->process->space.pid;
    memcpy(row->name, thread->name, sizeof row->name);
    memcpy(row->process, thread->process->name, sizeof row->process);
}

void tl_tracked_rename(tl_tracker *tracker, tl_tracked_thread *thread, const char *name)
{
    tl_format(thread->name, sizeof thread->name, "%s", name);
    if (thread->tid == thread->process->space.pid)
        memcpy(thread->process->name, thread->name, sizeof thread->name);
    describe_in_row(tracker, thread);
}

static void open_account(tl_tracker *tracker, tl_tracked_thread *thread, uint64_t time)
{
    thread->account = (tl_account){.row = tl_store_add_row(&tracker->accounting.store),
                                   .state = thread->account.state,
                                   .began = time,
                                   .since = time};
    describe_in_row(tracker, thread);
    tracker->thread_total++;
    tracker->process_total += thread->tid == thread->process->space.pid;
}

tl_tracked_thread *tl_tracked_add(tl_tracker *tracker, tl_tracked_process *process, pid_t pid,
                                  pid_t tid, uint64_t time)
{
    size_t at = position_of(tracker, tid), later = tracker->threads.count - at;
    tl_tracked_thread *thread = calloc(1, sizeof *thread);
    tl_tracked_process *own = process ? NULL : calloc(1, sizeof *own);
    if (!thread || !(process || own) || !TL_PUSH(&tracker->arena, &tracker->threads)) {
        free(thread);
        free(own);
        tracker->accounting.store.failed = true;
        return NULL;
    }
    if (own)
        own->space = (tl_address_space){&tracker->images, .pid = pid};
    thread->tid = tid;
    thread->process = own ? own : process;
    thread->process->threads++;
    memmove(&tracker->threads.items[at + 1], &tracker->threads.items[at],
            later * sizeof(tl_tracked_thread *));
    tracker->threads.items[at] = thread;
    if (tracker->start)
        open_account(tracker, thread, tl_tracker_elapsed(tracker, time));
    return thread;
}

static void forget_thread(tl_tracker *tracker, tl_tracked_thread *thread)
{
    size_t at = position_of(tracker, thread->tid);
    memmove(&tracker->threads.items[at], &tracker->threads.items[at + 1],
            (--tracker->threads.count - at) * sizeof(tl_tracked_thread *));
    if (!--thread->process->threads) {
        tl_space_clear(&thread->process->space);
        free(thread->process);
    }
    free(thread);
}

void tl_tracked_end(tl_tracker *tracker, tl_tracked_thread *thread, uint64_t time)
{
    if (tracker->start) {
        tl_account_settle(&tracker->accounting, &thread->account, NULL,
                          tl_tracker_elapsed(tracker, time), true);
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
    while (tracker->threads.count)
        forget_thread(tracker, tracker->threads.items[tracker->threads.count - 1]);
    tl_arena_free(&tracker->arena);
    free(tracker->walker);
    tl_images_close(&tracker->images);
    tl_store_free(&tracker->accounting.store);
}

tl_tracked_thread *tl_tracked_adopt(tl_tracker *tracker, pid_t pid, pid_t tid, bool loads_code,
                                    uint64_t time)
{
    tl_tracked_process *known = tl_tracked_find_process(tracker, pid);
    tl_tracked_thread *thread = tl_tracked_add(tracker, known, pid, tid, time);
    if (!thread)
        return NULL;
    if (!known && loads_code)
        tl_space_load(&thread->process->space, tid);
    char name[TL_THREAD_NAME_SIZE];
    tl_proc_name(pid, pid, thread->process->name);
    tl_proc_name(pid, tid, name);
    tl_tracked_rename(tracker, thread, name);
    return thread;
}

void tl_tracker_add(tl_tracker *tracker, pid_t pid, pid_t tid, uint64_t first_id, bool is_held)
{
    tl_tracked_thread *thread = tl_tracked_adopt(tracker, pid, tid, !is_held, 0);
    if (thread) {
        thread->first_id = first_id;
        thread->is_held = is_held;
        tracker->has_run = !is_held;
    }
}

void tl_tracker_start(tl_tracker *tracker, uint64_t now)
{
    tracker->start = now;
    tracker->gaps.lost_samples = false;
    for (size_t i = 0; i < tracker->threads.count; i++) {
        tl_tracked_thread *thread = tracker->threads.items[i];
        open_account(tracker, thread, 0);
        tl_proc_times(thread->process->space.pid, thread->tid, &thread->account.first_times);
    }
}
