/* The sections of tasks, queues, locks, gauges, threads and the process. */
#include "core/view/text.h"
#include <math.h>

enum { USUAL_LIMIT = 30, SPARKLINE_WIDTH = 16, ANY_COUNT = TL_IN_FULL | TL_UNLESS_ZERO };

static void put_table(tl_printer *printer, const tl_section *section, const char *heading,
                      const tl_layout_column *columns)
{
    tl_printer_gap(printer);
    tl_text_section(printer, section,
                    &(tl_layout){heading, columns, USUAL_LIMIT, "more; --limit shows them.",
                                 .squeezes_names = true});
}

static tl_section_entry *add_count(tl_section *section, const char *metric, uint64_t count)
{
    return tl_row_set(section, metric, "count", TL_RUNNING_TOTAL, (double)count);
}

static void add_level(tl_section *section, const char *metric, uint64_t level)
{
    tl_row_set(section, metric, "count", TL_LEVEL, (double)level);
}

/* NULL means that there were none, which is a total of 0 and not a missing one. */
static void add_durations(tl_section *section, const char *metric, const tl_durations *times)
{
    tl_section_entry *entry =
        tl_row_set(section, metric, "ns", TL_RUNNING_TOTAL, tl_durations_total(times));
    entry->text = times && times->spread.count ? NULL : "";
    if (!times)
        return;
    entry->estimated = times->estimated ? UINT16_MAX : 0;
    entry->uncounted = (double)times->uncounted;
    tl_entry_set_spread(entry, &times->spread, (double[]){times->p50, times->p90, times->p99},
                        &times->histogram);
}

static void put_tasks(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column columns[] = {{"done", "done", TL_IN_FULL},
                                               {"cancelled", "cancelled", ANY_COUNT},
                                               {"open", "open", ANY_COUNT},
                                               {"resumes", "resumes", TL_IN_FULL},
                                               {"running", "running", 0},
                                               {"waiting", "waiting", 0},
                                               {"latency p50", "latency", TL_STAT_P50},
                                               {"p99", "latency", TL_STAT_P99},
                                               {"oldest open", "open.oldest", 0},
                                               {0}};
    put_table(printer, section, "task", columns);
}

static void add_task_time(tl_section *section, const char *metric, const tl_durations *times)
{
    if (times)
        add_durations(section, metric, times);
    else
        tl_row_set(section, metric, "ns", TL_RUNNING_TOTAL, NAN)->note =
            "a task's times are known only once it has ended";
}

static void add_task(tl_section *section, const tl_run_task *task)
{
    tl_row_add(section, task->name, task);
    add_count(section, "started", task->started);
    add_task_time(section, "latency", task->latency);
    add_task_time(section, "running", task->running);
    add_task_time(section, "waiting", task->waiting);
    add_count(section, "done", task->done);
    add_count(section, "cancelled", task->cancelled);
    add_level(section, "open", task->open);
    add_count(section, "resumes", task->resumes);
    tl_row_set(section, "open.oldest", "ns", TL_UNEXPORTED, task->oldest_open);
    TL_EACH(total, &task->metrics) {
        /* A user's metric must not overwrite one of the columns above. */
        bool is_taken = tl_entry_of(section, total->name, section->count - 1)->present;
        tl_row_set_metric(
            section, is_taken ? tl_joined(section->arena, "user", "-", total->name) : total->name,
            total->value);
    }
}

static void put_queues(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column traffic[] = {{"state", "state", TL_WORDS},
                                               {"sent", "sent", TL_IN_FULL},
                                               {"received", "received", TL_IN_FULL},
                                               {"dropped", "dropped", ANY_COUNT},
                                               {"sent/s", "rate", 0},
                                               {"bytes", "bytes", 0},
                                               {"blocked", "blocked", 0},
                                               {"starved", "starved", 0},
                                               {0}};
    static const tl_layout_column depths[] = {{"depth", "depth", TL_IN_FULL},
                                              {"greatest", "max-depth", TL_IN_FULL},
                                              {"capacity", "capacity", TL_IN_FULL},
                                              {"wait p50", "wait", TL_STAT_P50},
                                              {"p99", "wait", TL_STAT_P99},
                                              {"max", "wait", TL_STAT_MAX},
                                              {"depth over time", "history", TL_WORDS},
                                              {0}};
    put_table(printer, section, "queue or stream", traffic);
    tl_listing with_depth = tl_section_list(section, SIZE_MAX);
    TL_KEEP(listed, &with_depth, tl_entry_of(section, "depth", listed->row)->present);
    with_depth.count =
        TL_MIN(with_depth.count, section->view->limit ? section->view->limit : USUAL_LIMIT);
    tl_printer_gap(printer);
    tl_text_rows(printer, section,
                 &(tl_layout){"queue", depths, .squeezes_names = true, .omits_remarks = true},
                 &with_depth);
}

static void add_queue(tl_section *section, const tl_run_queue *queue)
{
    tl_arena *arena = section->arena;
    tl_section_row *row = tl_row_add(section, queue->name, queue);
    row->detail = queue->stream ? "stream" : NULL;
    row->history = &queue->history;
    TL_EACH(note, &queue->notes) {
        const char *quoted = tl_arena_format(arena, "\"%s\"", note->text);
        row->detail = tl_joined(arena, row->detail ? row->detail : "latest",
                                row->detail ? ", " : ": ", quoted);
        if (section->view->calls)
            tl_row_add_remark(section, TL_DIM,
                              tl_joined(arena, quoted, " at ", tl_scaled(note->time, "ns").text));
    }
    add_count(section, "sent", queue->sent);
    if (!queue->stream)
        add_durations(section, "wait", queue->wait);
    add_durations(section, "blocked", queue->blocked);
    if (!queue->stream || queue->starved)
        add_durations(section, "starved", queue->starved);
    if (!queue->stream) {
        add_level(section, "depth", queue->depth);
        add_level(section, "max-depth", queue->max_depth);
    }
    add_count(section, "received", queue->received)->text =
        queue->stream && !queue->received ? "" : NULL;
    add_count(section, "dropped", queue->dropped);
    if (queue->capacity)
        add_level(section, "capacity", queue->capacity);
    if (queue->bytes)
        tl_row_set(section, "bytes", "bytes", TL_RUNNING_TOTAL, (double)queue->bytes);
    tl_row_set(section, "rate", "count", TL_UNEXPORTED, queue->rate);
    tl_row_set_text(section, "state", TL_PLAIN, queue->closed ? "closed" : "open");
    tl_row_set_text(section, "status", TL_PLAIN, queue->closed ? "closed" : NULL);
    tl_row_set_text(section, "history", TL_PLAIN,
                    tl_history_sparkline(arena, row->history, SPARKLINE_WIDTH, false));
}

static void put_locks(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column columns[] = {{"acquired", "acquired", TL_IN_FULL},
                                               {"contended", "contended", TL_IN_FULL},
                                               {"failed", "failed", ANY_COUNT},
                                               {"wait", "wait", 0},
                                               {"p50", "wait", TL_STAT_P50},
                                               {"p99", "wait", TL_STAT_P99},
                                               {"held", "hold", 0},
                                               {"p50", "hold", TL_STAT_P50},
                                               {"p99", "hold", TL_STAT_P99},
                                               {0}};
    put_table(printer, section, "lock", columns);
}

static void add_lock(tl_section *section, const tl_run_lock *lock)
{
    tl_row_add(section, lock->name, lock)->detail = lock->site;
    add_count(section, "acquired", lock->acquired);
    add_durations(section, "wait", lock->wait);
    add_count(section, "contended", lock->contended);
    if (lock->hold)
        add_durations(section, "hold", lock->hold);
    add_count(section, "failed", lock->failed);
    add_level(section, "waiting", lock->waiting);
    if (lock->waiting)
        tl_row_add_remark(section, TL_DIM,
                          tl_arena_format(section->arena, "%llu still waiting, for up to %s",
                                          (unsigned long long)lock->waiting,
                                          tl_scaled(lock->longest_waiting, "ns").text));
}

static double waits_so_far(const tl_run_lock *lock)
{
    return tl_durations_total(lock->wait) + (lock->waiting ? lock->longest_waiting : 0);
}

static int by_waits(const void *left, const void *right, TL_UNUSED const void *context)
{
    const tl_run_lock *a = left, *b = right;
    int order = TL_ORDER(waits_so_far(b), waits_so_far(a));
    return order ? order : TL_ORDER(b->acquired, a->acquired);
}

static void put_gauges(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column columns[] = {
        {"updates", "updates", TL_IN_FULL}, {"value", "value", TL_AS_GIVEN},
        {"min", "lowest", TL_AS_GIVEN},     {"max", "highest", TL_AS_GIVEN},
        {"", "history", TL_WORDS},          {0}};
    put_table(printer, section, "gauge", columns);
}

static void add_gauge(tl_section *section, const tl_run_gauge *gauge)
{
    tl_section_row *row = tl_row_add(section, gauge->name, gauge);
    row->detail = gauge->text;
    row->history = &gauge->history;
    tl_row_set_known(section, "value", "count", TL_LEVEL, gauge->value);
    tl_row_set_known(section, "lowest", "count", TL_LEVEL, gauge->min);
    tl_row_set_known(section, "highest", "count", TL_LEVEL, gauge->max);
    add_count(section, "updates", gauge->updates);
    tl_row_set_text(section, "status", TL_PLAIN, gauge->text);
    tl_row_set_text(
        section, "history", TL_PLAIN,
        gauge->text ? gauge->text
                    : tl_history_sparkline(section->arena, row->history, SPARKLINE_WIDTH, false));
}

/* A program that has only spans does not need to hear of its threads. */
static bool shows_threads(const tl_section *section)
{
    return section->view->threads || !tl_flow_is_empty(&section->run->profile.flow);
}

static void put_threads(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column columns[] = {{"id", "id", TL_AS_GIVEN | TL_UNLESS_ZERO},
                                               {"state", "status", TL_WORDS},
                                               {"CPU", "cpu-time", 0},
                                               {"now", "cpu-now", 0},
                                               {"peak", "cpu-peak", 0},
                                               {"mean", "cpu-mean", 0},
                                               {"waits", "voluntary-switches", 0},
                                               {"preempted", "involuntary-switches", 0},
                                               {"allocated", "alloc-bytes", 0},
                                               {"freed", "freed-bytes", 0},
                                               {0}};
    if (shows_threads(section))
        put_table(printer, section, "thread", columns);
}

const char *tl_thread_title(tl_arena *arena, const tl_run_thread *thread)
{
    if (thread->pooled)
        return tl_arena_format(arena, "%llu ended threads", (unsigned long long)thread->pooled);
    return tl_arena_format(arena, "%s %llu", thread->name ? thread->name : "thread",
                           (unsigned long long)thread->id);
}

static void add_thread(tl_section *section, const tl_run_thread *thread)
{
    const tl_thread_usage *usage = thread->usage;
    tl_section_row *row = tl_row_add(section, tl_thread_title(section->arena, thread), thread);
    row->detail = usage->state;
    row->label.text = thread->name ? thread->name : "";
    if (thread->pooled)
        row->label.text =
            tl_arena_format(section->arena, "(%llu more)", (unsigned long long)thread->pooled);
    tl_row_set(section, "cpu-time", "ns", TL_RUNNING_TOTAL, usage->cpu_time);
    tl_row_set_known(section, "cpu-mean", "share", TL_LEVEL, usage->cpu_mean);
    tl_row_set_known(section, "cpu-peak", "share", TL_LEVEL, usage->cpu_peak);
    tl_row_set_known(section, "voluntary-switches", "count", TL_RUNNING_TOTAL,
                     usage->voluntary_switches);
    tl_row_set_known(section, "involuntary-switches", "count", TL_RUNNING_TOTAL,
                     usage->involuntary_switches);
    tl_row_set_known(section, "alloc-bytes", "bytes", TL_RUNNING_TOTAL, usage->alloc_bytes);
    tl_row_set_known(section, "freed-bytes", "bytes", TL_RUNNING_TOTAL, usage->freed_bytes);
    tl_row_set(section, "id", "count", TL_UNEXPORTED, (double)thread->id);
    tl_row_set(section, "cpu-now", "share", TL_UNEXPORTED, usage->cpu_now);
    tl_row_set(section, "switches", "count", TL_UNEXPORTED,
               usage->voluntary_switches + usage->involuntary_switches);
    tl_row_set_text(section, "status", TL_PLAIN, usage->state);
}

static void put_process_and_findings(tl_printer *printer, const tl_section *section)
{
    const tl_run_process *process = section->run->profile.flow.process;
    if (process && shows_threads(section))
        tl_printer_line(printer, TL_DIM, 0, "Resident memory: %s, and %s at its peak%s%s.",
                        tl_scaled(process->rss, "bytes").text,
                        tl_scaled(process->peak_rss, "bytes").text,
                        process->heap_missing ? ". For threads, " : "",
                        process->heap_missing ? process->heap_missing : "");
    tl_printer_gap(printer);
    tl_strings findings = tl_find_bottlenecks(section->arena, section->run);
    TL_EACH(finding, &findings)
        tl_printer_line(printer, finding == findings.items ? TL_BOLD : TL_PLAIN, 0, "%s", *finding);
    tl_printer_gap(printer);
}

void tl_report_add_flow(tl_report *report)
{
    static const tl_section_kind tasks = {"task", "Tasks", "task", TL_HAS_SERIES, put_tasks},
                                 queues = {"queue", "Queues", "queue", TL_HAS_SERIES, put_queues},
                                 locks = {"lock", "Locks", "lock", TL_HAS_SERIES, put_locks},
                                 gauges = {"gauge", "Gauges", "gauge", TL_HAS_SERIES, put_gauges},
                                 threads = {"thread", "Threads", "thread", TL_HAS_SERIES,
                                            put_threads},
                                 process = {"process", "Process", "process",
                                            TL_HAS_SERIES | TL_ONE_ROW, put_process_and_findings};
    const tl_run_profile *profile = &report->run->profile;
    const tl_run_flow *flow = &profile->flow;
    tl_section *section = tl_section_add(report, &tasks, flow->tasks.count);
    TL_EACH(task, &flow->tasks)
        add_task(section, task);
    section = tl_section_add(report, &queues, flow->queues.count);
    TL_EACH(queue, &flow->queues)
        add_queue(section, queue);
    TL_LIST(tl_run_lock) costliest = {0};
    TL_EACH(lock, &flow->locks)
        TL_APPEND(report->arena, &costliest, *lock);
    TL_SORT(report->arena, &costliest, by_waits);
    section = tl_section_add(report, &locks, costliest.count);
    TL_EACH(lock, &costliest)
        add_lock(section, lock);
    section = tl_section_add(report, &gauges, flow->gauges.count);
    TL_EACH(gauge, &flow->gauges)
        add_gauge(section, gauge);
    section = tl_section_add(report, &threads, profile->threads.count);
    TL_EACH(thread, &profile->threads)
        if (thread->usage)
            add_thread(section, thread);
    section = tl_section_add(report, &process, 1);
    if (!flow->process)
        return;
    tl_row_add(section, "process", flow->process);
    tl_row_set(section, "cpu-time", "ns", TL_RUNNING_TOTAL, flow->process->cpu_time);
    tl_row_set(section, "rss", "bytes", TL_LEVEL, flow->process->rss);
    tl_row_set(section, "peak-rss", "bytes", TL_LEVEL, flow->process->peak_rss);
}
