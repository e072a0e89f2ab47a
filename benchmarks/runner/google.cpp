#include "work.h"
#include <benchmark/benchmark.h>

static void hash(benchmark::State &state)
{
    while (state.KeepRunning())
        benchmark::DoNotOptimize(work_hash());
}

static void format(benchmark::State &state)
{
    while (state.KeepRunning())
        benchmark::DoNotOptimize(work_format());
}

static void allocate(benchmark::State &state)
{
    while (state.KeepRunning())
        work_allocate();
}

BENCHMARK(hash);
BENCHMARK(format);
BENCHMARK(allocate);
BENCHMARK_MAIN();
