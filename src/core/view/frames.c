#include "core/view/frames.h"

#include "core/base/strings.h"
#include "core/run/benchmark.h"
#include "core/run/sites.h"
#include "core/view/text.h"
#include <string.h>

enum { CALLERS_SHOWN = 3 };

static bool starts(const char *text, const char *prefix)
{
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *tl_brief_function(tl_arena *arena, const char *function)
{
    static const char unnamed[] = "(anonymous namespace)::";
    function = tl_benchmark_behind(function);
    char *brief = strpbrk(function, "<(") ? tl_arena_alloc(arena, strlen(function) + 1, 1) : NULL;
    size_t length = 0;
    int depth = 0;
    for (const char *at = function; brief && *at; at++) {
        size_t kept = starts(at, "operator()") ? 10
                      : starts(at, "operator") ? 8 + strspn(at + 8, "<>=-")
                                               : 0;
        if (starts(at, unnamed)) {
            at += strlen(unnamed) - 1;
        } else if (kept) {
            memcpy(brief + length, at, depth ? 0 : kept);
            length += depth ? 0 : kept;
            at += kept - 1 + starts(at + kept, " <"); /* as in `operator<< <char>` */
        } else if (*at == '<' || *at == '(' || *at == '>' || *at == ')') {
            depth += *at == '<' || *at == '(' ? 1 : -1;
        } else if (!depth && (starts(at, " const") || starts(at, " ["))) {
            at += starts(at, " const") ? 5 : strlen(at) - 1;
        } else if (!depth && *at == ' ' &&
                   !(length >= 8 && starts(brief + length - 8, "operator"))) {
            length = 0; /* that was the return type */
        } else if (!depth) {
            brief[length++] = *at;
        }
    }
    if (!length || depth)
        return function;
    brief[length] = '\0';
    return brief;
}

static const char *frame_text(tl_arena *arena, const tl_run_frame *frame)
{
    const char *function = tl_brief_function(arena, frame->function);
    if (frame->file && frame->line)
        return tl_arena_format(arena, "%s (%s:%llu)", function, tl_base_name(frame->file),
                               (unsigned long long)frame->line);
    if (frame->module && frame->address && starts(function, frame->module) &&
        starts(function + strlen(frame->module), "+0x"))
        return tl_arena_format(arena, "%s+%s", frame->module, frame->address);
    return function;
}

static bool is_cxx_library(tl_arena *arena, const tl_run_frame *frame)
{
    if (frame->file && strstr(frame->file, "/include/c++/"))
        return true;
    if (!strstr(frame->function, "std::") && !strstr(frame->function, "__gnu_cxx::"))
        return false; /* which spares most frames the shortening */
    const char *function = tl_brief_function(arena, frame->function);
    return starts(function, "std::") || starts(function, "__gnu_cxx::");
}

static size_t first_user_frame(tl_arena *arena, const tl_run_site *site)
{
    for (size_t i = 0; i < site->frames.count; i++)
        if (!is_cxx_library(arena, &site->frames.items[i]))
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
        if (starts(frames[i].function, "start_thread"))
            break;
        if (!is_cxx_library(arena, &frames[i])) {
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

tl_run_sites tl_sites_as_shown(tl_arena *arena, const tl_run_sites *sites)
{
    tl_run_sites shown = {0};
    TL_EACH(site, sites) {
        tl_run_site copy = *site;
        size_t length = first_user_frame(arena, site);
        for (size_t kept = 0; length < site->frames.count && kept <= CALLERS_SHOWN; length++)
            kept += !is_cxx_library(arena, &site->frames.items[length]);
        copy.frames.count = length;
        copy.truncated = false;
        TL_APPEND(arena, &shown, copy);
    }
    tl_sites_settle(&shown);
    return shown;
}
