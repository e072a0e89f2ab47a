#include "core/view/text_sites.h"

#include "core/base/strings.h"
#include "core/run/benchmark.h"
#include "core/run/sites.h"
#include "core/view/units.h"
#include <math.h>
#include <string.h>

enum { USUAL_ROWS = 10, CALLERS_SHOWN = 3, RANKINGS = 4 };

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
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
    const char *function = tl_brief_function(arena, frame->function);
    return starts(function, "std::") || starts(function, "__gnu_cxx::") ||
           (frame->file && strstr(frame->file, "/include/c++/"));
}

static size_t first_of_note(tl_arena *arena, const tl_run_site *site)
{
    for (size_t i = 0; i < site->frames.count; i++)
        if (!is_cxx_library(arena, &site->frames.items[i]))
            return i;
    return 0;
}

/* "grow (vec.c:7)", for the first frame of a site that is not the C++ library's. */
static const char *site_title(tl_arena *arena, const tl_run_site *site)
{
    return site->frames.count ? frame_text(arena, &site->frames.items[first_of_note(arena, site)])
                              : "[no stack]";
}

/* Its next few callers, its span and its pool, as one line; NULL if there is nothing to say. */
static const char *site_context(tl_arena *arena, const tl_run_site *site)
{
    tl_text text = {0};
    const tl_run_frame *frames = site->frames.items;
    size_t first = first_of_note(arena, site), shown = 0;
    if (first)
        tl_text_format(&text, "; through %s", tl_brief_function(arena, frames[first - 1].function));
    for (size_t i = first + 1; i < site->frames.count && shown < CALLERS_SHOWN; i++) {
        if (starts(frames[i].function, "start_thread"))
            break;
        if (!is_cxx_library(arena, &frames[i]))
            tl_text_format(&text, "%s%s", shown++ ? " < " : "; from ",
                           frame_text(arena, &frames[i]));
    }
    if (site->recursive)
        tl_text_put(&text, "; recursive");
    if (site->span)
        tl_text_format(&text, "; in span %s", site->span);
    if (site->pool)
        tl_text_format(&text, "; in pool %s", site->pool);
    const char *context = text.length ? tl_arena_copy(arena, text.bytes + 2) : NULL;
    tl_text_free(&text);
    return context;
}

static void start_row(tl_table *table, const tl_run_site *site)
{
    tl_arena *arena = &table->page->scratch;
    const char *context = site_context(arena, site);
    tl_table_row(table);
    tl_table_cell(table, TL_PLAIN, site_title(arena, site));
    if (context)
        tl_table_note(table, TL_DIM, context);
}

static void put_sizes(tl_table *table, const tl_run_site *site)
{
    if (site->min_size < site->max_size && site->max_size < 10000)
        tl_table_format(table, TL_PLAIN, "%.0f-%.0f B", site->min_size, site->max_size);
    else if (site->min_size < site->max_size)
        tl_table_format(table, TL_PLAIN, "to %s", tl_scaled(site->max_size, "bytes").text);
    else
        tl_table_cell(table, TL_PLAIN,
                      isnan(site->max_size) ? "" : tl_scaled(site->max_size, "bytes").text);
}

static void put_rest(tl_page *page, size_t count)
{
    if (count)
        tl_page_line(page, TL_DIM, 0, "and %zu more, which `tally report --limit N` shows", count);
}

void tl_text_step_sites(tl_page *page, const char *title, const tl_run_sites *sites,
                        const tl_view *view)
{
    size_t shown = view->limit ? TL_MIN((size_t)view->limit, sites->count) : sites->count;
    tl_table table = {.page = page};
    tl_table_column(&table, TL_LEFT, "site");
    tl_table_column(&table, TL_RIGHT, "allocs");
    tl_table_column(&table, TL_RIGHT, "bytes");
    tl_table_column(&table, TL_RIGHT, "size");
    for (const tl_run_site *site = sites->items; site < sites->items + shown; site++) {
        start_row(&table, site);
        tl_table_cell(&table, TL_PLAIN, tl_in_full(site->allocs, "count").text);
        tl_table_cell(&table, TL_PLAIN, tl_in_full(site->bytes, "bytes").text);
        put_sizes(&table, site);
    }
    tl_page_gap(page);
    tl_page_line(page, TL_BOLD, 0, "%s, allocations per step:", title);
    tl_table_draw(&table);
    put_rest(page, sites->count - shown);
}

/* Stacks that differ only beyond what is shown would look like repeated rows. */
static tl_run_sites as_shown(tl_arena *arena, const tl_run_sites *sites)
{
    tl_run_sites shown = {0};
    TL_EACH(site, sites) {
        tl_run_site copy = *site;
        size_t length = first_of_note(arena, site);
        for (size_t kept = 0; length < site->frames.count && kept <= CALLERS_SHOWN; length++)
            kept += !is_cxx_library(arena, &site->frames.items[length]);
        copy.frames.count = length;
        copy.truncated = false;
        TL_APPEND(arena, &shown, copy);
    }
    tl_sites_settle(&shown);
    return shown;
}

static double rank_of(const tl_run_site *site, size_t ranking)
{
    const double figures[RANKINGS] = {site->allocs, site->bytes, site->peak_bytes,
                                      site->leaked_bytes};
    return figures[ranking];
}

/* The leaders by each figure take turns, so that one large block is not lost among busy sites. */
static void choose(const tl_run_sites *sites, size_t rows, bool *chosen)
{
    for (size_t turn = 0, passes = 0; rows && passes < RANKINGS; turn++) {
        size_t best = sites->count;
        double most = 0;
        for (size_t i = 0; i < sites->count; i++) {
            double rank = rank_of(&sites->items[i], turn % RANKINGS);
            if (!chosen[i] && rank > most) {
                best = i;
                most = rank;
            }
        }
        passes = best < sites->count ? 0 : passes + 1;
        if (best < sites->count) {
            chosen[best] = true;
            rows--;
        }
    }
}

static void put_bytes(tl_table *table, double bytes)
{
    tl_table_cell(table, TL_PLAIN, bytes > 0 ? tl_scaled(bytes, "bytes").text : "");
}

static void put_heap_site(tl_table *table, const tl_run_site *site)
{
    start_row(table, site);
    if (site->allocs_error > 0) {
        double error = TL_MAX(site->allocs_error / site->allocs, site->bytes_error / site->bytes);
        tl_table_format(table, TL_PLAIN, "~%s", tl_scaled(site->allocs, "count").text);
        tl_table_format(table, TL_DIM, error < 0.095 ? "±%.1f%%" : "±%.0f%%",
                        100 * (isfinite(error) ? error : site->allocs_error / site->allocs));
    } else {
        tl_table_cell(table, TL_PLAIN, tl_in_full(site->allocs, "count").text);
        tl_table_cell(table, TL_PLAIN, "");
    }
    tl_table_cell(table, TL_PLAIN, tl_scaled(site->bytes, "bytes").text);
    put_sizes(table, site);
    put_bytes(table, site->peak_bytes);
    put_bytes(table, site->leaked_bytes);
    if (site->short_lived > 0)
        tl_table_format(table, TL_PLAIN, "%.0f%%", 100 * site->short_lived / site->allocs);
}

void tl_text_heap_sites(tl_page *page, const tl_run_heap *heap, const tl_view *view)
{
    static const char *const headings[] = {"allocs",  "error",   "bytes", "size",
                                           "at peak", "unfreed", "brief"};
    tl_run_sites sites = as_shown(&page->scratch, &heap->sites);
    size_t rows = view->limit ? (size_t)view->limit : USUAL_ROWS;
    bool *chosen = tl_arena_alloc(&page->scratch, sites.count, sizeof *chosen);
    if (!chosen)
        return;
    if (rows < sites.count)
        choose(&sites, rows, chosen);
    tl_table table = {.page = page};
    tl_table_column(&table, TL_LEFT, "site");
    for (size_t i = 0; i < TL_COUNT(headings); i++)
        tl_table_column(&table, TL_RIGHT, headings[i]);
    for (size_t i = 0; i < sites.count; i++)
        if (chosen[i] || rows >= sites.count)
            put_heap_site(&table, &sites.items[i]);
    tl_page_gap(page);
    tl_table_draw(&table);
    put_rest(page, sites.count - table.rows.count);
}
