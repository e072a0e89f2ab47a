#include "support/work.h"
#include "work.h"
#include <tally/bench.h>

TALLY_BENCH(hash, b)
{
    TALLY_LOOP(b)
        tally_keep(work_hash());
}

TALLY_BENCH(format, b)
{
    TALLY_LOOP(b)
        tally_keep(work_format());
}

TALLY_BENCH(allocate, b)
{
    TALLY_LOOP(b)
        work_allocate();
}

/* 10 ms and 1,000 allocations of set-up, inside the measured call; then 3 allocations a step. */
TALLY_BENCH(set_up, b)
{
    uint64_t steps = tally_steps(b);
    spin_ns(CLOCK_MONOTONIC, 10e6);
    for (uint64_t i = 0; i < 1000 + 3 * steps; i++) {
        void *block = malloc(16);
        tally_keep(block);
        free(block);
    }
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
