#include "command/export/comparison.h"

#include "core/view/units.h"
#include <math.h>
#include <string.h>

const char *tl_row_change(tl_arena *arena, const tl_change_row *row)
{
    if (row->change == 0)
        return "no change";
    if (!isnan(row->change))
        return tl_arena_copy(arena, tl_change(row->change).text);
    return tl_arena_format(arena, "%s%s", row->new > row->old ? "+" : "",
                           tl_scaled(row->new - row->old, row->unit).text);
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
    if (!row->fails && !row->cleared_by)
        return row->verdict;
    return tl_arena_format(arena, "%s, %s", row->verdict, row->fails ? "fails" : "let off");
}

tl_ink tl_row_ink(const tl_change_row *row)
{
    if (row->fails)
        return TL_RED;
    if (tl_row_is(row, TL_BETTER))
        return TL_GREEN;
    return tl_row_is(row, TL_WORSE) ? TL_YELLOW : TL_PLAIN;
}

tl_strings tl_outcome_phrases(tl_arena *arena, const tl_comparison *comparison)
{
    tl_strings phrases = {0}, reasons = {0};
    TL_EACH(outcome, &comparison->outcomes) {
        if (!outcome->why || TL_FIND(&reasons, outcome->why))
            continue;
        TL_APPEND(arena, &reasons, outcome->why);
        size_t others = 0;
        TL_EACH(other, &comparison->outcomes)
            others += other != outcome && other->why && strcmp(other->why, outcome->why) == 0;
        TL_APPEND_FORMAT(arena, &phrases, "Cannot %s %s%s: %s.",
                         strcmp(outcome->outcome, TL_FAILED) == 0 ? "pass" : "judge", outcome->name,
                         others ? tl_arena_format(arena, " and %zu more", others) : "",
                         outcome->why);
    }
    return phrases;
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
    if (tl_row_has_moved(row) || tl_row_is(row, TL_CHANGED))
        return true;
    return is_headline || (row->gates && (row->change != 0 || !tl_row_is(row, TL_SAME)));
}
