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

int main(int argc, char **argv)
{
    // NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): the library keeps them
    auto *sized = benchmark::internal::RegisterBenchmarkInternal(
        new benchmark::internal::FunctionBenchmark("linear", linear));
    sized->Range(8, 512)->UseManualTime()->Unit(benchmark::kMillisecond)->Complexity();
    benchmark::internal::RegisterBenchmarkInternal(
        new benchmark::internal::FunctionBenchmark("broken", broken));
    // NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
