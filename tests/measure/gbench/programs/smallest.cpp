/* A suite that leaves main to its library. */
#include <benchmark/benchmark.h>

#ifndef BYTES
#define BYTES 100
#endif

static void smallest(benchmark::State &state)
{
    for (auto _ : state)
        benchmark::DoNotOptimize(std::vector<char>(BYTES));
}
BENCHMARK(smallest);
