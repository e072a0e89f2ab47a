#include "command/export/comparison.h"

#include "core/view/units.h"
#include <math.h>
#include <string.h>

static const char *difference(tl_arena *arena, double old, double new, const char *unit)
{
    return tl_arena_format(arena, "%s%s", new > old ? "+" : "", tl_scaled(new - old, unit).text);
}

const char *tl_row_change(tl_arena *arena, const tl_change_row *row)
{
    if (row->change == 0)
        return "no change";
    return isnan(row->change) ? difference(arena, row->old, row->new, row->unit)
                              : tl_arena_copy(arena, tl_change(row->change).text);
}

const char *tl_row_interval(tl_arena *arena, const tl_change_row *row)
{
    if (isnan(row->low) || row->low == row->high)
        return "";
    return tl_arena_format(arena, "%s to %s", tl_change(row->low).text,
                           isnan(row->high) ? "any" : tl_change(row->high).text);
}

const char *tl_row_verdict(tl_arena *arena, const tl_change_row *row)
{
    return tl_arena_format(arena, "%s%s", row->verdict,
                           row->fails        ? ", fails"
                           : row->cleared_by ? ", let off"
                                             : "");
}

const char *tl_outcome_phrase(tl_arena *arena, const tl_comparison *comparison,
                              const tl_outcome *outcome)
{
    size_t alike = 0;
    for (size_t i = 0; outcome->why && i < comparison->outcomes.count; i++) {
        const tl_outcome *other = &comparison->outcomes.items[i];
        bool is_alike = other->why && strcmp(other->why, outcome->why) == 0;
        if (is_alike && other < outcome)
            return NULL;
        alike += is_alike;
    }
    if (!alike)
        return NULL;
    return tl_arena_format(
        arena, "%s %s%s: %s.",
        strcmp(outcome->outcome, TL_FAILED) == 0 ? "Cannot pass" : "Cannot judge", outcome->name,
        alike > 1 ? tl_arena_format(arena, " and %zu more", alike - 1) : "", outcome->why);
}

bool tl_comparison_is_undecided(const tl_comparison *comparison)
{
    return comparison->outcome && strcmp(comparison->outcome, TL_UNDECIDED) == 0;
}

/* A span's cause has no text, nor has any in a comparison of the first release. */
const char *tl_cause_phrase(tl_arena *arena, const tl_cause *cause)
{
    if (cause->text)
        return cause->text;
    return tl_arena_format(arena, "%c%s in %s %s (%s to %s)", cause->new < cause->old ? '-' : '+',
                           tl_tidy_amount(fabs(cause->new - cause->old), cause->unit).text,
                           cause->kind, cause->name, tl_tidy_amount(cause->old, cause->unit).text,
                           tl_tidy_amount(cause->new, cause->unit).text);
}

bool tl_row_borrows_causes(const tl_comparison *comparison, const tl_change_row *row)
{
    const tl_cause *first = row->causes.count ? row->causes.items : NULL;
    if (!first || !first->metric || strcmp(first->metric, row->metric) == 0)
        return false;
    TL_EACH(other, &comparison->rows)
        if (!strcmp(other->name, row->name) && !strcmp(other->metric, first->metric))
            return other->causes.count && tl_row_is_notable(other) &&
                   strcmp(other->causes.items[0].kind, "span") != 0 && !first->estimated;
    return false;
}

bool tl_row_is_notable(const tl_change_row *row)
{
    bool is_headline = tl_metric_traits(row->metric, NULL).headline;
    if (tl_row_only_explains(row))
        return false;
    if (tl_row_is(row, TL_WORSE) || tl_row_is(row, TL_BETTER) || tl_row_is(row, TL_CHANGED))
        return true;
    return is_headline || (row->gates && (row->change != 0 || !tl_row_is(row, TL_SAME)));
}
