/* The sheets of the heap, CPU samples and exact counts. */
#include "command/export/put.h"
#include "command/export/sheet.h"
#include "core/base/index.h"
#include "core/base/strings.h"
#include "core/view/units.h"
#include <math.h>

static const char *spell_stack(tl_arena *arena, tl_text *draft, const tl_run_site *site)
{
    tl_text_truncate(draft, 0);
    TL_EACH(frame, &site->frames) {
        tl_text_put(draft, draft->length ? " ← " : "");
        tl_text_put(draft, frame->function);
        if (frame->file)
            tl_text_format(draft, " (%s:%llu)", tl_base_name(frame->file),
                           (unsigned long long)frame->line);
    }
    tl_text_put(draft, site->truncated ? " ← …" : "");
    if (site->span)
        tl_text_format(draft, ", in span %s", site->span);
    if (site->pool)
        tl_text_format(draft, ", from pool %s", site->pool);
    arena->failed |= draft->failed;
    return tl_arena_copy(arena, tl_text_string(draft));
}

static void put_sampled(tl_sheet *sheet, const char *metric, const char *unit, double value,
                        double error)
{
    tl_entry *entry = tl_sheet_put(sheet, metric, unit, TL_RUNNING_TOTAL, value);
    entry->estimated = error > 0;
    if (entry->estimated) {
        tl_entry_set(entry, TL_STAT_LOW, fmax(0, value - error));
        tl_entry_set(entry, TL_STAT_HIGH, value + error);
    }
}

void tl_book_add_sites(tl_book *book, const tl_run_sites *sites, const char *within)
{
    tl_sheet *sheet = tl_sheet_add(
        book, "site", within ? "Allocation sites per step" : "Allocation sites", sites->count);
    if (!sheet)
        return;
    sheet->within = within;
    tl_text draft = {0};
    TL_EACH(site, sites) {
        const char *name = site->frames.count ? site->frames.items[0].function : "(unknown)";
        tl_sheet_row_add(sheet, name)->detail = spell_stack(book->arena, &draft, site);
        put_sampled(sheet, "allocs", "count", site->allocs, site->allocs_error);
        put_sampled(sheet, "alloc-bytes", "bytes", site->bytes, site->bytes_error);
        if (isnan(site->peak_bytes)) /* a benchmark's blocks are not followed */
            continue;
        bool sampled = site->allocs_error > 0;
        tl_sheet_put(sheet, "peak-bytes", "bytes", TL_LEVEL, site->peak_bytes)->estimated = sampled;
        tl_sheet_put(sheet, "leaked-bytes", "bytes", TL_LEVEL, site->leaked_bytes)->estimated =
            sampled;
        tl_sheet_put(sheet, "short-lived", "count", TL_RUNNING_TOTAL, site->short_lived)
            ->estimated = sampled;
    }
    tl_text_free(&draft);
}

static void add_heap_totals(tl_book *book, const tl_run_heap *heap)
{
    tl_sheet *sheet = tl_sheet_add(book, "heap", "Heap", 1);
    if (!sheet)
        return;
    tl_sheet_row_add(sheet, "heap");
    sheet->note = heap->missing;
    tl_sheet_put(sheet, "allocs", "count", TL_RUNNING_TOTAL, heap->allocs)->note = heap->missing;
    tl_sheet_put(sheet, "alloc-bytes", "bytes", TL_RUNNING_TOTAL, heap->bytes);
    tl_sheet_put_known(sheet, "frees", "count", TL_RUNNING_TOTAL, heap->frees);
    tl_sheet_put(sheet, "peak-bytes", "bytes", TL_LEVEL, heap->peak_bytes)->estimated =
        heap->one_in > 1;
    tl_sheet_put(sheet, "leaked-bytes", "bytes", TL_LEVEL, heap->leaked_bytes)->estimated =
        heap->one_in > 1;
}

static void add_heap(tl_book *book, const tl_run_heap *heap)
{
    add_heap_totals(book, heap);
    tl_book_add_sites(book, &heap->sites, NULL);
    tl_sheet *sheet = tl_sheet_add(book, "size", "Allocations by size", heap->sizes.count);
    for (size_t i = 0; sheet && i < heap->sizes.count; i++) {
        const tl_run_size_class *size = &heap->sizes.items[i];
        tl_sheet_row_add(
            sheet, tl_arena_format(book->arena, "up to %s", tl_scaled(size->up_to, "bytes").text));
        tl_sheet_put(sheet, "allocs", "count", TL_RUNNING_TOTAL, size->allocs);
    }
    sheet = tl_sheet_add(book, "pool", "Pools", heap->pools.count);
    for (size_t i = 0; sheet && i < heap->pools.count; i++) {
        const tl_run_pool *pool = &heap->pools.items[i];
        tl_sheet_row_add(sheet, pool->name);
        tl_sheet_put(sheet, "allocs", "count", TL_RUNNING_TOTAL, pool->allocs);
        tl_sheet_put(sheet, "alloc-bytes", "bytes", TL_RUNNING_TOTAL, pool->bytes);
    }
}

typedef struct sampled {
    double total, self;
    const tl_run_site *counted; /* a function that recurs in a stack counts once */
} sampled;

static void add_samples(tl_book *book, const tl_run_cpu *cpu)
{
    tl_index names = {.arena = book->arena};
    TL_LIST(sampled) functions = {0};
    TL_EACH(stack, &cpu->stacks) {
        TL_EACH(frame, &stack->frames) {
            size_t at = tl_index_of(&names, frame->function, 0);
            if (at >= functions.count && !TL_PUSH(book->arena, &functions))
                return;
            sampled *function = &functions.items[at];
            function->total += function->counted == stack ? 0 : stack->time;
            function->self += frame == stack->frames.items ? stack->time : 0;
            function->counted = stack;
        }
    }
    size_t count = TL_MIN(functions.count, names.keys.count);
    tl_sheet *sheet = tl_sheet_add(book, "sampled-function", "CPU samples", count);
    if (sheet)
        sheet->note = tl_arena_format(book->arena, "Estimated from %llu samples.",
                                      (unsigned long long)cpu->samples);
    for (size_t i = 0; sheet && i < count; i++) {
        tl_sheet_row_add(sheet, names.keys.items[i].text);
        tl_entry_set(
            tl_sheet_put(sheet, "cpu-time", "ns", TL_RUNNING_TOTAL, functions.items[i].total),
            TL_STAT_SELF, functions.items[i].self);
    }
}

static void add_cpu(tl_book *book, const tl_run_cpu *cpu)
{
    tl_sheet *sheet = tl_sheet_add(book, "cpu", "CPU samples", cpu->missing != NULL);
    if (sheet) {
        tl_sheet_row_add(sheet, "cpu");
        tl_sheet_put(sheet, "cpu-time", "ns", TL_RUNNING_TOTAL, NAN)->note = cpu->missing;
    }
    add_samples(book, cpu);
}

void tl_book_add_stacks(tl_book *book)
{
    if (book->run->stacks.heap)
        add_heap(book, book->run->stacks.heap);
    if (book->run->stacks.cpu)
        add_cpu(book, book->run->stacks.cpu);
}

static void add_costs(tl_book *book, const tl_run_costs *costs, bool by_line, const char *within)
{
    tl_sheet *sheet =
        tl_sheet_add(book, by_line ? "line" : "function",
                     by_line ? "Instructions by line" : "Instructions by function", costs->count);
    if (!sheet)
        return;
    sheet->within = within;
    sheet->note = within ? "Figures are per step." : NULL;
    TL_EACH(cost, costs) {
        const char *name = cost->name, *detail = cost->module;
        if (by_line && cost->file) {
            detail = name;
            name = tl_arena_format(book->arena, "%s:%llu", tl_base_name(cost->file),
                                   (unsigned long long)cost->line);
        }
        tl_sheet_row_add(sheet, name)->detail = detail;
        tl_sheet_put(sheet, "exact-instructions", "count", TL_RUNNING_TOTAL, cost->instructions);
    }
}

void tl_book_add_code(tl_book *book, const tl_run_code *code, const char *within)
{
    if (!code)
        return;
    add_costs(book, &code->functions, false, within);
    add_costs(book, &code->lines, true, within);
}
