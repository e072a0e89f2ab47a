/* Each way of each pair, as an ordinary benchmark. */
#include "pairs.h"

#include <tally/bench.h>

static void benchmark(tally_bench *b)
{
    static const way *prepared;
    const way *w = ((const listed_way *)tally_ctx(b))->way;
    if (prepared != w)
        w->set_up(w->argument);
    prepared = w;
    TALLY_LOOP(b)
        tally_keep(w->step(w->argument));
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < listed_way_count; i++)
        tally_bench_add(listed_ways[i].name, benchmark, &listed_ways[i]);
    return tally_bench_main(argc, argv);
}
