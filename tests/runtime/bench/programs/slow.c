/* Fewer than three of these steps fit in the usual search for rare costs. */
#include <tally/bench.h>
#include <unistd.h>

TALLY_BENCH(slow, b)
{
    TALLY_LOOP(b)
        usleep(240000);
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
