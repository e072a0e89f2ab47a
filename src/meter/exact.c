/* The translator's counts. */
#include "meter/source.h"

static int open_exact(tally_meter *meter, TL_UNUSED tally_error *err)
{
    return tl_meter_lose_all(meter, TL_FROM_EXACT,
                             "this program is not running under tally's translator");
}

const tl_source tl_exact_source = {.open = open_exact};
