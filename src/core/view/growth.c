/* The sections of a heap over time: the sites that grow, and the live bytes of the chief sites. */
#include "core/run/sites.h"
#include "core/view/frames.h"
#include "core/view/text.h"
#include <math.h>

enum { USUAL_LIMIT = 5, CHART_WIDTH = 24 };

#define NS_PER_MINUTE 60e9

const tl_history *tl_history_of_levels(tl_arena *arena, const tl_reals *levels, double start,
                                       double interval)
{
    tl_history *history = tl_arena_alloc(arena, 1, sizeof *history);
    size_t count = history && interval > 0 ? levels->count : 0;
    start = isnan(start) ? 0 : start;
    for (size_t i = 0; count && i <= count; i++)
        TL_APPEND(arena, history,
                  {start + (double)i * interval, levels->items[TL_MIN(i, count - 1)]});
    return history;
}

static double time_watched(const tl_run_heap *heap)
{
    return heap->live_interval * (double)heap->live_total.count;
}

/* The sum of the series whose stacks are shown as this site's is, or none. */
static tl_reals series_of(tl_arena *arena, const tl_run_heap *heap, const tl_run_site *shown)
{
    tl_reals sum = {0};
    TL_EACH(site, &heap->live_sites) {
        tl_run_site cut = tl_site_as_shown(arena, site);
        for (size_t i = 0; !tl_site_compare(&cut, shown) && i < site->live.count; i++)
            if (i < sum.count || TL_PUSH(arena, &sum))
                sum.items[i] += site->live.items[i];
    }
    return sum;
}

static tl_section_row *add_row(tl_section *section, const tl_run_site *site)
{
    tl_section_row *row = tl_row_add(section, tl_site_title(section->arena, site), site);
    row->detail = tl_site_context(section->arena, site);
    tl_row_add_remark(section, TL_DIM, row->detail);
    if (!isnan(site->growth_bytes))
        tl_row_set_estimate(section, "growth-bytes", "bytes", TL_LEVEL, site->growth_bytes, true);
    return row;
}

static void put_growth(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column columns[] = {{"growth", "growth-bytes", 0},
                                               {"a minute", "growth-rate", 0},
                                               {"live bytes", "chart", TL_WORDS},
                                               {0}};
    const tl_run_heap *heap = section->run->stacks.heap;
    tl_printer_gap(printer);
    if (section->count)
        tl_text_section(printer, section,
                        &(tl_layout){"growing site", columns, .limit = USUAL_LIMIT});
    else if (heap->growth_missing)
        tl_printer_line(printer, TL_DIM, 0, "Growth: missing, because %s.", heap->growth_missing);
    else
        tl_printer_line(printer, TL_PLAIN, 0, "No site grew all through the run.");
}

static void add_growing(tl_report *report, const tl_run_heap *heap, const tl_run_sites *shown)
{
    static const tl_section_kind kind = {"growing-site", "Growing sites", "site", TL_LONG_TAIL,
                                         put_growth};
    tl_arena *arena = report->arena;
    tl_run_sites growing = {0};
    TL_EACH(site, shown)
        if (site->growth_bytes > 0)
            TL_APPEND(arena, &growing, *site);
    TL_SORT_FALLING(arena, &growing, growth_bytes);
    tl_section *section = tl_section_add(report, &kind, growing.count);
    TL_EACH(site, &growing) {
        add_row(section, site);
        if (time_watched(heap) > 0)
            tl_row_set_estimate(section, "growth-rate", "bytes", TL_UNEXPORTED,
                                site->growth_bytes / time_watched(heap) * NS_PER_MINUTE, true);
        tl_reals live = series_of(arena, heap, site);
        const tl_history *history = tl_history_of_levels(arena, &live, 0, heap->live_interval);
        if (history)
            tl_row_set_text(section, "chart", TL_DIM,
                            tl_history_sparkline(arena, history, CHART_WIDTH, false));
    }
}

/* These rows are for a chart, so the text leaves them out. */
static void add_series(tl_report *report, const tl_run_heap *heap)
{
    static const tl_section_kind kind = {"live-site", "Live bytes by site", "site", 0, NULL};
    tl_arena *arena = report->arena;
    tl_run_sites shown = tl_sites_as_shown(arena, &heap->live_sites);
    TL_SORT_FALLING(arena, &shown, growth_bytes);
    tl_section *section = tl_section_add(report, &kind, shown.count);
    TL_EACH(site, &shown) {
        tl_reals live = series_of(arena, heap, site);
        double most = 0;
        TL_EACH(level, &live)
            most = TL_MAX(most, *level);
        add_row(section, site)->history =
            tl_history_of_levels(arena, &live, heap->live_start, heap->live_interval);
        tl_row_set_estimate(section, "most-bytes", "bytes", TL_LEVEL, most, true);
    }
}

void tl_report_add_growth(tl_report *report, const tl_run_sites *shown)
{
    const tl_run_heap *heap = report->run->stacks.heap;
    if (!isnan(heap->growth_bytes) || heap->growth_missing)
        add_growing(report, heap, shown);
    add_series(report, heap);
}
