/* A benchmark whose step prints the worker's id on stderr, and never ends. */
#include <stdio.h>
#include <tally/bench.h>
#include <unistd.h>

TALLY_BENCH(endless, b)
{
    TALLY_LOOP(b) {
        fprintf(stderr, "%d\n", (int)getpid());
        for (;;)
            pause();
    }
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
