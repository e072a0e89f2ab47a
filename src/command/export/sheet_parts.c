/* The sheets of a merged run: how unevenly its parts shared the work, and each one's share. */
#include "command/export/sheet.h"
#include "core/base/index.h"
#include <math.h>

enum { MOST_COLUMNS = 6 };

typedef enum group { TOTALS, SPANS, BENCHMARKS, GROUPS } group;

typedef struct balance {
    const char *name;
    group group;
    double sum, min, max;
    size_t count;
    const tl_run_part *greatest;
} balance;

typedef TL_LIST(balance) balances;

static const tl_amounts *amounts_of(const tl_run_part *part, group g)
{
    return g == TOTALS ? &part->totals : g == SPANS ? &part->span_time : &part->benchmark_time;
}

static void weigh(tl_index *index, balances *all, const tl_run_part *part, group g)
{
    TL_EACH(amount, amounts_of(part, g)) {
        if (isnan(amount->value))
            continue;
        size_t at = tl_index_of(index, amount->name, g);
        if (at == all->count)
            TL_APPEND(index->arena, all, {amount->name, g, 0, INFINITY, -INFINITY, 0, part});
        if (at >= all->count)
            return;
        balance *b = &all->items[at];
        b->greatest = amount->value > b->max ? part : b->greatest;
        b->sum += amount->value;
        b->min = fmin(b->min, amount->value);
        b->max = fmax(b->max, amount->value);
        b->count++;
    }
}

static const char *unit_of(const tl_book *book, const balance *b)
{
    return b->group == TOTALS ? tl_run_unit(book->run, b->name) : "ns";
}

static const char *label_of(const tl_book *book, const balance *b)
{
    static const char *const kinds[] = {"total", "span", "benchmark"};
    return tl_arena_format(book->arena, "%s %s", kinds[b->group], b->name);
}

static const char *origin_of(const tl_book *book, const tl_run_part *part)
{
    if (!part->host || !part->pid)
        return part->host;
    return tl_arena_format(book->arena, "%s, pid %llu", part->host, (unsigned long long)part->pid);
}

static void add_imbalance(tl_book *book, const balances *all, size_t parts)
{
    tl_sheet *sheet = tl_sheet_add(book, "imbalance", "Imbalance", all->count);
    if (!sheet)
        return;
    sheet->note = tl_arena_format(
        book->arena, "Over %zu parts. Imbalance is how far the greatest lies above the mean.",
        parts);
    TL_EACH(b, all) {
        tl_sheet_row *row = tl_sheet_row_add(sheet, label_of(book, b));
        double mean = b->sum / (double)b->count;
        row->unit = unit_of(book, b);
        if (b->max > b->min)
            row->detail = tl_arena_format(book->arena, "most in %s", b->greatest->name);
        if (b->count < parts)
            row->note = tl_arena_format(book->arena, "known for %zu of the parts", b->count);
        tl_entry *entry = tl_sheet_put(sheet, "part", NULL, TL_LEVEL, NAN);
        tl_entry_set(entry, TL_STAT_MIN, b->min);
        tl_entry_set(entry, TL_STAT_MEAN, mean);
        tl_entry_set(entry, TL_STAT_MAX, b->max);
        tl_sheet_put(sheet, "imbalance", "share", TL_LEVEL,
                     b->max > b->min ? b->max / mean - 1 : 0);
    }
}

void tl_book_add_parts(tl_book *book, const tl_saved_run *saved)
{
    tl_index index = {.arena = book->arena};
    balances all = {0};
    for (group g = 0; g < GROUPS; g++)
        TL_EACH(part, &saved->parts)
            weigh(&index, &all, part, g);
    add_imbalance(book, &all, saved->parts.count);
    tl_sheet *sheet = tl_sheet_add(book, "part", "Parts", saved->parts.count);
    for (size_t i = 0; sheet && i < saved->parts.count; i++) {
        const tl_run_part *part = &saved->parts.items[i];
        tl_sheet_row_add(sheet, part->name)->detail = origin_of(book, part);
        for (size_t j = 0; j < all.count && j < MOST_COLUMNS; j++) {
            const balance *b = &all.items[j];
            const tl_amount *amount = TL_FIND(amounts_of(part, b->group), b->name);
            tl_sheet_put(sheet, label_of(book, b), unit_of(book, b), TL_LEVEL,
                         amount ? amount->value : NAN);
        }
    }
}
