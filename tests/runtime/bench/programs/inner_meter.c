/* Prints what a thousand more turns of a loop add to the exact metrics, or why they are missing. */
#include "support/work.h"
#include <stdio.h>
#include <tally/meter.h>

__attribute__((noinline)) static void measure(tally_meter *meter, uint64_t turns, tally_value *cost)
{
    tally_meter_reset(meter);
    two_instructions(turns);
    tally_meter_read(meter, cost, 2);
}

int main(void)
{
    tally_meter *meter = tally_meter_open("exact-instructions,exact-branches", 0, NULL);
    tally_value few[2], many[2];
    measure(meter, 10, few);
    measure(meter, 1010, many);
    if (many[0].quality == TALLY_MISSING)
        puts(tally_meter_why(meter, 0));
    else
        printf("%g %g\n", many[0].real - few[0].real, many[1].real - few[1].real);
    return 0;
}
