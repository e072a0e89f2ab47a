/* The pane that tells all about the chosen row, over the whole run. */
#include "command/top/sheet.h"
#include "core/view/text_flow.h"
#include "core/view/text_spans.h"

enum { HISTORY_WIDTH = 60 };
#define LINE(...) tl_page_line(page, TL_PLAIN, 0, __VA_ARGS__)
#define TIME(ns) tl_scaled(ns, "ns").text
#define COUNT(n) tl_in_full((double)(n), "count").text

static void put_times(tl_page *page, const char *label, const tl_durations *times)
{
    if (times && times->spread.count)
        LINE("%-9s %s in all; p50 %s, p90 %s, p99 %s, max %s", label, TIME(times->total),
             TIME(times->p50), TIME(times->p90), TIME(times->p99), TIME(times->spread.max));
}

/* A pane is short, so the latest calls come before the slowest. */
static void put_span(tl_page *page, const tl_run *run, const tl_run_span *span)
{
    LINE("%s calls, %s in all, %s self", COUNT(span->calls), TIME(tl_span_total(span, "time")),
         TIME(tl_span_self(span, "time")));
    tl_text_call_list(page, run, "latest", &span->latest);
    tl_text_call_list(page, run, "slowest", &span->slowest);
}

static void put_queue(tl_page *page, const tl_run_queue *queue, bool ascii)
{
    LINE("%s sent, %s received, %s dropped; greatest depth %s", COUNT(queue->sent),
         COUNT(queue->received), COUNT(queue->dropped), COUNT(queue->max_depth));
    if (queue->history.count)
        LINE("%-9s %s", "depth",
             tl_history_sparkline(&page->scratch, &queue->history, HISTORY_WIDTH, ascii));
    put_times(page, "in queue", queue->wait);
    put_times(page, "blocked", queue->blocked);
    put_times(page, "starved", queue->starved);
    TL_EACH(note, &queue->notes)
        LINE("%-9s \"%s\" at %s", note == queue->notes.items ? "latest" : "", note->text,
             TIME(note->time));
}

static void put_lock(tl_page *page, const tl_run_lock *lock)
{
    LINE("%s acquired, %s contended, %s failed; first at %s", COUNT(lock->acquired),
         COUNT(lock->contended), COUNT(lock->failed), lock->site ? lock->site : "an unknown place");
    put_times(page, "wait", lock->wait);
    put_times(page, "hold", lock->hold);
}

static void put_task(tl_page *page, const tl_run_task *task)
{
    LINE("%s done, %s cancelled, %s open; %s resumes, %s on another thread", COUNT(task->done),
         COUNT(task->cancelled), COUNT(task->open), COUNT(task->resumes), COUNT(task->migrations));
    put_times(page, "latency", task->latency);
    put_times(page, "running", task->running);
    put_times(page, "waiting", task->waiting);
    if (task->open)
        LINE("The oldest that is open began %s ago.", TIME(task->oldest_open));
}

static void put_thread(tl_page *page, const tl_run *run, const tl_run_thread *thread)
{
    LINE("%s on a processor; it waited %s times and was preempted %s times",
         TIME(thread->usage->cpu_time), COUNT(thread->usage->voluntary_switches),
         COUNT(thread->usage->involuntary_switches));
    TL_EACH(span, run->profile.threads.count == 1 ? &run->profile.spans : &thread->spans)
        if (span->parent < 0)
            LINE("%s in %s", TIME(tl_span_total(span, "time")), span->name);
}

void tl_row_detail(tl_page *page, const tl_run *run, const tl_sheet_row *row, bool ascii)
{
    const tl_row_source *of = &row->source;
    if (of->span)
        put_span(page, run, of->span);
    if (of->queue)
        put_queue(page, of->queue, ascii);
    if (of->lock)
        put_lock(page, of->lock);
    if (of->task)
        put_task(page, of->task);
    if (of->thread)
        put_thread(page, run, of->thread);
    if (of->gauge)
        LINE("%s", of->gauge->text ? of->gauge->text
                                   : tl_history_sparkline(&page->scratch, &of->gauge->history,
                                                          HISTORY_WIDTH, ascii));
    if (of->site)
        TL_EACH(frame, &of->site->frames)
            LINE("%s %s:%.0llu", frame->function ? frame->function : "",
                 frame->file ? frame->file : "", (unsigned long long)frame->line);
}
