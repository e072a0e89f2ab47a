/* The sections of a merged run: how unevenly its parts shared the work, and each one's share. */
#include "core/base/index.h"
#include "core/view/text.h"
#include <math.h>

enum { MOST_COLUMNS = 6, USUAL_LIMIT = 20 };
#define NOTABLE_IMBALANCE 0.1

typedef enum group { TOTALS, SPANS, BENCHMARKS, GROUPS } group;

typedef struct balance {
    const char *name, *title, *unit;
    group group;
    double sum, min, max;
    size_t count;
    const tl_run_part *greatest;
} balance;

typedef TL_LIST(balance) balances;

static const tl_amounts *amounts_of(const tl_run_part *part, group g)
{
    const tl_amounts *lists[GROUPS] = {&part->totals, &part->span_time, &part->benchmark_time};
    return lists[g];
}

static void weigh(tl_index *index, balances *all, const tl_run *run, const tl_run_part *part,
                  group g)
{
    static const char *const nouns[] = {"total", "span", "benchmark"};
    TL_EACH(amount, amounts_of(part, g)) {
        balance *b = isnan(amount->value) ? NULL : TL_INDEXED(index, all, amount->name, g);
        if (!b)
            continue;
        if (!b->count++)
            *b = (balance){amount->name,
                           tl_joined(index->arena, nouns[g], " ", amount->name),
                           g == TOTALS ? tl_run_unit(run, amount->name) : "ns",
                           g,
                           .min = INFINITY,
                           .max = -INFINITY,
                           .count = 1,
                           .greatest = part};
        b->greatest = amount->value > b->max ? part : b->greatest;
        b->sum += amount->value;
        b->min = TL_MIN(b->min, amount->value);
        b->max = TL_MAX(b->max, amount->value);
    }
}

static void put_imbalance(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column columns[] = {
        {"min", "part", TL_STAT_MIN}, {"mean", "part", TL_STAT_MEAN},
        {"max", "part", TL_STAT_MAX}, {"imbalance", "imbalance", TL_OR_MISSING},
        {"", "greatest", TL_WORDS},   {0}};
    if (!section->count)
        return;
    tl_printer_gap(printer);
    tl_text_section(printer, section,
                    &(tl_layout){"each part", columns, USUAL_LIMIT,
                                 .more = "more; `tally report --limit N` shows them."});
    tl_printer_line(printer, TL_DIM, 0, "%s", section->note);
}

static void add_balance(tl_section *section, const balance *b, size_t parts)
{
    tl_section_row *row = tl_row_add(section, b->title, b);
    double mean = b->sum / (double)b->count, imbalance = b->max > b->min ? b->max / mean - 1 : 0;
    row->unit = b->unit;
    if (b->max > b->min) {
        row->detail = tl_arena_format(section->arena, "most in %s", b->greatest->name);
        tl_row_set_text(section, "greatest", TL_DIM,
                        tl_arena_format(section->arena, "%.48s", row->detail));
    }
    if (b->count < parts)
        row->note = tl_arena_format(section->arena, "known for %zu of the parts", b->count);
    tl_row_add_remark(section, TL_DIM, row->note);
    tl_section_entry *entry = tl_row_set(section, "part", NULL, TL_LEVEL, NAN);
    tl_entry_set(entry, TL_STAT_MIN, b->min);
    tl_entry_set(entry, TL_STAT_MEAN, mean);
    tl_entry_set(entry, TL_STAT_MAX, b->max);
    tl_row_set(section, "imbalance", "share", TL_LEVEL, imbalance)->ink =
        imbalance > NOTABLE_IMBALANCE ? TL_YELLOW : TL_PLAIN;
}

static void add_part(tl_section *section, const tl_run_part *part, const balances *all)
{
    tl_row_add(section, part->name, part)->detail =
        part->host && part->pid ? tl_arena_format(section->arena, "%s, pid %llu", part->host,
                                                  (unsigned long long)part->pid)
                                : part->host;
    for (size_t i = 0; i < all->count && i < MOST_COLUMNS; i++) {
        const balance *b = &all->items[i];
        tl_row_set(section, b->title, b->unit, TL_LEVEL,
                   tl_amount_of(amounts_of(part, b->group), b->name));
    }
}

void tl_report_add_parts(tl_report *report)
{
    static const tl_section_kind imbalance = {"imbalance", "Imbalance", "figure", 0, put_imbalance},
                                 parts = {"part", "Parts", "part", 0, NULL};
    tl_index index = {.arena = report->arena};
    balances all = {0};
    for (group g = 0; g < GROUPS; g++)
        TL_EACH(part, &report->run->parts)
            weigh(&index, &all, report->run, part, g);
    tl_section *section = tl_section_add(report, &imbalance, all.count);
    section->note = tl_arena_format(
        report->arena, "Over %zu parts. Imbalance is how far the greatest lies above the mean.",
        report->run->parts.count);
    TL_EACH(b, &all)
        add_balance(section, b, report->run->parts.count);
    section = tl_section_add(report, &parts, report->run->parts.count);
    TL_EACH(part, &report->run->parts)
        add_part(section, part, &all);
}
