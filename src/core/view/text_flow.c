#include "core/view/text_flow.h"

#include "core/base/format.h"
#include "core/view/findings.h"
#include "core/view/table.h"
#include <math.h>
#include <string.h>

enum { USUAL_LIMIT = 30, SPARK_WIDTH = 16 };

static tl_table table_of(tl_page *page, const char *headings)
{
    tl_table table = {.page = page, .squeezes_names = true};
    char *rest = (char *)tl_arena_copy(&page->scratch, headings);
    for (const char *heading; !page->scratch.failed && (heading = strsep(&rest, ","));)
        tl_table_column(&table, !table.columns.count || *heading == '<' ? TL_LEFT : TL_RIGHT,
                        heading + (*heading == '<'));
    return table;
}

static size_t limit_of(const tl_view *view)
{
    return view->limit ? (size_t)view->limit : USUAL_LIMIT;
}

/* Starts a row, unless the table is full. */
static bool add_row(tl_table *table, const tl_view *view, const char *name)
{
    if (table->rows.count == limit_of(view))
        return false;
    tl_table_row(table);
    tl_table_format(table, TL_PLAIN, "%.200s", name);
    return true;
}

static void draw(tl_table *table, size_t rows)
{
    if (!table->rows.count)
        return;
    tl_page_gap(table->page);
    tl_table_draw(table);
    if (rows > table->rows.count)
        tl_page_line(table->page, TL_DIM, 0, "%zu more; --limit shows them.",
                     rows - table->rows.count);
}

static void put_count(tl_table *table, uint64_t count)
{
    tl_table_cell(table, TL_PLAIN, tl_in_full((double)count, "count").text);
}

static void put_if_any(tl_table *table, uint64_t count)
{
    tl_table_cell(table, TL_PLAIN, count ? tl_in_full((double)count, "count").text : "");
}

static void put_known(tl_table *table, double value, const char *unit)
{
    tl_table_cell(table, TL_PLAIN, isnan(value) ? "" : tl_scaled(value, unit).text);
}

static void put_total(tl_table *table, const tl_durations *durations)
{
    put_known(table, durations && durations->spread.count ? durations->total : NAN, "ns");
}

static void put_percentiles(tl_table *table, const tl_durations *durations)
{
    for (int i = 0; i < 2; i++) {
        double value = !durations ? NAN : i ? durations->p99 : durations->p50;
        tl_table_format(table, TL_PLAIN, "%s%s", durations && durations->estimated ? "~" : "",
                        isnan(value) ? "" : tl_scaled(value, "ns").text);
    }
}

static void put_tasks(tl_page *page, const tl_run_flow *flow, const tl_view *view)
{
    tl_table table = table_of(
        page, "task,done,cancelled,open,resumes,running,waiting,latency p50,p99,oldest open");
    TL_EACH(task, &flow->tasks) {
        if (!add_row(&table, view, task->name))
            break;
        put_count(&table, task->done);
        put_if_any(&table, task->cancelled);
        put_if_any(&table, task->open);
        put_count(&table, task->resumes);
        put_total(&table, task->running);
        put_total(&table, task->waiting);
        put_percentiles(&table, task->latency);
        put_known(&table, task->oldest_open, "ns");
    }
    draw(&table, flow->tasks.count);
}

static void put_traffic(tl_page *page, const tl_run_flow *flow, const tl_view *view)
{
    tl_table table =
        table_of(page, "queue or stream,<state,sent,received,dropped,sent/s,bytes,blocked,starved");
    TL_EACH(queue, &flow->queues) {
        if (!add_row(&table, view, queue->name))
            break;
        tl_table_cell(&table, TL_PLAIN, queue->closed ? "closed" : "open");
        put_count(&table, queue->sent);
        queue->stream ? put_if_any(&table, queue->received) : put_count(&table, queue->received);
        put_if_any(&table, queue->dropped);
        put_known(&table, queue->rate, "count");
        put_known(&table, queue->bytes ? (double)queue->bytes : NAN, "bytes");
        put_total(&table, queue->blocked);
        put_total(&table, queue->starved);
        for (size_t i = 0; view->calls && i < queue->notes.count; i++)
            tl_table_note(&table, TL_DIM,
                          tl_arena_format(&page->scratch, "\"%s\" at %s",
                                          queue->notes.items[i].text,
                                          tl_scaled(queue->notes.items[i].time, "ns").text));
    }
    draw(&table, flow->queues.count);
}

static void put_depths(tl_page *page, const tl_run_flow *flow, const tl_view *view)
{
    tl_table table =
        table_of(page, "queue,depth,greatest,capacity,wait p50,p99,max,<depth over time");
    TL_EACH(queue, &flow->queues) {
        if (queue->stream || !add_row(&table, view, queue->name))
            continue;
        put_count(&table, queue->depth);
        put_count(&table, queue->max_depth);
        put_if_any(&table, queue->capacity);
        put_percentiles(&table, queue->wait);
        put_known(&table, queue->wait ? queue->wait->spread.max : NAN, "ns");
        tl_table_cell(&table, TL_PLAIN,
                      tl_history_sparkline(&page->scratch, &queue->history, SPARK_WIDTH, false));
    }
    draw(&table, 0);
}

static double waits_so_far(const tl_run_lock *lock)
{
    return tl_durations_total(lock->wait) + (lock->waiting ? lock->longest_waiting : 0);
}

static bool costs_more(const tl_run_lock *a, const tl_run_lock *b)
{
    double gap = waits_so_far(a) - waits_so_far(b);
    return gap > 0 || (gap == 0 && a->acquired > b->acquired);
}

/* For a lock that threads are waiting for. */
static const char *lock_waiters(tl_arena *arena, const tl_run_lock *lock)
{
    return tl_arena_format(arena, "%llu still waiting, for up to %s",
                           (unsigned long long)lock->waiting,
                           tl_scaled(lock->longest_waiting, "ns").text);
}

/* qsort may call malloc, and only the first few are wanted. */
static void put_locks(tl_page *page, const tl_run_flow *flow, const tl_view *view)
{
    tl_table table = table_of(page, "lock,acquired,contended,failed,wait,p50,p99,held,p50,p99");
    bool *shown = tl_arena_alloc(&page->scratch, flow->locks.count, sizeof *shown);
    while (shown) {
        const tl_run_lock *next = NULL;
        TL_EACH(lock, &flow->locks)
            if (!shown[lock - flow->locks.items] && (!next || costs_more(lock, next)))
                next = lock;
        if (!next || !add_row(&table, view, next->name))
            break;
        shown[next - flow->locks.items] = true;
        put_count(&table, next->acquired);
        put_count(&table, next->contended);
        put_if_any(&table, next->failed);
        put_total(&table, next->wait);
        put_percentiles(&table, next->wait);
        put_total(&table, next->hold);
        put_percentiles(&table, next->hold);
        if (next->waiting)
            tl_table_note(&table, TL_DIM, lock_waiters(&page->scratch, next));
    }
    draw(&table, flow->locks.count);
}

tl_shown tl_gauge_shown(double value)
{
    tl_shown shown = {""};
    if (!isnan(value))
        tl_format(shown.text, sizeof shown.text, "%.10g", value);
    return shown;
}

static void put_gauges(tl_page *page, const tl_run_flow *flow, const tl_view *view)
{
    tl_table table = table_of(page, "gauge,updates,value,min,max,<");
    TL_EACH(gauge, &flow->gauges) {
        if (!add_row(&table, view, gauge->name))
            break;
        put_count(&table, gauge->updates);
        tl_table_cell(&table, TL_PLAIN, tl_gauge_shown(gauge->value).text);
        tl_table_cell(&table, TL_PLAIN, tl_gauge_shown(gauge->min).text);
        tl_table_cell(&table, TL_PLAIN, tl_gauge_shown(gauge->max).text);
        tl_table_cell(&table, TL_PLAIN,
                      gauge->text ? gauge->text
                                  : tl_history_sparkline(&page->scratch, &gauge->history,
                                                         SPARK_WIDTH, false));
    }
    draw(&table, flow->gauges.count);
}

static void put_share(tl_table *table, double share)
{
    tl_table_cell(table, TL_PLAIN, isnan(share) ? "" : tl_percent(share).text);
}

static void put_thread_table(tl_page *page, const tl_run *run, const tl_view *view)
{
    tl_table table =
        table_of(page, "thread,id,<state,CPU,now,peak,mean,waits,preempted,allocated,freed");
    size_t rows = 0;
    TL_EACH(thread, &run->profile.threads) {
        const tl_thread_usage *usage = thread->usage;
        const char *name = thread->pooled ? tl_arena_format(&page->scratch, "(%llu more)",
                                                            (unsigned long long)thread->pooled)
                                          : thread->name;
        rows += usage != NULL;
        if (!usage || !add_row(&table, view, name ? name : ""))
            continue;
        tl_table_format(&table, TL_PLAIN, "%.0llu", (unsigned long long)thread->id);
        tl_table_cell(&table, TL_PLAIN, usage->state ? usage->state : "");
        put_known(&table, usage->cpu_time, "ns");
        put_share(&table, usage->cpu_now);
        put_share(&table, usage->cpu_peak);
        put_share(&table, usage->cpu_mean);
        put_known(&table, usage->voluntary_switches, "count");
        put_known(&table, usage->involuntary_switches, "count");
        put_known(&table, usage->alloc_bytes, "bytes");
        put_known(&table, usage->freed_bytes, "bytes");
    }
    draw(&table, rows);
    const tl_run_process *process = run->profile.flow.process;
    if (process)
        tl_page_line(page, TL_DIM, 0, "Resident memory: %s, and %s at its peak%s%s.",
                     tl_scaled(process->rss, "bytes").text,
                     tl_scaled(process->peak_rss, "bytes").text,
                     process->heap_missing ? ". For threads, " : "",
                     process->heap_missing ? process->heap_missing : "");
}

void tl_text_flow(tl_page *page, const tl_run *run, const tl_view *view)
{
    const tl_run_flow *flow = &run->profile.flow;
    put_tasks(page, flow, view);
    put_traffic(page, flow, view);
    put_depths(page, flow, view);
    put_locks(page, flow, view);
    put_gauges(page, flow, view);
    if (view->threads || !tl_flow_is_empty(flow))
        put_thread_table(page, run, view);
    tl_page_gap(page);
    tl_strings findings = tl_find_bottlenecks(&page->scratch, run);
    TL_EACH(finding, &findings)
        tl_page_line(page, finding == findings.items ? TL_BOLD : TL_PLAIN, 0, "%s", *finding);
    tl_page_gap(page);
}
