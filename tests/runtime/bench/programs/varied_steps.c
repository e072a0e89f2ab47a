/* Steps whose work does not show in a plain count of instructions, or is not the same twice. */
#include "support/work.h"
#include <sys/random.h>
#include <tally/bench.h>

TALLY_BENCH(fills, b)
{
    static char buffer[3000];
    TALLY_LOOP(b) {
        char *to = buffer;
        size_t count = sizeof buffer;
#ifdef __x86_64__
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(0) : "memory");
#endif
        tally_keep(to + count);
    }
}

TALLY_BENCH(calls_kernel, b)
{
    TALLY_LOOP(b)
        tally_keep(getppid() + getuid());
}

TALLY_BENCH(allocates, b)
{
    TALLY_LOOP(b) {
        void *block = malloc(40);
        tally_keep(block);
        free(block);
    }
}

TALLY_BENCH(random, b)
{
    TALLY_LOOP(b) {
        uint16_t turns = 0;
        if (getrandom(&turns, sizeof turns, 0) > 0)
            two_instructions(1 + turns % 4096);
    }
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
