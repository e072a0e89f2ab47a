/* CPU samples by function and by span. */
#include "core/view/text_sites.h"
#include "core/view/units.h"
#include <stdlib.h>
#include <string.h>

enum { USUAL_ROWS = 15 };

/* Time in one function or span. Before they are added up, one appearance in one stack. */
typedef struct share {
    const char *name, *module;
    const tl_run_site *stack;
    double self, total;
} share;

typedef TL_LIST(share) shares;

static int compare_names(const share *a, const share *b)
{
    int order = a->name == b->name ? 0 : strcmp(a->name, b->name);
    return order ? order : strcmp(a->module, b->module);
}

static int by_name(const void *left, const void *right)
{
    const share *a = left, *b = right;
    int order = compare_names(a, b);
    return order ? order : (a->stack > b->stack) - (a->stack < b->stack);
}

static int by_time(const void *left, const void *right)
{
    const share *a = left, *b = right;
    if (a->self != b->self)
        return a->self < b->self ? 1 : -1;
    return a->total != b->total ? (a->total < b->total ? 1 : -1) : compare_names(a, b);
}

/* A function that is in a stack twice has that stack's time once. */
static void add_up(shares *all)
{
    if (!all->count)
        return;
    share *last = all->items;
    qsort(all->items, all->count, sizeof *last, by_name);
    for (const share *next = last + 1; next < all->items + all->count; next++) {
        if (compare_names(last, next) != 0) {
            *++last = *next;
            continue;
        }
        last->self += next->self;
        last->total += next->stack == last->stack ? 0 : next->total;
        last->stack = next->stack;
    }
    all->count = (size_t)(last - all->items) + 1;
    qsort(all->items, all->count, sizeof *last, by_time);
}

static void put_shares(tl_page *page, shares *all, double whole, size_t limit, bool functions)
{
    add_up(all);
    tl_table table = {.page = page};
    tl_table_column(&table, TL_LEFT, functions ? "function" : "innermost span");
    tl_table_column(&table, TL_RIGHT, "self");
    tl_table_column(&table, TL_RIGHT, "share");
    tl_table_column(&table, TL_RIGHT, "with callees");
    tl_table_column(&table, TL_LEFT, "module");
    for (size_t i = 0; i < all->count && i < limit; i++) {
        const share *row = &all->items[i];
        tl_table_row(&table);
        tl_table_cell(&table, TL_PLAIN,
                      functions ? tl_brief_function(&page->scratch, row->name) : row->name);
        tl_table_cell(&table, TL_PLAIN, row->self > 0 ? tl_scaled(row->self, "ns").text : "");
        tl_table_cell(&table, TL_PLAIN, row->self > 0 ? tl_percent(row->self / whole).text : "");
        tl_table_cell(&table, TL_PLAIN, functions ? tl_percent(row->total / whole).text : "");
        tl_table_format(&table, TL_DIM, "%.30s", row->module);
    }
    tl_table_draw(&table);
    if (all->count > limit)
        tl_page_line(page, TL_DIM, 0, "and %zu more, which `tally report --limit N` shows",
                     all->count - limit);
    tl_page_gap(page);
}

static void put_heading(tl_page *page, const tl_run_cpu *cpu)
{
    tl_page_line(page, TL_BOLD, 0, "CPU: %s in %s sample%s, on %llu thread%s (%s, %s):",
                 tl_scaled(cpu->time, "ns").text, tl_in_full((double)cpu->samples, "count").text,
                 cpu->samples == 1 ? "" : "s", (unsigned long long)cpu->threads,
                 cpu->threads == 1 ? "" : "s", cpu->source ? cpu->source : "unknown source",
                 cpu->scope ? cpu->scope : "unknown scope");
    if (cpu->samples < 100)
        tl_page_line(page, TL_DIM, 0, "That is too few to rely on: run for longer, or raise --hz.");
}

void tl_text_cpu(tl_page *page, const tl_run_cpu *cpu, const tl_view *view)
{
    tl_page_gap(page);
    if (cpu->missing) {
        tl_page_line(page, TL_YELLOW, 0, "CPU samples: missing, because %s.", cpu->missing);
        return;
    }
    shares functions = {0}, spans = {0};
    bool any_span = false;
    TL_EACH(stack, &cpu->stacks) {
        double time = stack->time > 0 ? stack->time : 0;
        TL_EACH(frame, &stack->frames) {
            TL_APPEND(&page->scratch, &functions,
                      {frame->function, frame->module ? frame->module : "", stack,
                       frame == stack->frames.items ? time : 0, time});
        }
        TL_APPEND(&page->scratch, &spans,
                  {stack->span ? stack->span : "(no span)", "", stack, time, time});
        any_span |= stack->span != NULL;
    }
    size_t limit = view->limit ? (size_t)view->limit : USUAL_ROWS;
    put_heading(page, cpu);
    put_shares(page, &functions, cpu->time, limit, true);
    if (any_span)
        put_shares(page, &spans, cpu->time, limit, false);
}
