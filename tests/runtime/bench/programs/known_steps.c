/* Steps with known numbers of instructions, for the emulated-PMU VM and for the translator. */
#include "support/work.h"
#include <tally/bench.h>

#define NOPS(count) __asm__ volatile(".rept " #count "\nnop\n.endr")

TALLY_BENCH(nops, b)
{
    TALLY_LOOP(b)
        NOPS(100);
}

TALLY_BENCH(one_at_a_time, b)
{
    tally_batch(b, 1);
    TALLY_LOOP(b)
        NOPS(100);
}

TALLY_BENCH(own_loop, b)
{
    two_instructions(50000);
    two_instructions(500 * tally_steps(b));
}

TALLY_BENCH(paused, b)
{
    TALLY_LOOP(b) {
        tally_pause(b);
        NOPS(500);
        tally_resume(b);
        NOPS(100);
    }
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
