/* A benchmark whose simulated cycles depend on RING_KIB, and whose time does not. */
#include "work.h"
#include <tally/bench.h>

#ifndef RING_KIB
#define RING_KIB 256
#endif

TALLY_BENCH_FAMILY(list, b, .flags = TALLY_BENCH_MANUAL_TIME)
{
    node *ring = ring_of(RING_KIB << 10), *at = ring;
    TALLY_LOOP(b) {
        at = walk(at, 1024);
        tally_manual_time(b, 5e-6);
    }
    free(ring);
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
