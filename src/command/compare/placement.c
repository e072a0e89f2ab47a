#include "command/compare/placement.h"

#include "command/compare/gate.h"
#include "core/view/units.h"
#include <math.h>

/* The question is put up to three times, as pairs are added. */
#define ALPHA (TL_ALPHA / 3)

/* Steps that the translator slows down more than this are drowned in its noise, and more pairs of
 * them would only take long. */
#define MOST_SLOWDOWN 4

tl_placement_finding tl_placement_judge(const tl_pairing *pairing, const tl_change_row *time,
                                        tl_arena *arena)
{
    if (pairing->why_unplaced)
        return (tl_placement_finding){
            .is_settled = true,
            .note = tl_arena_format(arena, "code placement was not ruled out: %s",
                                    pairing->why_unplaced)};
    /* The translator adds time of its own to both sides, which must not dilute a real rise. */
    tl_reals changes = {0};
    TL_EACH(change, &pairing->placed_changes)
        TL_APPEND(arena, &changes, *change * fmax(pairing->placed_slowdown, 1));
    if (!changes.count)
        return (tl_placement_finding){0};
    tl_sort(changes.items, changes.count);
    tl_interval left = tl_median_interval(changes.items, changes.count, ALPHA);
    /* The rise has gone if what is left is within the margin, and under half of what there was. */
    double most = fmin(fmax(time->margin, TL_UNCHANGED), time->change / 2);
    bool gone = left.value < most && left.high < time->change;
    const char *finding = gone
                              ? "the rise comes from where the code lies, and not from what it does"
                              : "the rise is not just a matter of where the code lies";
    return (tl_placement_finding){
        .explains_rise = gone,
        .is_settled = left.low > most || pairing->placed_slowdown > MOST_SLOWDOWN ||
                      (gone && left.high < fmax(most, time->change / 10)),
        .note =
            tl_arena_format(arena, "%s: over %zu random placements, the change is %s (%s to %s)",
                            finding, changes.count, tl_change(left.value).text,
                            tl_change(left.low).text, tl_change(left.high).text)};
}
