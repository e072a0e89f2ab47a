/* The changes as tally's benchmarks. */
#include "study.h"
#include <tally/bench.h>

static void run(tally_bench *b)
{
    study_change *change = tally_ctx(b);
    study_set_up(change);
    TALLY_LOOP(b)
        tally_keep(change->step());
}

int main(int argc, char **argv)
{
    for (study_change *change = study_changes; change; change = change->next)
        tally_bench_add(change->name, run, change);
    return tally_bench_main(argc, argv);
}
