#include "work.h"
#include <tally/bench.h>

TALLY_BENCH(work, b)
{
    TALLY_LOOP(b)
        tally_keep(work());
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
