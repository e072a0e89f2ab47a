/* The pane that tells all about the chosen row, over the whole run. */
#include "command/top/panel.h"
#include <string.h>

enum { HISTORY_WIDTH = 60 };
#define LINE(...) tl_printer_line(printer, TL_PLAIN, 0, __VA_ARGS__)
#define TIME(ns) tl_scaled(ns, "ns").text
#define COUNT(n) tl_in_full((double)(n), "count").text

static void put_times(tl_printer *printer, const char *label, const tl_durations *times)
{
    const char *mark = times && times->estimated ? "~" : "";
    if (times && times->spread.count)
        LINE("%-9s %s%s in all; p50 %s%s, p90 %s%s, p99 %s%s, max %s%s", label, mark,
             TIME(times->total), mark, TIME(times->p50), mark, TIME(times->p90), mark,
             TIME(times->p99), mark, TIME(times->spread.max));
}

/* A pane is short, so the latest calls come before the slowest. */
static void put_span(tl_printer *printer, const tl_section *section, size_t row)
{
    const tl_run_span *span = section->rows[row].source;
    const tl_section_entry *time = tl_entry_of(section, TL_METRIC_TIME, row);
    LINE("%s calls, %s in all, %s self", COUNT(span->calls),
         tl_entry_shown(time, TL_STAT_VALUE, "ns").text,
         tl_entry_shown(time, TL_STAT_SELF, "ns").text);
    tl_text_calls(printer, section->run, "latest", &span->latest);
    tl_text_calls(printer, section->run, "slowest", &span->slowest);
}

static void put_queue(tl_printer *printer, const tl_run_queue *queue, bool ascii)
{
    LINE("%s sent, %s received, %s dropped; greatest depth %s", COUNT(queue->sent),
         COUNT(queue->received), COUNT(queue->dropped), COUNT(queue->max_depth));
    if (queue->history.count)
        LINE("%-9s %s", "depth",
             tl_history_sparkline(&printer->scratch, &queue->history, HISTORY_WIDTH, ascii));
    put_times(printer, "in queue", queue->wait);
    put_times(printer, "blocked", queue->blocked);
    put_times(printer, "starved", queue->starved);
    TL_EACH(note, &queue->notes)
        LINE("%-9s \"%s\" at %s", note == queue->notes.items ? "latest" : "", note->text,
             TIME(note->time));
}

static void put_lock(tl_printer *printer, const tl_run_lock *lock)
{
    LINE("%s acquired, %s contended, %s failed; first at %s", COUNT(lock->acquired),
         COUNT(lock->contended), COUNT(lock->failed), lock->site ? lock->site : "an unknown place");
    put_times(printer, "wait", lock->wait);
    put_times(printer, "hold", lock->hold);
}

static void put_task(tl_printer *printer, const tl_run_task *task)
{
    LINE("%s done, %s cancelled, %s open; %s resumes, %s on another thread", COUNT(task->done),
         COUNT(task->cancelled), COUNT(task->open), COUNT(task->resumes), COUNT(task->migrations));
    put_times(printer, "latency", task->latency);
    put_times(printer, "running", task->running);
    put_times(printer, "waiting", task->waiting);
    if (task->open)
        LINE("The oldest that is open began %s ago.", TIME(task->oldest_open));
}

static void put_thread(tl_printer *printer, const tl_run *run, const tl_run_thread *thread)
{
    LINE("%s on a processor; it waited %s times and was preempted %s times",
         TIME(thread->usage->cpu_time), COUNT(thread->usage->voluntary_switches),
         COUNT(thread->usage->involuntary_switches));
    TL_EACH(span, run->profile.threads.count == 1 ? &run->profile.spans : &thread->spans)
        if (span->parent < 0)
            LINE("%s%s in %s", span->estimated ? "~" : "",
                 TIME(tl_span_total(span, TL_METRIC_TIME)), span->name);
}

static void put_site(tl_printer *printer, const tl_run_site *site)
{
    TL_EACH(frame, &site->frames)
        LINE("%s %s:%.0llu", frame->function, frame->file ? frame->file : "",
             (unsigned long long)frame->line);
}

void tl_row_detail(tl_printer *printer, const tl_section *section, size_t number, bool ascii)
{
    const tl_section_row *row = &section->rows[number];
    const char *kind = section->kind->name;
    if (strcmp(kind, "span") == 0)
        put_span(printer, section, number);
    else if (strcmp(kind, "queue") == 0)
        put_queue(printer, row->source, ascii);
    else if (strcmp(kind, "lock") == 0)
        put_lock(printer, row->source);
    else if (strcmp(kind, "task") == 0)
        put_task(printer, row->source);
    else if (strcmp(kind, "thread") == 0)
        put_thread(printer, section->run, row->source);
    else if (strcmp(kind, "site") == 0 || strcmp(kind, "growing-site") == 0)
        put_site(printer, row->source);
    else if (row->detail)
        LINE("%s", row->detail);
    else if (row->history)
        LINE("%s", tl_history_sparkline(&printer->scratch, row->history, HISTORY_WIDTH, ascii));
}
