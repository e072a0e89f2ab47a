#include "core/view/frames.h"

#include "core/base/strings.h"
#include "core/run/sites.h"
#include "core/view/text.h"
#include <string.h>

enum { CALLERS_SHOWN = 3 };

static const char *frame_text(tl_arena *arena, const tl_run_frame *frame)
{
    const char *function = tl_brief_function(arena, frame->function);
    if (frame->file && frame->line)
        return tl_arena_format(arena, "%s (%s)", function,
                               tl_source_place(arena, frame->file, frame->line));
    if (frame->module && frame->address &&
        tl_starts_with(tl_past_prefix(function, frame->module), "+0x"))
        return tl_arena_format(arena, "%s+%s", frame->module, frame->address);
    return function;
}

/* The C library's functions are left in view, since a name such as strdup says much. */
static bool is_language_library(tl_arena *arena, const tl_run_frame *frame)
{
    if (frame->file && strstr(frame->file, "/include/c++/"))
        return true;
    return strstr(frame->function, "::") &&
           tl_is_library_code(tl_brief_function(arena, frame->function), frame->file, NULL);
}

static size_t first_user_frame(tl_arena *arena, const tl_run_site *site)
{
    for (size_t i = 0; i < site->frames.count; i++)
        if (!is_language_library(arena, &site->frames.items[i]))
            return i;
    return 0;
}

const char *tl_site_title(tl_arena *arena, const tl_run_site *site)
{
    return site->frames.count
               ? frame_text(arena, &site->frames.items[first_user_frame(arena, site)])
               : "[no stack]";
}

static const char *with_clause(tl_arena *arena, const char *text, const char *words,
                               const char *name)
{
    return name ? tl_joined(arena, text, "; ", tl_joined(arena, words, " ", name)) : text;
}

const char *tl_site_context(tl_arena *arena, const tl_run_site *site)
{
    const tl_run_frame *frames = site->frames.items;
    size_t first = first_user_frame(arena, site), shown = 0;
    const char *callers = NULL, *text = NULL;
    for (size_t i = first + 1; i < site->frames.count && shown < CALLERS_SHOWN; i++) {
        if (tl_starts_with(frames[i].function, "start_thread"))
            break;
        if (!is_language_library(arena, &frames[i])) {
            callers = tl_joined(arena, callers, " < ", frame_text(arena, &frames[i]));
            shown++;
        }
    }
    if (first)
        text = with_clause(arena, text, "through",
                           tl_brief_function(arena, frames[first - 1].function));
    text = with_clause(arena, text, "from", callers);
    text = site->recursive ? tl_joined(arena, text, "; ", "recursive") : text;
    return with_clause(arena, with_clause(arena, text, "in span", site->span), "in pool",
                       site->pool);
}

const char *tl_site_state(tl_arena *arena, const tl_run_site *site)
{
    if (tl_compare_text(site->state, TL_STATE_RUNNABLE) == 0)
        return "waiting for a processor";
    return site->call ? tl_joined(arena, site->state, " in ", site->call) : site->state;
}

tl_run_site tl_site_as_shown(tl_arena *arena, const tl_run_site *site)
{
    tl_run_site copy = *site;
    size_t length = first_user_frame(arena, site);
    for (size_t kept = 0; length < site->frames.count && kept <= CALLERS_SHOWN; length++)
        kept += !is_language_library(arena, &site->frames.items[length]);
    copy.frames.count = length;
    copy.truncated = false;
    return copy;
}

tl_run_sites tl_sites_as_shown(tl_arena *arena, const tl_run_sites *sites)
{
    tl_run_sites shown = {0};
    TL_EACH(site, sites)
        TL_APPEND(arena, &shown, tl_site_as_shown(arena, site));
    tl_sites_settle(&shown);
    return shown;
}
