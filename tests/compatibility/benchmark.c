/* A step of BLOCKS allocations. It is compiled against the first release's headers, so it must
 * never use anything newer. */
#include <stdlib.h>
#include <tally/tally.h>

#ifndef BLOCKS
#define BLOCKS 1
#endif

TALLY_BENCH_ARGS(allocate, b, 16, 64)
{
    tally_bytes(b, tally_arg(b));
    TALLY_LOOP(b) {
        for (int i = 0; i < BLOCKS; i++) {
            char *block = malloc(tally_arg(b));
            tally_keep(block);
            free(block);
        }
    }
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
