/* Pins the events in $EVENTS as one group, and prints what a loop cost:
 *
 *     EVENTS=r00c0,r0076 ./counters */
#include <stdio.h>
#include <stdlib.h>
#include <tally/tally.h>

enum { TURNS = 1000000 };

int main(void)
{
    const char *events = getenv("EVENTS");
    tally_error err;
    tally_meter *meter = tally_meter_open(events ? events : "instructions,cycles",
                                          TALLY_PINNED | TALLY_REQUIRE, &err);
    if (!meter) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    tally_value own[TALLY_MAX_METRICS], cost[TALLY_MAX_METRICS];
    tally_meter_overhead(meter, own, TALLY_MAX_METRICS);

    tally_meter_reset(meter);
    for (unsigned i = 0; i < TURNS; i++)
        tally_keep(i * i);
    tally_meter_read(meter, cost, TALLY_MAX_METRICS);

    for (size_t i = 0; i < tally_meter_count(meter); i++) {
        if (cost[i].quality == TALLY_MISSING)
            printf("%-20s missing: %s\n", tally_meter_name(meter, i), tally_meter_why(meter, i));
        else
            printf("%-20s %12.0f in %d turns (%s, by %s)\n", tally_meter_name(meter, i),
                   cost[i].real > own[i].real ? cost[i].real - own[i].real : 0, TURNS,
                   tally_meter_scope(meter, i), tally_meter_how(meter, i));
    }
    tally_meter_close(meter);
    return 0;
}
