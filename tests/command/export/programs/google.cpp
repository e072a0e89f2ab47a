// Every kind of row that Google Benchmark writes.
#include <benchmark/benchmark.h>
#include <cmath>

static void linear(benchmark::State &state)
{
    while (state.KeepRunning())
        state.SetIterationTime(1e-6 * static_cast<double>(state.range(0)));
    state.SetComplexityN(state.range(0));
    state.counters["rows"] = 7;
    state.counters["undefined"] = NAN;
    state.counters["endless"] = -INFINITY;
}

static void broken(benchmark::State &state)
{
    state.SkipWithError("no \"disk\", NaN");
}

BENCHMARK(linear)->Range(8, 512)->UseManualTime()->Unit(benchmark::kMillisecond)->Complexity();
BENCHMARK(broken);
BENCHMARK_MAIN();
