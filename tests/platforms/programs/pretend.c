/* A benchmark and a profile whose counts the fake Mac knows. STEP is a step's instructions. */
#include "platforms/mac/fake_mac.h"
#include <stdlib.h>
#include <tally/tally.h>

#ifndef STEP
#define STEP 1000
#endif

static void step(void)
{
    TALLY_SPAN("step");
    fake_mac_work(STEP);
    for (int i = 0; i < STEP / 1000; i++) {
        void *block = malloc(10);
        tally_keep(block);
        free(block);
    }
}

TALLY_BENCH(pretend, b)
{
    fake_mac_work(1000000);
    TALLY_LOOP(b)
        step();
}

int main(int argc, char **argv)
{
    if (argc > 1 || !getenv("TALLY_METRICS"))
        return tally_bench_main(argc, argv);
    for (int i = 0; i < 7; i++)
        step();
    return 0;
}
