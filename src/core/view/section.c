#include "core/view/section.h"

#include <math.h>
#include <string.h>

const char *const tl_statistic_names[] = {"value", "low", "high", "self", "min",
                                          "mean",  "p50", "p90",  "p99",  "max"};

tl_section *tl_section_add(tl_report *report, const tl_section_kind *kind, size_t room)
{
    tl_section *section = TL_PUSH(report->arena, &report->sections);
    section = section ? section : &report->spare;
    *section = (tl_section){
        .kind = kind, .arena = report->arena, .run = report->run, .view = report->view};
    section->rows = tl_arena_alloc(report->arena, room, sizeof *section->rows);
    section->room = section->rows ? room : 0;
    return section;
}

tl_section_row *tl_row_add(tl_section *section, const char *name, const void *source)
{
    tl_section_row *row =
        section->count < section->room ? &section->rows[section->count++] : &section->spare_row;
    *row = (tl_section_row){.name = name, .parent = -1, .source = source};
    return row;
}

tl_section_entry *tl_row_set(tl_section *section, const char *metric, const char *unit,
                             tl_column_type type, double value)
{
    __typeof__(section->columns) *columns =
        type == TL_UNEXPORTED ? &section->unexported : &section->columns;
    tl_metric_column *column = TL_FIND(columns, metric);
    if (!column) {
        tl_section_entry *entries = tl_arena_alloc(section->arena, section->room, sizeof *entries);
        if (!section->count || !entries || !(column = TL_PUSH(section->arena, columns)))
            return &section->spare_entry;
        *column = (tl_metric_column){metric, unit, type, 0, 1, NAN, entries};
    }
    tl_section_entry *entry = &column->entries[section->count - 1];
    entry->present = true;
    tl_entry_set(entry, TL_STAT_VALUE, value);
    return entry;
}

void tl_row_set_known(tl_section *section, const char *metric, const char *unit,
                      tl_column_type type, double value)
{
    if (isfinite(value))
        tl_row_set(section, metric, unit, type, value);
}

void tl_row_set_estimate(tl_section *section, const char *metric, const char *unit,
                         tl_column_type type, double value, bool estimated)
{
    tl_row_set(section, metric, unit, type, value)->estimated =
        estimated ? TL_BIT(TL_STAT_VALUE) : 0;
}

tl_section_entry *tl_row_set_metric(tl_section *section, const char *metric, double value)
{
    tl_traits traits = tl_run_traits(section->run, metric);
    return tl_row_set(section, metric, traits.unit,
                      tl_adds_up(&traits) ? TL_RUNNING_TOTAL : TL_LEVEL, value);
}

void tl_row_set_text(tl_section *section, const char *column, tl_ink ink, const char *text)
{
    tl_section_entry *entry = tl_row_set(section, column, "", TL_UNEXPORTED, NAN);
    entry->text = text;
    entry->ink = (uint8_t)ink;
}

void tl_row_add_remark(tl_section *section, tl_ink ink, const char *text)
{
    if (section->count && text)
        TL_APPEND(section->arena, &section->rows[section->count - 1].remarks, {text, ink});
}

void tl_entry_set(tl_section_entry *entry, tl_statistic statistic, double value)
{
    entry->statistics[statistic] = value;
    if (isfinite(value))
        entry->known |= (uint16_t)TL_BIT(statistic);
}

void tl_entry_set_spread(tl_section_entry *entry, const tl_spread *spread,
                         const double percentiles[3], const tl_histogram *histogram)
{
    for (tl_statistic s = TL_STAT_P50; s <= TL_STAT_P99; s++)
        tl_entry_set(entry, s, percentiles[s - TL_STAT_P50]);
    entry->histogram = histogram->count ? histogram : NULL;
    if (!spread->count)
        return;
    tl_entry_set(entry, TL_STAT_MIN, spread->min);
    tl_entry_set(entry, TL_STAT_MEAN, spread->mean);
    tl_entry_set(entry, TL_STAT_MAX, spread->max);
    tl_entry_set(entry, TL_STAT_STDDEV, spread->stddev);
}

tl_metric_column *tl_column_of(const tl_section *section, const char *metric)
{
    tl_metric_column *column = TL_FIND(&section->columns, metric);
    return column ? column : TL_FIND(&section->unexported, metric);
}

const tl_section_entry *tl_entry_of(const tl_section *section, const char *metric, size_t row)
{
    static const tl_section_entry none;
    const tl_metric_column *column = tl_column_of(section, metric);
    return column ? &column->entries[row] : &none;
}

const char *tl_unit_of(const tl_section *section, const tl_metric_column *column, size_t row)
{
    return !column ? "count" : column->unit ? column->unit : section->rows[row].unit;
}

double tl_entry_get(const tl_section_entry *entry, tl_statistic statistic)
{
    return entry->known & TL_BIT(statistic) ? entry->statistics[statistic] : NAN;
}

double tl_entry_percentile(const tl_section_entry *entry, double share)
{
    tl_span_metric metric = {.spread.min = tl_entry_get(entry, TL_STAT_MIN),
                             .spread.max = tl_entry_get(entry, TL_STAT_MAX),
                             .p50 = tl_entry_get(entry, TL_STAT_P50),
                             .p90 = tl_entry_get(entry, TL_STAT_P90),
                             .p99 = tl_entry_get(entry, TL_STAT_P99)};
    /* A percentile that was saved is shown as it was saved, as the exports show it. */
    bool is_saved = (share == 0.5 && !isnan(metric.p50)) || (share == 0.9 && !isnan(metric.p90)) ||
                    (share == 0.99 && !isnan(metric.p99));
    if (entry->histogram && !is_saved)
        metric.histogram = *entry->histogram;
    return tl_span_quantile(&metric, share);
}

tl_shown tl_entry_shown(const tl_section_entry *entry, tl_statistic statistic, const char *unit)
{
    return tl_marked(tl_scaled(tl_entry_get(entry, statistic), unit),
                     entry->known & entry->estimated & TL_BIT(statistic));
}

/* Rows are numbered from 1 here, so that 0 can be both the parent of the roots and "none". */
typedef struct row_links {
    size_t parent, first_child, next;
    bool kept;
} row_links;

static double rank_of(const tl_section *section, size_t row)
{
    return section->ranks && !isnan(section->ranks[row]) ? section->ranks[row] : -INFINITY;
}

static int by_rank(const void *left, const void *right, const void *context)
{
    const tl_section *section = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = TL_ORDER(rank_of(section, b), rank_of(section, a));
    if (order || !section->by_name)
        return order;
    return section->by_name * TL_ORDER(strcmp(section->rows[a].name, section->rows[b].name), 0);
}

/* A row is kept only if there is room for its ancestors too. */
static void keep_best(row_links *links, const size_t *ranked, size_t count, size_t room)
{
    for (size_t i = 0; i < count && room; i++) {
        size_t needed = 0, at = ranked[i] + 1;
        for (size_t up = at; up && !links[up].kept && needed <= room; up = links[up].parent)
            needed++;
        if (needed > room)
            continue;
        for (room -= needed; needed--; at = links[at].parent)
            links[at].kept = true;
    }
}

tl_listing tl_section_list(const tl_section *section, size_t limit)
{
    tl_listing listing = {0};
    size_t count = section->count, *ranked = tl_arena_alloc(section->arena, count, sizeof *ranked);
    row_links *links = tl_arena_alloc(section->arena, count + 1, sizeof *links);
    if (!ranked || !links)
        return listing;
    for (size_t i = 0; i < count; i++) {
        ranked[i] = i;
        links[i + 1].parent = (size_t)(section->rows[i].parent + 1);
    }
    tl_merge_sort(section->arena, ranked, count, sizeof *ranked, by_rank, section);
    keep_best(links, ranked, count, limit);
    for (size_t i = count; i-- > 0;) {
        size_t at = 1 + (section->listed_by_rank ? ranked[i] : i);
        if (links[at].kept) {
            links[at].next = links[links[at].parent].first_child;
            links[links[at].parent].first_child = at;
        }
    }
    for (size_t at = links->first_child, depth = 0; at;) {
        TL_APPEND(section->arena, &listing, {at - 1, depth++});
        size_t next = links[at].first_child;
        for (; !next && at; at = links[at].parent, depth--)
            next = links[at].next;
        at = next;
    }
    return listing;
}
