/* A suite that builds with Debian's libbenchmark too, so that the two can be compared. Whatever
 * reports a figure has fixed iterations and manual time, so every number is known in advance. */
#include <benchmark/benchmark.h>
#include <cstdlib>

using benchmark::Counter;
using benchmark::State;

/* Names. */

static void named(State &state)
{
    for (auto _ : state) {
    }
}

static void corners(benchmark::internal::Benchmark *b)
{
    b->Args({-3, INT64_MAX})->Args({INT64_MIN, 0});
}

BENCHMARK(named)->Range(-70, 70)->Range(-64, -1)->Range(5, 5)->Range(3, 7)->DenseRange(-3, 4, 3);
BENCHMARK(named)->RangeMultiplier(3)->Range(2, 100)->Range(0, int64_t{1} << 62)->ArgName("n");
BENCHMARK(named)->Ranges({{1, 8}, {2, 9}})->Apply(corners)->ArgNames({"a", ""})->ThreadRange(3, 9);
BENCHMARK(named)->ArgsProduct({benchmark::CreateRange(8, 40, 2),
                               benchmark::CreateDenseRange(1, 2, 1)});
BENCHMARK(named)->DenseThreadRange(1, 8, 3)->MinTime(0.01)->MinWarmUpTime(0.002)->Repetitions(2);
BENCHMARK(named)->MeasureProcessCPUTime()->UseRealTime()->ThreadPerCpu()->Name("renamed");
BENCHMARK(named)->Name("DISABLED_named");

template <class A, class B = int> void typed(State &state)
{
    named(state);
}
BENCHMARK(typed<int, long>);
BENCHMARK_TEMPLATE(typed, int, char);
BENCHMARK_TEMPLATE1(typed, float);
BENCHMARK_TEMPLATE2(typed, int, char);

template <class A, class B = int> struct Typed : benchmark::Fixture {
};
BENCHMARK_TEMPLATE_F(Typed, any, int, char)(State &state)
{
    named(state);
}
BENCHMARK_TEMPLATE2_F(Typed, two, int, char)(State &state)
{
    named(state);
}
BENCHMARK_TEMPLATE_DEFINE_F(Typed, later, long)(State &state)
{
    named(state);
}
BENCHMARK_REGISTER_F(Typed, later)->Arg(1);

/* Figures. */

static void fixed(benchmark::internal::Benchmark *b)
{
    b->Iterations(10)->UseManualTime();
}

static void take_steps(State &state, double seconds)
{
    for (auto _ : state)
        state.SetIterationTime(seconds);
}

static void fixed_counters(State &state)
{
    take_steps(state, 2e-6);
    double mine = 1 + state.thread_index();
    state.counters["plain"] = mine;
    state.counters["plain"] += state.threads();
    state.counters.insert({{"rate", {mine, Counter::kIsRate}},
                           {"thread", {mine, Counter::kAvgThreads}},
                           {"thread rate", {mine, Counter::kAvgThreadsRate}},
                           {"each", {mine, Counter::kIsIterationInvariant, Counter::kIs1024}},
                           {"each rate", {mine, Counter::kIsIterationInvariantRate}},
                           {"mean", {mine, Counter::kAvgIterations}},
                           {"mean rate", {mine, Counter::kAvgIterationsRate}},
                           {"inverse", {mine, Counter::kIsRate | Counter::kInvert}}});
    state.SetBytesProcessed(state.iterations() * 100);
    state.SetItemsProcessed(state.iterations() + state.bytes_processed());
    state.SetLabel("a \"label\", %s");
}
BENCHMARK(fixed_counters)->Apply(fixed)->Threads(1)->Threads(3)->Unit(benchmark::kMicrosecond);
BENCHMARK(fixed_counters)
    ->Apply(fixed)
    ->Repetitions(3)
    ->ComputeStatistics("max",
                        [](const std::vector<double> &all) {
                            return *std::max_element(all.begin(), all.end());
                        })
    ->ComputeStatistics(
        "ratio", [](const std::vector<double> &all) { return all.front() / all.back(); },
        benchmark::kPercentage);
BENCHMARK(fixed_counters)->Apply(fixed)->Repetitions(2)->ReportAggregatesOnly();
BENCHMARK(fixed_counters)
    ->Name("fixed_shown_again")
    ->Apply(fixed)
    ->Repetitions(2)
    ->ReportAggregatesOnly()
    ->DisplayAggregatesOnly(false);
BENCHMARK(fixed_counters)
    ->Name("fixed_reported_again")
    ->Apply(fixed)
    ->Repetitions(2)
    ->DisplayAggregatesOnly()
    ->ReportAggregatesOnly(false);

static void fixed_loops(State &state, int group)
{
    double seen = 0;
    while (group == 1 ? state.KeepRunning() : state.KeepRunningBatch(group)) {
        seen += double(state.iterations());
        state.SetIterationTime(1e-3);
    }
    state.counters["seen"] = seen;
    state.counters["most"] = double(state.max_iterations);
}
BENCHMARK_CAPTURE(fixed_loops, singly, 1)->Apply(fixed);
BENCHMARK_CAPTURE(fixed_loops, in_groups, 7)->Apply(fixed)->Threads(1)->Threads(2);

static void fixed_growth(State &state)
{
    take_steps(state, 1e-6 * double(state.range(0) * state.range(0) + 5));
    state.SetComplexityN(state.range(0));
}
BENCHMARK(fixed_growth)->Range(1, 64)->Apply(fixed)->Complexity(benchmark::oNSquared);
BENCHMARK(fixed_growth)->Range(1, 8)->Apply(fixed)->Complexity([](benchmark::IterationCount n) {
    return double(n + 1);
});

static int depth;

struct fixed_fixture : benchmark::Fixture {
    int64_t size = 0;
    void SetUp(const State &state) override
    {
        size = state.range(0);
    }
    void TearDown(const State &) override
    {
        size = 0;
    }
};
BENCHMARK_DEFINE_F(fixed_fixture, sized)(State &state)
{
    take_steps(state, 1);
    state.counters["size"] = double(size);
    state.counters["depth"] = depth;
}
BENCHMARK_REGISTER_F(fixed_fixture, sized)
    ->Arg(-4)
    ->Apply(fixed)
    ->Unit(benchmark::kSecond)
    ->Setup([](const State &state) { depth += int(state.range(0)); })
    ->Teardown([](const State &state) { depth -= int(state.range(0)); });

static void fixed_error(State &state)
{
    if (state.range(0) == 0)
        state.SkipWithError("before, \"quoted\"");
    while (state.KeepRunning())
        if (state.range(0) == 1)
            state.SkipWithError("inside");
    if (!state.error_occurred())
        state.SkipWithError("after");
}
BENCHMARK(fixed_error)->DenseRange(0, 2)->Iterations(3);

/* Loops, whose instructions are counted. */

static int values[64];

static void counted(benchmark::internal::Benchmark *b)
{
    const char *steps = getenv("STEPS");
    b->Arg(1)->Iterations(steps ? atoi(steps) : 1);
}

static void loop_empty(State &state)
{
    for (auto _ : state)
        benchmark::ClobberMemory();
}
BENCHMARK(loop_empty)->Apply(counted);

static void loop_keep_running(State &state)
{
    while (state.KeepRunning())
        benchmark::DoNotOptimize(state.range(0));
}
BENCHMARK(loop_keep_running)->Apply(counted);

static void loop_values(State &state)
{
    int whole = 0;
    std::string text = "text";
    for (auto _ : state) {
        benchmark::DoNotOptimize(whole += 3);
        benchmark::DoNotOptimize(text);
        benchmark::DoNotOptimize(values);
        benchmark::DoNotOptimize(values[3] * 2);
    }
}
BENCHMARK(loop_values)->Apply(counted);

static void loop_accumulating(State &state)
{
    double sum = 0;
    for (auto _ : state)
        sum = sum * 0.5 + double(state.range(0));
    benchmark::DoNotOptimize(sum);
}
BENCHMARK(loop_accumulating)->Apply(counted);

int main(int argc, char **argv)
{
    std::string label = "captured";
    benchmark::RegisterBenchmark(
        "fixed_lambda",
        [label](State &state, double seconds) {
            take_steps(state, seconds);
            state.SetLabel(label);
        },
        0.25)
        ->Apply(fixed);
    benchmark::AddCustomContext("from", "main");
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv))
        return 1;
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
}
