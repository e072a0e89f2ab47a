/* Single calls, which explain a span's tail. */
#include "core/view/text_spans.h"
#include "core/view/units.h"
#include <string.h>

static const char *thread_name(tl_arena *arena, const tl_run *run, uint64_t id)
{
    TL_EACH(thread, &run->profile.threads)
        if (thread->id == id && thread->name)
            return tl_arena_format(arena, "%s (%llu)", thread->name, (unsigned long long)id);
    return tl_arena_format(arena, "thread %llu", (unsigned long long)id);
}

static void put_children(tl_text *text, const tl_run_call *call)
{
    TL_EACH(child, &call->children)
        tl_text_format(text, "%.200s %s, ", child->name, tl_scaled(child->value, "ns").text);
    if (call->children.count)
        tl_text_format(text, "self %s", tl_scaled(call->self, "ns").text);
}

const char *tl_call_story(tl_arena *arena, const tl_run *run, const tl_run_call *call)
{
    tl_text text = {0};
    if (call->note)
        tl_text_format(&text, "\"%s\" ", call->note);
    tl_text_format(&text, "on %s%s", thread_name(arena, run, call->thread),
                   call->children.count ? "; " : "");
    put_children(&text, call);
    if (call->waited_for)
        tl_text_format(&text, "; waited longest for '%.200s'", call->waited_for);
    const char *story = tl_arena_copy(arena, tl_text_string(&text));
    tl_text_free(&text);
    return story;
}

static void put_parts(tl_page *page, const tl_run *run, const tl_run_call *call)
{
    tl_text parts = {0};
    put_children(&parts, call);
    const char *separator = parts.length ? "; " : "";
    TL_EACH(metric, &call->metrics) {
        if (strcmp(metric->name, "time") == 0)
            continue;
        tl_text_format(&parts, "%s%s %s", separator, metric->name,
                       tl_scaled(metric->value, tl_run_unit(run, metric->name)).text);
        separator = ", ";
    }
    if (call->waited_for)
        tl_text_format(&parts, "; waited longest for '%.200s'", call->waited_for);
    if (parts.length)
        tl_page_line(page, TL_DIM, 11, "%s", tl_text_string(&parts));
    tl_text_free(&parts);
}

void tl_text_call_list(tl_page *page, const tl_run *run, const char *label,
                       const tl_run_calls *calls)
{
    TL_EACH(call, calls) {
        const tl_amount *time = TL_FIND(&call->metrics, "time");
        tl_page_line(
            page, TL_PLAIN, 2, "%-8s %s%s%s%s on %s, ended at %s",
            call == calls->items ? label : "", time ? tl_scaled(time->value, "ns").text : "n/a",
            call->note ? " \"" : "", call->note ? call->note : "", call->note ? "\"" : "",
            thread_name(&page->scratch, run, call->thread), tl_scaled(call->ended, "ns").text);
        put_parts(page, run, call);
    }
}

void tl_text_calls(tl_page *page, const tl_run *run, const tl_span_rows *rows)
{
    TL_EACH(row, &rows->shown) {
        const tl_run_span *span = row->span;
        if (!span->slowest.count && !span->latest.count)
            continue;
        tl_page_gap(page);
        tl_page_line(page, TL_BOLD, 0, "%s%s%s", span->name, row->parent ? ", in " : "",
                     row->parent ? row->parent->name : "");
        tl_text_call_list(page, run, "slowest", &span->slowest);
        if (span->calls > TL_KEPT_CALLS)
            tl_text_call_list(page, run, "latest", &span->latest);
    }
}
