/* Chrome's trace events, which Perfetto, chrome://tracing and the browser's own tools open. */
#include "command/export/formats.h"
#include "command/export/put.h"
#include "core/base/strings.h"
#include <math.h>

typedef struct trace_writer {
    tl_text *out;
    double pid;
} trace_writer;

/* The format counts in microseconds, and takes fractions. */
static void put_time(tl_text *out, const char *key, double ns)
{
    uint64_t whole = (uint64_t)fmin(fmax(0, round(ns)), 9e18);
    tl_text_format(out, ",\"%s\":%llu.%03u", key, (unsigned long long)(whole / 1000),
                   (unsigned)(whole % 1000));
}

static void open_event(trace_writer *w, const char *phase, const char *category, const char *name,
                       uint64_t thread, double time)
{
    tl_put_json(w->out, NULL, "\n{");
    tl_put_json_string(w->out, "ph", phase);
    tl_put_json_string(w->out, "cat", category);
    tl_put_json_string(w->out, "name", name);
    tl_put_json_number(w->out, "pid", w->pid);
    tl_put_json_number(w->out, "tid", (double)thread);
    put_time(w->out, "ts", time);
}

static void put_name(trace_writer *w, const char *what, uint64_t thread, const char *name)
{
    open_event(w, "M", "__metadata", what, thread, 0);
    tl_put_json(w->out, "args", "{");
    tl_put_json_string(w->out, "name", name);
    tl_text_put(w->out, "}}");
}

/* A task moves between threads, so its life is a pair of events on a track of its own. Chrome's
 * tools show such pairs only in this category. */
static void put_task(trace_writer *w, const tl_timeline_event *event)
{
    for (int end = 0; end < 2; end++) {
        open_event(w, end ? "e" : "b", "blink.user_timing", event->name, event->thread,
                   event->start + (end ? event->duration : 0));
        tl_text_format(w->out, ",\"id\":\"0x%llx\",\"args\":{%s}}", (unsigned long long)event->task,
                       event->unfinished ? "\"cancelled\":true" : "");
    }
}

static void put_call(trace_writer *w, const tl_timeline_event *event)
{
    open_event(w, "X", event->kind ? event->kind : TL_EVENT_SPAN, event->name, event->thread,
               event->start);
    put_time(w->out, "dur", round(event->start + event->duration) - round(event->start));
    tl_put_json(w->out, "args", "{");
    if (event->task)
        tl_put_json_number(w->out, "task", (double)event->task);
    if (event->unfinished)
        tl_put_json_boolean(w->out, "unfinished", true);
    tl_text_put(w->out, "}}");
}

static void put_history(trace_writer *w, const char *kind, const char *level, const char *name,
                        const tl_history *history, double since)
{
    TL_EACH(point, history) {
        if (!(point->time >= since) || !isfinite(point->value))
            continue;
        open_event(w, "C", kind, name, (uint64_t)w->pid, point->time);
        tl_put_json(w->out, "args", "{");
        tl_put_json_number(w->out, level, point->value);
        tl_text_put(w->out, "}}");
    }
}

/* Viewers nest events by their order when two start together: the outer one must come first. It
 * ended later, so it is later in the timeline. */
static int by_start(const void *left, const void *right, const void *events)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const tl_timeline_event *all = events;
    return all[a].start != all[b].start ? TL_ORDER(all[a].start, all[b].start) : TL_ORDER(b, a);
}

/* Returns when the first starts. */
static double put_events(trace_writer *w, tl_arena *arena, const tl_timeline *timeline)
{
    const tl_timeline_event *events = timeline->events.items;
    TL_LIST(size_t) order = {0};
    for (size_t i = 0; i < timeline->events.count; i++)
        if (isfinite(events[i].start) && isfinite(events[i].duration))
            TL_APPEND(arena, &order, i);
    tl_merge_sort(arena, order.items, order.count, sizeof *order.items, by_start, events);
    TL_EACH(at, &order)
        (tl_compare_text(events[*at].kind, TL_EVENT_TASK) ? put_call : put_task)(w, &events[*at]);
    return order.count ? events[order.items[0]].start : 0;
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    const tl_run *run = export->run;
    const tl_run_profile *profile = &run->profile;
    if (!profile->timeline)
        return tl_fail(export->err, EINVAL,
                       "this run has no timeline; run the program with TALLY_TIMELINE=100000 to "
                       "keep that many of its latest events, and export it before any merge");
    trace_writer w = {&printer->text,
                      run->program && run->program->pid ? (double)run->program->pid : 1};
    tl_text_put(w.out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    put_name(&w, "process_name", 0, tl_run_title(run));
    TL_EACH(thread, &profile->threads)
        if (thread->id)
            put_name(&w, "thread_name", thread->id, thread->name ? thread->name : "thread");
    double first = put_events(&w, &printer->scratch, profile->timeline);
    double since = profile->timeline->dropped ? first : 0;
    TL_EACH(queue, &profile->flow.queues)
        put_history(&w, "queue", "depth", queue->name, &queue->history, since);
    TL_EACH(gauge, &profile->flow.gauges)
        put_history(&w, "gauge", "value", gauge->name, &gauge->history, since);
    tl_put_number(w.out,
                  "\n],\"metadata\":{\"dropped_events\":", (double)profile->timeline->dropped);
    tl_text_put(w.out, "}}\n");
    return 0;
}

const tl_export_format tl_export_as_trace = {"trace", ".trace.json", 0, write_run, NULL};
