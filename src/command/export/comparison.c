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
    return tl_arena_format(arena, "%s%s", row->verdict, row->fails ? ", fails" : "");
}

/* A first step's few extra instructions would otherwise print as 67.0 beside 73. */
static double tidied(double value)
{
    return fabs(value - round(value)) < 0.0005 * value ? round(value) : value;
}

const char *tl_cause_phrase(tl_arena *arena, const tl_cause *cause)
{
    double old = tidied(cause->old), new = tidied(cause->new),
           rise = tidied(cause->new - cause->old);
    return tl_arena_format(arena, "%s in %s %s (%s to %s)", difference(arena, 0, rise, cause->unit),
                           cause->kind, cause->name, tl_scaled(old, cause->unit).text,
                           tl_scaled(new, cause->unit).text);
}

bool tl_row_is_notable(const tl_change_row *row)
{
    bool is_headline = tl_metric_traits(row->metric, NULL).headline;
    if (tl_row_only_explains(row))
        return false;
    if (tl_row_is(row, TL_WORSE) || tl_row_is(row, TL_BETTER))
        return true;
    return is_headline || (row->gates && (row->change != 0 || !tl_row_is(row, TL_SAME)));
}
