#include "command/top/panel.h"

#include "core/base/strings.h"
#include "core/view/names.h"
#include <math.h>

static const tl_section *section_of(const tl_report *report, const char *kind)
{
    static const tl_section none;
    if (report)
        TL_EACH(section, &report->sections)
            if (section->count && !section->within && strcmp(section->kind->name, kind) == 0)
                return section;
    return &none;
}

/* A row's key comes from its path and its detail, such as a site's callers, and from how many rows
 * before it had the same. A row's place in the index is its number. */
static tl_index keys_of(tl_arena *arena, const tl_section *section)
{
    tl_index keys = {.arena = arena};
    for (size_t i = 0; i < section->count && !arena->failed; i++) {
        const tl_section_row *row = &section->rows[i];
        uint64_t above = row->parent < 0 || !keys.keys.items ? (uintptr_t)section->kind
                                                             : keys.keys.items[row->parent].hash;
        if (row->detail && section->kind->traits & TL_LONG_TAIL)
            above = tl_hash_bytes(above, row->detail, strlen(row->detail));
        while (tl_index_of(&keys, row->name, above++) != i && !arena->failed)
            continue;
    }
    return keys;
}

double tl_time_between(const tl_report *latest, const tl_report *earlier)
{
    return tl_run_total(latest->run, TL_METRIC_TIME) -
           (earlier ? tl_run_total(earlier->run, TL_METRIC_TIME) : 0);
}

/* A percentile of the values that `now` has and `before` lacks. */
static double percentile_since(tl_arena *arena, const tl_histogram *now, const tl_histogram *before,
                               double share)
{
    tl_histogram since = {0};
    const tl_bucket *old = before->items, *end = old + before->count;
    TL_EACH(bucket, now) {
        while (old < end && old->index < bucket->index)
            old++;
        uint64_t seen = old < end && old->index == bucket->index ? old->count : 0;
        if (bucket->count > seen)
            TL_APPEND(arena, &since, {bucket->index, bucket->count - seen});
    }
    return tl_histogram_quantile(&since, share);
}

static double figure_since(tl_arena *arena, unsigned style, const tl_section_entry *now,
                           const tl_section_entry *before, double time)
{
    tl_statistic statistic = style & TL_STATISTIC_BITS;
    double value = tl_entry_get(now, statistic), old = tl_entry_get(before, statistic);
    if ((statistic == TL_STAT_P50 || statistic == TL_STAT_P99) && now->histogram &&
        before->histogram)
        return percentile_since(arena, now->histogram, before->histogram,
                                statistic == TL_STAT_P50 ? 0.5 : 0.99);
    if (value == 0 && style & TL_UNLESS_ZERO)
        return NAN;
    if (!(style & (TL_PER_SECOND | TL_SHARE_OF_TIME)))
        return value;
    double rise = old > value ? 0 : value - (isnan(old) ? 0 : old);
    return time > 0 ? rise / time * (style & TL_PER_SECOND ? 1e9 : 1) : NAN;
}

static const char *name_of(const tl_section *section, size_t row)
{
    const tl_run_thread *thread = section->rows[row].source;
    if (strcmp(section->kind->name, "process") == 0)
        return "resident memory";
    /* Sites are often all in one allocator's wrapper, and differ only in their callers. */
    const tl_run_site *site = section->rows[row].source;
    if (strstr(section->kind->name, "site") && site->frames.count > 1 && !site->frames.items->line)
        return tl_arena_format(section->arena, "%s < %s", section->rows[row].name,
                               tl_brief_function(section->arena, site->frames.items[1].function));
    if (strcmp(section->kind->name, "thread") != 0 || thread->pooled)
        return section->rows[row].name;
    return tl_arena_format(section->arena, "%s (%llu)", thread->name ? thread->name : "thread",
                           (unsigned long long)thread->id);
}

tl_panel tl_panel_of(const tl_panel_layout *layout, const tl_report *latest,
                     const tl_report *earlier)
{
    static const tl_section_entry none;
    tl_arena *arena = latest->arena;
    const tl_section *now = section_of(latest, layout->kind),
                     *before = section_of(earlier, layout->kind);
    tl_panel panel = {layout, now, tl_arena_alloc(arena, now->count, sizeof *panel.rows), 0};
    tl_index keys = keys_of(arena, now), old_keys = keys_of(arena, before);
    double time = tl_time_between(latest, earlier);
    for (size_t i = 0; i < keys.keys.count && !arena->failed; i++) {
        const tl_index_key *key = &keys.keys.items[i];
        int64_t old = tl_index_find(&old_keys, key->text, key->number);
        tl_panel_row *row = &panel.rows[i];
        *row = (tl_panel_row){name_of(now, i), .key = key->hash | 1};
        for (size_t c = 0; c < TL_PANEL_COLUMNS; c++) {
            const tl_layout_column *column = &layout->columns[c];
            const char *metric = column->metric ? column->metric : "";
            const tl_section_entry *was =
                old < 0 ? &none : tl_entry_of(before, metric, (size_t)old);
            row->values[c] =
                figure_since(arena, column->style, tl_entry_of(now, metric, i), was, time);
            panel.filled |= isnan(row->values[c]) ? 0 : 1U << c;
        }
    }
    return panel;
}

const tl_trend *tl_trend_of(const tl_trends *trends, uint64_t key)
{
    int64_t at = tl_index_find(&trends->keys, "", key);
    return at < 0 || trends->arena.failed ? NULL : &trends->all.items[at];
}

void tl_trends_advance(tl_trends *trends, const tl_screen_tab *tab)
{
    tl_trends before = *trends;
    *trends = (tl_trends){.keys.arena = &trends->arena};
    TL_EACH(panel, &tab->panels) {
        for (const tl_panel_row *row = panel->rows; row < panel->rows + panel->section->count;
             row++) {
            const tl_trend *old = tl_trend_of(&before, row->key);
            tl_trend *trend = TL_INDEXED(&trends->keys, &trends->all, "", row->key);
            if (!trend)
                continue;
            for (size_t i = 1; i < TL_TREND_LENGTH; i++)
                trend->values[i - 1] = old ? old->values[i] : NAN;
            trend->values[TL_TREND_LENGTH - 1] = row->values[0];
        }
    }
    tl_arena_free(&before.arena);
}
