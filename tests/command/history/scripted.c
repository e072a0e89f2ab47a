/* Benchmarks whose costs a file in the present directory sets, so that a revision needs no
 * compiler. The file has the blocks that a step allocates, and the microseconds that it claims to
 * take. */
#include <stdio.h>
#include <stdlib.h>
#include <tally/bench.h>

static long blocks, microseconds;

TALLY_BENCH_FAMILY(work, b, .flags = TALLY_BENCH_MANUAL_TIME)
{
    TALLY_LOOP(b) {
        for (long i = 0; i < blocks; i++) {
            void *block = malloc(8);
            tally_keep(block);
            free(block);
        }
        tally_manual_time(b, (double)microseconds / 1e6);
    }
}

int main(int argc, char **argv)
{
    char line[64] = "", *rest;
    FILE *costs = fopen("costs", "r");
    if (!costs)
        return 1;
    blocks = strtol(fgets(line, sizeof line, costs) ? line : "", &rest, 10);
    microseconds = strtol(rest, NULL, 10);
    fclose(costs);
    return tally_bench_main(argc, argv);
}
