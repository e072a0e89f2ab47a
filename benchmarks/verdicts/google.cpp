#include "work.h"
#include <benchmark/benchmark.h>

static void step(benchmark::State &state)
{
    while (state.KeepRunning())
        benchmark::DoNotOptimize(work());
}

BENCHMARK(step);
BENCHMARK_MAIN();
