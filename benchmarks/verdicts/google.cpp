/* The changes as Google Benchmark's. */
#include "study.h"
#include <benchmark/benchmark.h>

static void run(benchmark::State &state, study_change *change)
{
    study_set_up(change);
    while (state.KeepRunning())
        benchmark::DoNotOptimize(change->step());
}

int main(int argc, char **argv)
{
    for (study_change *change = study_changes; change; change = change->next) {
        // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library keeps it
        auto *added = benchmark::RegisterBenchmark(change->name, run, change);
        if (change->waits)
            added->UseRealTime();
    }
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
    return 0;
}
