/* The sections of the heap: its totals, sizes, pools and sites, and each benchmark's sites. */
#include "core/view/frames.h"
#include "core/view/text.h"
#include <math.h>

enum { USUAL_LIMIT = 10, CHART_WIDTH = 64, BAR_WIDTH = 30, SMALL_SIZE = 10000 };
#define TWO_DIGIT_ERROR 0.095 /* the least that rounds to 10% */

/* The heap has these figures, and so has each of its sites. */
static void add_levels(tl_section *section, double peak, double leaked, double live, double growth,
                       bool sampled)
{
    tl_row_set_estimate(section, "peak-bytes", "bytes", TL_LEVEL, peak, sampled);
    tl_row_set_estimate(section, "leaked-bytes", "bytes", TL_LEVEL, leaked, sampled);
    if (!isnan(live))
        tl_row_set_estimate(section, "live-bytes", "bytes", TL_LEVEL, live, sampled);
    if (!isnan(growth))
        tl_row_set_estimate(section, "growth-bytes", "bytes", TL_LEVEL, growth, true);
}

static void put_figure(tl_table *table, const char *name, const tl_section *section,
                       const char *metric)
{
    const tl_section_entry *entry = tl_entry_of(section, metric, 0);
    const char *unit = tl_unit_of(section, tl_column_of(section, metric), 0);
    tl_table_row(table);
    tl_table_cell(table, TL_PLAIN, name);
    tl_table_cell(table, TL_PLAIN,
                  entry->estimated ? tl_entry_shown(entry, TL_STAT_VALUE, unit).text
                                   : tl_in_full(tl_entry_get(entry, TL_STAT_VALUE), unit).text);
}

/* Then no block can yet be said never to have been freed. */
static bool is_all_running(const tl_run_heap *heap)
{
    return heap && heap->live_bytes >= heap->leaked_bytes;
}

/* Each child of a forking server adds what it held at its end, so the sum is no amount of memory
 * that was ever in use. */
static void put_unfreed(tl_table *table, const tl_section *section, const tl_run_heap *heap)
{
    bool sampled = heap->one_in > 1;
    put_figure(table, isnan(heap->live_bytes) ? "never freed" : "unfreed", section, "leaked-bytes");
    if (sampled && heap->leaked_allocs == 0) {
        tl_table_cell(table, TL_DIM, "none of the sampled blocks");
        return;
    }
    const char *spread = "";
    if (heap->processes > 1 && heap->leaked_most < heap->leaked_bytes)
        spread = tl_arena_format(section->arena, ", summed over the processes; at most %s in one",
                                 tl_marked(tl_scaled(heap->leaked_most, "bytes"), sampled).text);
    tl_table_format(table, TL_DIM, "in %s block%s%s",
                    tl_marked(tl_scaled(heap->leaked_allocs, "count"), sampled).text,
                    heap->leaked_allocs == 1 ? "" : "s", spread);
}

static void put_summary(tl_printer *printer, const tl_section *section, const tl_run_heap *heap)
{
    tl_table table = tl_summary_table(printer);
    put_figure(&table, "allocations", section, "allocs");
    put_figure(&table, "bytes", section, "alloc-bytes");
    put_figure(&table, "frees", section, "frees");
    if (heap->inherited_frees > 0)
        tl_table_format(
            &table, TL_DIM, "of which %s by forked children, of their parents' blocks",
            tl_marked(tl_scaled(heap->inherited_frees, "count"), heap->one_in > 1).text);
    put_figure(&table, "peak", section, "peak-bytes");
    tl_table_format(&table, TL_DIM, "%s%s%s%s", heap->peak_error > 0 ? "±" : "",
                    heap->peak_error > 0 ? tl_scaled(heap->peak_error, "bytes").text : "",
                    heap->peak_error > 0 && heap->processes > 1 ? ", " : "",
                    heap->processes > 1 ? "in the largest process" : "");
    if (!isnan(heap->live_bytes)) {
        put_figure(&table, "live", section, "live-bytes");
        tl_table_cell(&table, TL_DIM, "in what was still running when these figures were taken");
    }
    if (!is_all_running(heap))
        put_unfreed(&table, section, heap);
    put_figure(&table, "brief", section, "short-lived");
    tl_table_format(&table, TL_DIM, "freed within %d allocations, by the same thread",
                    TL_SHORT_LIFE);
    TL_EACH(pool, &heap->pools) {
        tl_table_row(&table);
        tl_table_format(&table, TL_PLAIN, "pool %s", pool->name);
        tl_table_cell(&table, TL_PLAIN, tl_in_full(pool->allocs, "count").text);
        tl_table_format(&table, TL_DIM, "blocks, of %s in all",
                        tl_scaled(pool->bytes, "bytes").text);
    }
    tl_table_draw(&table);
}

typedef struct heap_timeline {
    const tl_reals *bytes;
    double start, interval;
} heap_timeline;

/* A process's own timeline misses no peak, but it starts with that process and has no other. */
static heap_timeline timeline_of(const tl_run_heap *heap)
{
    if (heap->live_total.count > 1 && (heap->processes > 1 || !heap->timeline.count))
        return (heap_timeline){&heap->live_total, heap->live_start, heap->live_interval};
    return (heap_timeline){&heap->timeline, 0, heap->interval};
}

static void put_timeline(tl_printer *printer, const tl_run_heap *heap)
{
    heap_timeline timeline = timeline_of(heap);
    size_t count = timeline.bytes->count, width = TL_MIN(count, CHART_WIDTH);
    double highs[CHART_WIDTH] = {0}, most = 0;
    if (count < 2 || !(heap->peak_bytes > 0))
        return;
    for (size_t column = 0; column < width; column++) {
        for (size_t i = column * count / width; i < (column + 1) * count / width; i++)
            highs[column] = TL_MAX(highs[column], timeline.bytes->items[i]);
        most = TL_MAX(most, highs[column]);
    }
    tl_printer_gap(printer);
    tl_printer_line(printer, TL_PLAIN, 0, "Live bytes over %s: %s",
                    tl_scaled(timeline.interval * (double)count, "ns").text,
                    tl_sparkline(&printer->scratch, highs, width, false));
    if (heap->processes > 1 && timeline.bytes == &heap->live_total)
        tl_printer_line(printer, TL_DIM, 0, "That is all the processes together, up to ~%s.",
                        tl_scaled(most, "bytes").text);
}

static void put_totals(tl_printer *printer, const tl_section *section)
{
    const tl_run_heap *heap = section->run->stacks.heap;
    tl_printer_gap(printer);
    if (heap->missing) {
        tl_printer_line(printer, TL_YELLOW, 0, "Heap: missing, because %s.", heap->missing);
        return;
    }
    if (heap->processes > 1)
        tl_printer_line(printer, TL_BOLD, 0,
                        "Heap, over %llu processes:", (unsigned long long)heap->processes);
    else
        tl_printer_line(printer, TL_BOLD, 0, "Heap:");
    put_summary(printer, section, heap);
    put_timeline(printer, heap);
}

static void add_totals(tl_report *report, const tl_run_heap *heap)
{
    static const tl_section_kind kind = {"heap", "Heap", "heap", TL_ONE_ROW | TL_HAS_SERIES,
                                         put_totals};
    tl_section *section = tl_section_add(report, &kind, 1);
    bool sampled = heap->one_in > 1;
    heap_timeline timeline = timeline_of(heap);
    section->note = heap->missing;
    tl_row_add(section, "heap", heap)->history =
        tl_history_of_levels(report->arena, timeline.bytes, timeline.start, timeline.interval);
    tl_row_set(section, "allocs", "count", TL_RUNNING_TOTAL, heap->allocs)->note = heap->missing;
    tl_row_set(section, "alloc-bytes", "bytes", TL_RUNNING_TOTAL, heap->bytes);
    tl_row_set_known(section, "frees", "count", TL_RUNNING_TOTAL, heap->frees);
    add_levels(section, heap->peak_bytes, heap->leaked_bytes, heap->live_bytes, heap->growth_bytes,
               sampled);
    tl_row_set_estimate(section, "short-lived", "count", TL_UNEXPORTED, heap->short_lived, sampled);
}

static void put_sizes(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column columns[] = {
        {"allocs", "allocs", TL_IN_FULL}, {"", "bar", TL_WORDS}, {0}};
    tl_printer_gap(printer);
    tl_text_section(printer, section, &(tl_layout){"size up to", columns, .is_whole = true});
}

static void add_sizes(tl_report *report, const tl_run_heap *heap)
{
    static const tl_section_kind kind = {"size", "Allocations by size", "size", 0, put_sizes};
    tl_section *section = tl_section_add(report, &kind, heap->sizes.count);
    double most = 0;
    TL_EACH(size, &heap->sizes)
        most = TL_MAX(most, size->allocs);
    TL_EACH(size, &heap->sizes) {
        const char *bound = tl_arena_copy(report->arena, tl_scaled(size->up_to, "bytes").text);
        const char *bar = NULL;
        for (int i = 0; i < BAR_WIDTH && i + 0.5 <= size->allocs / most * BAR_WIDTH; i++)
            bar = tl_joined(report->arena, bar, "", "■");
        tl_row_add(section, tl_joined(report->arena, "up to", " ", bound), size)->label.text =
            bound;
        tl_row_set(section, "allocs", "count", TL_RUNNING_TOTAL, size->allocs);
        tl_row_set_text(section, "bar", TL_DIM, bar);
    }
}

static void add_sampled(tl_section *section, const char *metric, const char *unit, double value,
                        double error)
{
    tl_section_entry *entry = tl_row_set(section, metric, unit, TL_RUNNING_TOTAL, value);
    if (error > 0) {
        entry->estimated = TL_BIT(TL_STAT_VALUE);
        tl_entry_set(entry, TL_STAT_LOW, TL_MAX(0, value - error));
        tl_entry_set(entry, TL_STAT_HIGH, value + error);
    }
}

static const char *range_of_sizes(tl_arena *arena, const tl_run_site *site)
{
    bool varies = site->min_size < site->max_size;
    if (varies && site->max_size < SMALL_SIZE)
        return tl_arena_format(arena, "%.0f-%.0f B", site->min_size, site->max_size);
    if (isnan(site->max_size))
        return NULL;
    return tl_joined(arena, varies ? "to" : NULL, " ", tl_scaled(site->max_size, "bytes").text);
}

static void add_site(tl_section *section, const tl_run_site *site)
{
    tl_arena *arena = section->arena;
    bool sampled = site->allocs_error > 0;
    tl_section_row *row = tl_row_add(section, tl_site_title(arena, site), site);
    row->detail = tl_site_context(arena, site);
    tl_row_add_remark(section, TL_DIM, row->detail);
    add_sampled(section, "allocs", "count", site->allocs, site->allocs_error);
    add_sampled(section, "alloc-bytes", "bytes", site->bytes, site->bytes_error);
    tl_row_set_text(section, "size", TL_PLAIN, range_of_sizes(arena, site));
    if (sampled) {
        double error = site->allocs_error / site->allocs;
        double of_bytes = site->bytes_error / site->bytes;
        error = isfinite(of_bytes) ? TL_MAX(error, of_bytes) : error;
        tl_row_set_text(
            section, "error", TL_DIM,
            tl_arena_format(arena, error < TWO_DIGIT_ERROR ? "±%.1f%%" : "±%.0f%%", 100 * error));
    }
    if (isnan(site->peak_bytes) && isnan(site->leaked_bytes) && isnan(site->short_lived))
        return; /* a benchmark's blocks are not followed */
    add_levels(section, site->peak_bytes, site->leaked_bytes, site->live_bytes, site->growth_bytes,
               sampled);
    tl_row_set_estimate(section, "short-lived", "count", TL_RUNNING_TOTAL, site->short_lived,
                        sampled);
    if (site->short_lived > 0)
        tl_row_set_text(section, "brief", TL_PLAIN,
                        tl_arena_format(arena, "%s%.0f%%", sampled ? "~" : "",
                                        100 * site->short_lived / site->allocs));
}

/* The leaders by each figure take turns, so that one large block is not lost among busy sites. */
static void rank_sites(tl_section *section)
{
    static const char *const figures[] = {"allocs", "alloc-bytes", "peak-bytes", "leaked-bytes"};
    size_t count = section->count, turns = count * TL_COUNT(figures), next[TL_COUNT(figures)] = {0};
    tl_listing leaders[TL_COUNT(figures)];
    for (size_t f = 0; f < TL_COUNT(figures); f++) {
        tl_section by_figure = *section;
        tl_section_rank(&by_figure, figures[f], (tl_order){TL_BY_TOTAL, 0});
        size_t positive = 0;
        for (size_t row = 0; by_figure.ranks && row < count; row++)
            positive += by_figure.ranks[row] > 0;
        leaders[f] = tl_section_list(&by_figure, positive);
    }
    double *ranks = section->ranks = tl_arena_alloc(section->arena, count, sizeof *ranks);
    for (size_t turn = 0; ranks && turn < turns; turn++) {
        const tl_listing *listing = &leaders[turn % TL_COUNT(figures)];
        size_t *at = &next[turn % TL_COUNT(figures)];
        while (*at < listing->count && ranks[listing->items[*at].row] > 0)
            ++*at;
        if (*at < listing->count)
            ranks[listing->items[*at].row] = (double)(turns - turn);
    }
}

static void put_sites(tl_printer *printer, const tl_section *section)
{
    const tl_run_heap *heap = section->source;
    const char *metric = section->view->metric;
    bool shows_growth = metric && strcmp(metric, "growth-bytes") == 0;
    const tl_layout_column columns[] = {
        {"allocs", "allocs", TL_IN_FULL | TL_OR_MISSING},
        {"error", "error", 0},
        {"bytes", "alloc-bytes", TL_OR_MISSING},
        {"size", "size", 0},
        {"at peak", "peak-bytes", TL_UNLESS_ZERO},
        {"live", "live-bytes", TL_UNLESS_ZERO},
        {"unfreed", is_all_running(heap) ? "" : "leaked-bytes", TL_UNLESS_ZERO},
        {"growth", shows_growth ? "growth-bytes" : "", TL_UNLESS_ZERO},
        {"brief", "brief", 0},
        {0}};
    tl_printer_gap(printer);
    if (section->within)
        tl_printer_line(printer, TL_BOLD, 0, "%s, allocations per step:", section->within);
    tl_text_section(printer, section,
                    &(tl_layout){"site", columns, .limit = section->within ? 0 : USUAL_LIMIT});
    if (heap && heap->one_in > 1)
        tl_printer_line(
            printer, TL_DIM, 0,
            "~ is an estimate, with its 95%% error, from the stacks of about 1 small block "
            "in %llu and of every large one. `tally record --heap=all` takes them all.",
            (unsigned long long)heap->one_in);
}

void tl_report_add_heap(tl_report *report)
{
    static const tl_section_kind sites = {"site", "Allocation sites", "site", TL_LONG_TAIL,
                                          put_sites},
                                 step_sites = {"site", "Allocation sites per step", "site",
                                               TL_LONG_TAIL, put_sites},
                                 pools = {"pool", "Pools", "pool", TL_HAS_SERIES,
                                          NULL}; /* the text has them among the totals */
    tl_section *section;
    TL_EACH(benchmark, &report->run->benchmarks) {
        if (!benchmark->sites.count)
            continue;
        section = tl_section_add(report, &step_sites, benchmark->sites.count);
        section->within = benchmark->name;
        TL_EACH(site, &benchmark->sites)
            add_site(section, site);
    }
    const tl_run_heap *heap = report->run->stacks.heap;
    if (heap)
        add_totals(report, heap);
    if (!heap || heap->missing)
        return;
    tl_run_sites shown = tl_sites_as_shown(report->arena, &heap->sites);
    tl_report_add_growth(report, &shown);
    add_sizes(report, heap);
    section = tl_section_add(report, &sites, shown.count);
    section->source = heap;
    TL_EACH(site, &shown)
        add_site(section, site);
    rank_sites(section);
    section = tl_section_add(report, &pools, heap->pools.count);
    TL_EACH(pool, &heap->pools) {
        tl_row_add(section, pool->name, pool);
        tl_row_set(section, "allocs", "count", TL_RUNNING_TOTAL, pool->allocs);
        tl_row_set(section, "alloc-bytes", "bytes", TL_RUNNING_TOTAL, pool->bytes);
    }
}
