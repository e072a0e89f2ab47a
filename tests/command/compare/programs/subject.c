/* One side of a comparison. Macros set its work, and which benchmarks it has. */
#include "support/work.h"
#include <signal.h>
#include <tally/tally.h>

#ifndef TURNS
#define TURNS 1000
#endif
#ifndef BLOCKS
#define BLOCKS 0
#endif
#ifndef WAIT_NS
#define WAIT_NS 20000
#endif

__attribute__((noinline)) static void scan(void)
{
    TALLY_SPAN("scanning");
    two_instructions(TURNS);
}

__attribute__((noinline)) static void emit(void)
{
    TALLY_SPAN("emitting");
    two_instructions(1000);
    for (int i = 0; i < BLOCKS; i++) {
        void *block = malloc(24);
        tally_keep(block);
        free(block);
    }
}

TALLY_BENCH(work, b)
{
    TALLY_LOOP(b) {
        scan();
        emit();
    }
}

TALLY_BENCH(scan_alone, b)
{
    for (uint64_t steps = tally_steps(b); steps--;)
        scan();
}

/* Its time is set by the clock, so that load hardly moves it. */
TALLY_BENCH(wait, b)
{
    TALLY_LOOP(b)
        spin_ns(CLOCK_MONOTONIC, WAIT_NS);
}

#ifdef RARE_NS
TALLY_BENCH(flush, b)
{
    unsigned step = 0;
    TALLY_LOOP(b) {
        spin_ns(CLOCK_MONOTONIC, 1000);
        if (++step % 500 == 0 && RARE_NS) {
            spin_ns(CLOCK_MONOTONIC, RARE_NS);
            void *block = malloc(1);
            tally_keep(block);
            free(block);
        }
    }
}
#endif

#ifdef EXTRA
TALLY_BENCH(extra, b)
{
    TALLY_LOOP(b)
        if (EXTRA)
            raise(SIGSEGV);
}
#endif

int main(int argc, char **argv)
{
#ifdef PROFILE
    for (int i = 0; i < 50; i++) {
        TALLY_SPAN("request");
        scan();
        emit();
    }
    return 0;
#endif
    return tally_bench_main(argc, argv);
}
