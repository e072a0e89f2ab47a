/* The sheets of tasks, queues, locks, gauges and threads. */
#include "command/export/sheet.h"
#include <math.h>

static void put_count(tl_sheet *sheet, const char *metric, uint64_t count)
{
    tl_sheet_put(sheet, metric, "count", TL_RUNNING_TOTAL, (double)count);
}

static void put_level(tl_sheet *sheet, const char *metric, uint64_t level)
{
    tl_sheet_put(sheet, metric, "count", TL_LEVEL, (double)level);
}

/* NULL means that there were none, which is a total of 0 and not a missing one. */
static void put_durations(tl_sheet *sheet, const char *metric, const tl_durations *durations)
{
    tl_entry *entry =
        tl_sheet_put(sheet, metric, "ns", TL_RUNNING_TOTAL, tl_durations_total(durations));
    if (!durations)
        return;
    entry->estimated = durations->estimated;
    tl_entry_set_spread(entry, &durations->spread, durations->p50, durations->p90, durations->p99);
    entry->histogram = durations->histogram.count ? &durations->histogram : NULL;
}

static void put_task_time(tl_sheet *sheet, const char *metric, const tl_durations *durations)
{
    if (durations)
        put_durations(sheet, metric, durations);
    else
        tl_sheet_put(sheet, metric, "ns", TL_RUNNING_TOTAL, NAN)->note =
            "a task's times are known only once it has ended";
}

static void add_tasks(tl_book *book, const tl_run_flow *flow)
{
    tl_sheet *sheet = tl_sheet_add(book, "task", "Tasks", flow->tasks.count);
    if (!sheet)
        return;
    TL_EACH(task, &flow->tasks) {
        tl_sheet_row_add(sheet, task->name);
        put_count(sheet, "started", task->started);
        put_task_time(sheet, "latency", task->latency);
        put_task_time(sheet, "running", task->running);
        put_task_time(sheet, "waiting", task->waiting);
        put_count(sheet, "done", task->done);
        put_count(sheet, "cancelled", task->cancelled);
        put_level(sheet, "open", task->open);
        put_count(sheet, "resumes", task->resumes);
        TL_EACH(total, &task->metrics) {
            const tl_run_metric *metric = TL_FIND(&book->run->metrics, total->name);
            bool level = metric && (metric->peak || metric->numerator);
            tl_sheet_put(sheet, total->name, tl_run_unit(book->run, total->name),
                         level ? TL_LEVEL : TL_RUNNING_TOTAL, total->value);
        }
    }
}

static void add_queue(tl_sheet *sheet, const tl_run_queue *queue)
{
    const char *detail = queue->stream ? "stream" : NULL;
    TL_EACH(note, &queue->notes)
        detail = tl_arena_format(sheet->arena, "%s%s\"%s\"",
                                 detail ? detail : "latest: ", detail ? ", " : "", note->text);
    tl_sheet_row_add(sheet, queue->name)->detail = detail;
    put_count(sheet, "sent", queue->sent);
    if (!queue->stream)
        put_durations(sheet, "wait", queue->wait);
    put_durations(sheet, "blocked", queue->blocked);
    if (!queue->stream) {
        put_durations(sheet, "starved", queue->starved);
        put_level(sheet, "depth", queue->depth);
        put_level(sheet, "max-depth", queue->max_depth);
    }
    put_count(sheet, "received", queue->received);
    put_count(sheet, "dropped", queue->dropped);
    if (queue->capacity)
        put_level(sheet, "capacity", queue->capacity);
    if (queue->bytes)
        tl_sheet_put(sheet, "bytes", "bytes", TL_RUNNING_TOTAL, (double)queue->bytes);
}

static void add_lock(tl_sheet *sheet, const tl_run_lock *lock)
{
    tl_sheet_row_add(sheet, lock->name)->detail = lock->site;
    put_count(sheet, "acquired", lock->acquired);
    put_durations(sheet, "wait", lock->wait);
    put_count(sheet, "contended", lock->contended);
    if (lock->hold)
        put_durations(sheet, "hold", lock->hold);
    put_count(sheet, "failed", lock->failed);
    put_level(sheet, "waiting", lock->waiting);
}

static void add_gauge(tl_sheet *sheet, const tl_run_gauge *gauge)
{
    tl_sheet_row_add(sheet, gauge->name)->detail = gauge->text;
    tl_sheet_put_known(sheet, "value", "count", TL_LEVEL, gauge->value);
    tl_sheet_put_known(sheet, "lowest", "count", TL_LEVEL, gauge->min);
    tl_sheet_put_known(sheet, "highest", "count", TL_LEVEL, gauge->max);
    put_count(sheet, "updates", gauge->updates);
}

const char *tl_thread_name(tl_arena *arena, const tl_run_thread *thread)
{
    if (thread->pooled)
        return tl_arena_format(arena, "%llu ended threads", (unsigned long long)thread->pooled);
    return tl_arena_format(arena, "%s %llu", thread->name ? thread->name : "thread",
                           (unsigned long long)thread->id);
}

static void add_threads(tl_book *book, const tl_run_profile *profile)
{
    size_t count = 0;
    TL_EACH(thread, &profile->threads)
        count += thread->usage != NULL;
    tl_sheet *sheet = tl_sheet_add(book, "thread", "Threads", count);
    TL_EACH(thread, &profile->threads) {
        const tl_thread_usage *usage = thread->usage;
        if (!sheet || !usage)
            continue;
        tl_sheet_row_add(sheet, tl_thread_name(book->arena, thread))->detail = usage->state;
        tl_sheet_put(sheet, "cpu-time", "ns", TL_RUNNING_TOTAL, usage->cpu_time);
        tl_sheet_put_known(sheet, "cpu-mean", "share", TL_LEVEL, usage->cpu_mean);
        tl_sheet_put_known(sheet, "cpu-peak", "share", TL_LEVEL, usage->cpu_peak);
        tl_sheet_put_known(sheet, "voluntary-switches", "count", TL_RUNNING_TOTAL,
                           usage->voluntary_switches);
        tl_sheet_put_known(sheet, "involuntary-switches", "count", TL_RUNNING_TOTAL,
                           usage->involuntary_switches);
        tl_sheet_put_known(sheet, "alloc-bytes", "bytes", TL_RUNNING_TOTAL, usage->alloc_bytes);
        tl_sheet_put_known(sheet, "freed-bytes", "bytes", TL_RUNNING_TOTAL, usage->freed_bytes);
    }
}

static void add_process(tl_book *book, const tl_run_process *process)
{
    tl_sheet *sheet = tl_sheet_add(book, "process", "Process", process != NULL);
    if (!sheet || !process)
        return;
    tl_sheet_row_add(sheet, "process");
    tl_sheet_put(sheet, "cpu-time", "ns", TL_RUNNING_TOTAL, process->cpu_time);
    tl_sheet_put(sheet, "rss", "bytes", TL_LEVEL, process->rss);
    tl_sheet_put(sheet, "peak-rss", "bytes", TL_LEVEL, process->peak_rss);
}

void tl_book_add_flow(tl_book *book)
{
    const tl_run_flow *flow = &book->run->profile.flow;
    add_tasks(book, flow);
    tl_sheet *sheet = tl_sheet_add(book, "queue", "Queues", flow->queues.count);
    for (size_t i = 0; sheet && i < flow->queues.count; i++)
        add_queue(sheet, &flow->queues.items[i]);
    sheet = tl_sheet_add(book, "lock", "Locks", flow->locks.count);
    for (size_t i = 0; sheet && i < flow->locks.count; i++)
        add_lock(sheet, &flow->locks.items[i]);
    sheet = tl_sheet_add(book, "gauge", "Gauges", flow->gauges.count);
    for (size_t i = 0; sheet && i < flow->gauges.count; i++)
        add_gauge(sheet, &flow->gauges.items[i]);
    add_threads(book, &book->run->profile);
    add_process(book, flow->process);
}
