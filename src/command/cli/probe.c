#include "command/cli/probe.h"

#include <tally/barrier.h>
#include <tally/meter.h>

static void work(void)
{
    uint64_t state = 1;
    for (int i = 0; i < 20000; i++) {
        state = state * 6364136223846793005U + 1;
        tally_opaque(state);
    }
}

tl_probe tl_probe_metric(const char *name, unsigned flags, tl_arena *arena)
{
    tally_error err;
    tally_meter *meter = tally_meter_open(name, flags, &err);
    if (!meter)
        return (tl_probe){.why = tl_arena_copy(arena, err.message)};
    tally_value values[TALLY_MAX_METRICS];
    work();
    tally_meter_read(meter, values, TALLY_MAX_METRICS);
    tl_probe probe = {tl_arena_copy(arena, tally_meter_why(meter, 0)), tally_meter_how(meter, 0),
                      tl_arena_copy(arena, tally_meter_scope(meter, 0)), values[0].real};
    tally_meter_close(meter);
    return probe;
}
