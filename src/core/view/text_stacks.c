/* The sections that come from stacks, and the heap's summary. */
#include "core/view/text.h"
#include "core/view/text_sites.h"
#include "core/view/units.h"
#include <math.h>

enum { CHART_WIDTH = 64, BAR_WIDTH = 30 };

static void put_figure(tl_table *table, const char *name, const char *mark, double value,
                       const char *unit)
{
    tl_table_row(table);
    tl_table_cell(table, TL_PLAIN, name);
    tl_table_format(table, TL_PLAIN, "%s%s", mark,
                    *mark ? tl_scaled(value, unit).text : tl_in_full(value, unit).text);
}

static void put_summary(tl_page *page, const tl_run_heap *heap)
{
    const char *mark = heap->one_in > 1 ? "~" : "";
    tl_table table = {.page = page};
    tl_table_column(&table, TL_LEFT, "");
    tl_table_column(&table, TL_RIGHT, "");
    tl_table_column(&table, TL_LEFT, "");
    put_figure(&table, "allocations", "", heap->allocs, "count");
    put_figure(&table, "bytes", "", heap->bytes, "bytes");
    put_figure(&table, "frees", "", heap->frees, "count");
    put_figure(&table, "peak", mark, heap->peak_bytes, "bytes");
    tl_table_format(&table, TL_DIM, "%s%s%s%s", heap->peak_error > 0 ? "±" : "",
                    heap->peak_error > 0 ? tl_scaled(heap->peak_error, "bytes").text : "",
                    heap->peak_error > 0 && heap->processes > 1 ? ", " : "",
                    heap->processes > 1 ? "in the largest process" : "");
    put_figure(&table, "never freed", mark, heap->leaked_bytes, "bytes");
    if (*mark && heap->leaked_allocs == 0)
        tl_table_cell(&table, TL_DIM, "none of the sampled blocks");
    else
        tl_table_format(&table, TL_DIM, "in %s%s block%s", mark,
                        tl_scaled(heap->leaked_allocs, "count").text,
                        heap->leaked_allocs == 1 ? "" : "s");
    put_figure(&table, "brief", mark, heap->short_lived, "count");
    tl_table_format(&table, TL_DIM, "freed within %d allocations, by the same thread",
                    TL_SHORT_LIFE);
    TL_EACH(pool, &heap->pools) {
        put_figure(&table, tl_arena_format(&page->scratch, "pool %s", pool->name), "", pool->allocs,
                   "count");
        tl_table_format(&table, TL_DIM, "blocks, of %s in all",
                        tl_scaled(pool->bytes, "bytes").text);
    }
    tl_table_draw(&table);
}

/* From 0 to `most`, whatever a file may say. */
static size_t scale(double value, double top, size_t most)
{
    double share = value / top;
    return share >= 1 ? most : share > 0 ? (size_t)(share * (double)most + 0.5) : 0;
}

static void put_timeline(tl_page *page, const tl_run_heap *heap)
{
    static const char *const steps[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t count = heap->timeline.count, width = TL_MIN(count, CHART_WIDTH);
    if (count < 2 || !(heap->peak_bytes > 0))
        return;
    tl_text chart = {0};
    for (size_t column = 0; column < width; column++) {
        double most = 0;
        for (size_t i = column * count / width; i < (column + 1) * count / width; i++)
            most = TL_MAX(most, heap->timeline.items[i]);
        tl_text_put(&chart, steps[scale(most, heap->peak_bytes, TL_COUNT(steps) - 1)]);
    }
    tl_page_gap(page);
    tl_page_line(page, TL_PLAIN, 0, "Live bytes over %s: %s",
                 tl_scaled(heap->interval * (double)count, "ns").text, tl_text_string(&chart));
    tl_text_free(&chart);
}

static void put_size_classes(tl_page *page, const tl_run_heap *heap)
{
    double most = 0;
    TL_EACH(size, &heap->sizes)
        most = TL_MAX(most, size->allocs);
    tl_table table = {.page = page};
    tl_table_column(&table, TL_LEFT, "size up to");
    tl_table_column(&table, TL_RIGHT, "allocs");
    tl_table_column(&table, TL_LEFT, "");
    TL_EACH(size, &heap->sizes) {
        tl_text bar = {0};
        for (size_t i = scale(size->allocs, most, BAR_WIDTH); i > 0; i--)
            tl_text_put(&bar, "■");
        tl_table_row(&table);
        tl_table_cell(&table, TL_PLAIN, tl_scaled(size->up_to, "bytes").text);
        tl_table_cell(&table, TL_PLAIN, tl_in_full(size->allocs, "count").text);
        tl_table_cell(&table, TL_DIM, tl_text_string(&bar));
        tl_text_free(&bar);
    }
    tl_page_gap(page);
    tl_table_draw(&table);
}

static void put_heap(tl_page *page, const tl_run_heap *heap, const tl_view *view)
{
    tl_page_gap(page);
    if (heap->missing) {
        tl_page_line(page, TL_YELLOW, 0, "Heap: missing, because %s.", heap->missing);
        return;
    }
    if (heap->processes > 1)
        tl_page_line(page, TL_BOLD, 0,
                     "Heap, over %llu processes:", (unsigned long long)heap->processes);
    else
        tl_page_line(page, TL_BOLD, 0, "Heap:");
    put_summary(page, heap);
    put_timeline(page, heap);
    put_size_classes(page, heap);
    tl_text_heap_sites(page, heap, view);
    if (heap->one_in > 1)
        tl_page_line(
            page, TL_DIM, 0,
            "~ is an estimate, with its 95%% error, from the stacks of about 1 small block "
            "in %llu and of every large one. `tally record --heap=all` takes them all.",
            (unsigned long long)heap->one_in);
}

void tl_text_stacks(tl_page *page, const tl_run *run, const tl_view *view)
{
    TL_EACH(benchmark, &run->benchmarks)
        if (benchmark->sites.count)
            tl_text_step_sites(page, benchmark->name, &benchmark->sites, view);
    if (run->stacks.heap)
        put_heap(page, run->stacks.heap, view);
    if (run->stacks.cpu)
        tl_text_cpu(page, run->stacks.cpu, view);
}
