/* libraries NAME: whether the translator and the oracle agree on a workload. */
#include "oracle.h"
#include "workloads.h"

#include <stdio.h>

static const workload *work;
static tl_exact_counts *expected;

static void step_through(void)
{
    *expected = count_stepped(work->run);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    work = workload_prepare(argv[argc - 1], true);
    work->run(); /* binds its symbols, which the translator would not count */
    expected = shared_memory(sizeof *expected);
    if (!in_native_child(step_through) || expected->value[TL_EXACT_INSTRUCTIONS] < 10000)
        return 2;
    return !counts_agree(work->name, count_translated(work->run), *expected);
}
