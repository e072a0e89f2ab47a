/* The sections of elapsed time: how it divides, and the waits with their stacks. */
#include "core/base/index.h"
#include "core/base/strings.h"
#include "core/view/frames.h"
#include "core/view/sampled_threads.h"
#include "core/view/text.h"
#include <math.h>

enum { USUAL_LIMIT = 12, IDLE_LIMIT = 5 };

/* The stacks that look alike in a report, and were blocked in one call. */
typedef struct shown_wait {
    const char *title, *context, *call;
    double blocked;
    uint64_t threads;
} shown_wait;

typedef TL_LIST(shown_wait) shown_waits;

static void put_summary(tl_printer *printer, const tl_section *section)
{
    const tl_run_cpu *wall = section->run->stacks.wall;
    tl_printer_gap(printer);
    if (wall->missing) {
        tl_printer_line(printer, TL_YELLOW, 0, "Elapsed time: missing, because %s.", wall->missing);
        return;
    }
    tl_printer_line(printer, TL_BOLD, 0,
                    "Elapsed time: %s, on %llu thread%s (%s):", tl_scaled(wall->time, "ns").text,
                    (unsigned long long)wall->threads, tl_plural(wall->threads),
                    wall->scope ? wall->scope : "unknown scope");
}

static void put_waits(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column columns[] = {{"blocked", TL_BLOCKED_TIME, TL_STAT_VALUE},
                                               {"threads", "threads", TL_STAT_VALUE},
                                               {"call", "call", TL_WORDS},
                                               {0}};
    bool is_idle = section->source;
    tl_layout layout = {is_idle ? "idle threads wait in" : "wait", columns,
                        .limit = is_idle ? IDLE_LIMIT : USUAL_LIMIT, .squeezes_names = true};
    tl_text_section(printer, section, &layout);
    tl_printer_gap(printer);
}

/* In a static program, only their names tell the wrappers of system calls from the user's code. */
static bool is_wrapper(tl_arena *arena, const tl_run_frame *frame, const char *call)
{
    static const char *const prefixes[] = {"pthread_",  "sem_",     "futex_",   "do_futex",
                                           "new_sem_",  "runtime.", "syscall.", "runtime/",
                                           "internal/", "syscall",  NULL};
    static const char *const names[] = {"sleep", "usleep", "nanosleep", "waitpid",
                                        "wait",  "recv",   "sccp",      NULL};
    const char *name = tl_brief_function(arena, frame->function);
    const char *rest = call ? tl_past_prefix(call, name) : NULL;
    return (rest && (!*rest || *rest == ' ')) || tl_starts_with_any(name, prefixes) ||
           tl_is_one_of(name, names) || tl_is_library_code(name, frame->file, frame->module);
}

/* A wait is named for the innermost of the user's functions. What that called says what kind of
 * wait it is, where the system call, such as futex, does not. */
static shown_wait describe(tl_arena *arena, const tl_run_site *site)
{
    tl_run_site outer = *site;
    size_t first = 0;
    while (first < site->frames.count && is_wrapper(arena, &site->frames.items[first], site->call))
        first++;
    if (first == site->frames.count) /* it is a library's own thread */
        for (first = 0; first < site->frames.count &&
                        tl_starts_with(site->frames.items[first].module, "libc.so");)
            first++;
    const char *call = site->call ? site->call : "unknown";
    if (first && first < site->frames.count) {
        outer.frames.items += first;
        outer.frames.count -= first;
        const char *called = tl_brief_function(arena, site->frames.items[first - 1].function);
        called += strspn(called, "_");
        called += tl_starts_with(called, "libc_") ? strlen("libc_") : 0;
        if (!tl_starts_with(call, called) && !strstr(called, "+0x"))
            call = tl_arena_format(arena, "%s, by %s", call, called);
    }
    return (shown_wait){tl_site_title(arena, &outer), tl_site_context(arena, &outer), .call = call};
}

static shown_waits list_waits(tl_arena *arena, const tl_run_cpu *wall, bool idle)
{
    shown_waits waits = {0};
    tl_index index = {.arena = arena}, counted = index;
    TL_EACH(site, &wall->stacks) {
        if (site->idle != idle || tl_compare_text(site->state, TL_STATE_BLOCKED) != 0 ||
            !(site->time > 0))
            continue;
        shown_wait shown = describe(arena, site);
        const char *key = tl_arena_format(arena, "%s\n%s\n%s", shown.title,
                                          shown.context ? shown.context : "", shown.call);
        shown_wait *wait = TL_INDEXED(&index, &waits, key, 0);
        if (!wait)
            break;
        *wait = wait->title ? *wait : shown;
        wait->blocked += site->time;
        TL_EACH_SLICE(slice, site) {
            size_t known = counted.keys.count;
            uint64_t thread = wall->slicing ? tl_slice_thread(wall->slicing, slice) : 0;
            wait->threads +=
                tl_index_of(&counted, "", (uint64_t)(wait - waits.items) << 32 | thread) == known;
        }
    }
    return waits;
}

static void add_waits(tl_report *report, const tl_section_kind *kind, bool idle)
{
    const tl_run_cpu *wall = report->run->stacks.wall;
    shown_waits waits = list_waits(report->arena, wall, idle);
    if (!waits.count)
        return;
    TL_SORT_FALLING(report->arena, &waits, blocked);
    tl_section *section = tl_section_add(report, kind, waits.count);
    section->source = idle ? wall : NULL;
    TL_EACH(wait, &waits) {
        tl_section_row *row = tl_row_add(section, wait->title, NULL);
        row->detail =
            wait->context ? tl_joined(report->arena, wait->call, "; ", wait->context) : wait->call;
        tl_row_set(section, TL_BLOCKED_TIME, "ns", TL_RUNNING_TOTAL, wait->blocked);
        if (wait->threads)
            tl_row_set(section, "threads", "count", TL_LEVEL, (double)wait->threads);
        tl_row_set_text(section, "call", TL_PLAIN, wait->call);
        tl_row_add_remark(section, TL_DIM, wait->context);
    }
}

static void add_summary(tl_report *report, const tl_run_cpu *wall)
{
    static const tl_section_kind kind = {"wall", "Elapsed time", "wall", TL_ONE_ROW, put_summary};
    tl_section *section = tl_section_add(report, &kind, 1);
    tl_row_add(section, "wall", wall);
    tl_row_set(section, TL_METRIC_TIME, "ns", TL_RUNNING_TOTAL, wall->missing ? NAN : wall->time)
        ->note = wall->missing;
    tl_elapsed elapsed = {0};
    TL_EACH(site, &wall->stacks)
        tl_elapsed_add(&elapsed, site, site->time);
    if (!wall->missing)
        tl_row_set_elapsed(section, &elapsed);
}

void tl_report_add_wall(tl_report *report)
{
    static const tl_section_kind waits = {"wait", "Waits", "wait", TL_LONG_TAIL, put_waits},
                                 idle = {"idle-wait", "Waits of idle threads", "wait", TL_LONG_TAIL,
                                         put_waits};
    const tl_run_cpu *wall = report->run->stacks.wall;
    if (!wall)
        return;
    add_summary(report, wall);
    if (wall->missing)
        return;
    tl_report_add_sampled_threads(report, wall);
    add_waits(report, &waits, false);
    add_waits(report, &idle, true);
}
