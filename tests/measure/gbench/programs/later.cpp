/* What Debian's libbenchmark is too old or too new for, and what only tally can show. */
#include "support/work.h"
#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstring>
#include <thread>

using benchmark::State;

static void allocate(int64_t blocks)
{
    for (int64_t i = 0; i < blocks; i++) {
        std::unique_ptr<char[]> block(new char[10]);
        benchmark::DoNotOptimize(block);
    }
}

/* Its input is sized by max_iterations, which the loop must therefore take exactly. */
static void sized(State &state)
{
    std::vector<char> input(static_cast<size_t>(state.max_iterations));
    size_t taken = 0;
    for (auto _ : state) {
        {
            benchmark::ScopedPauseTiming pause(state);
            allocate(5);
        }
        input[taken++] = 1;
        allocate(2);
    }
    if (taken != input.size() || state.iterations() != state.max_iterations)
        abort();
    state.counters["taken"] = double(taken);
}
BENCHMARK(sized);
BENCHMARK(sized)->Name("patient")->MinTime(0.02);

static void grouped(State &state)
{
    while (state.KeepRunningBatch(250))
        allocate(500);
}
BENCHMARK_NAMED(grouped, named);
BENCHMARK_NAMED(grouped, named);

template <class Size> struct Sized : benchmark::Fixture {
    int size = Size::value;
};
BENCHMARK_TEMPLATE_METHOD_F(Sized, method)(State &state)
{
    for (auto _ : state)
        allocate(Base::size);
}
BENCHMARK_TEMPLATE_INSTANTIATE_F(Sized, method, std::integral_constant<int, 4>);

template <class A, class B = int> void ends(State &state, const std::string &how)
{
    if (how == "skip")
        state.SkipWithMessage(state.name() + " is not for here");
    if (how == "error")
        state.SkipWithError("no such instruction");
    for (auto _ : state) {
        if (how == "crash")
            abort();
        break;
    }
}
BENCHMARK_TEMPLATE1_CAPTURE(ends, int, skip, "skip");
BENCHMARK_TEMPLATE2_CAPTURE(ends, int, char, error, "error");
BENCHMARK_CAPTURE(ends<int>, crash, "crash");
BENCHMARK_CAPTURE(ends<int>, early, "early");

static thread_local int runner_index = -1;

struct Runner : benchmark::ThreadRunnerBase {
    void RunThreads(const std::function<void(int)> &fn) override
    {
        std::thread other([&] { fn(runner_index = 1); });
        fn(runner_index = 0);
        other.join();
    }
};

static void own_threads(State &state)
{
    for (auto _ : state)
        allocate(state.thread_index == runner_index ? state.threads : 0); /* as in version 1.5 */
}
BENCHMARK(own_threads)->Threads(2)->ThreadRunner([](int) {
    return std::unique_ptr<Runner>(new Runner);
});

/* Another thread uses 2 ms of CPU time, while this one only waits. */
static void delegates(State &state)
{
    for (auto _ : state)
        std::thread([] { spin_ns(CLOCK_THREAD_CPUTIME_ID, 2e6); }).join();
}
BENCHMARK(delegates);
BENCHMARK(delegates)->MeasureProcessCPUTime();

/* Only compiled: every kind of value must be accepted. */
void keeps_anything(volatile int &shared, const std::string &text, std::atomic<int> &atomic)
{
    struct {
        int narrow : 3;
        char odd[3];
    } bits = {};
    const std::pair<const int, int> constant{};
    const int constants[2] = {};
    long double wide = 0;
    auto lambda = [] {};
    benchmark::DoNotOptimize(shared);
    benchmark::DoNotOptimize(text);
    benchmark::DoNotOptimize(text + "temporary");
    benchmark::DoNotOptimize(atomic);
    benchmark::DoNotOptimize(+bits.narrow);
    benchmark::DoNotOptimize(bits.odd);
    benchmark::DoNotOptimize(bits);
    benchmark::DoNotOptimize(constant);
    benchmark::DoNotOptimize(constants);
    benchmark::DoNotOptimize(wide);
    benchmark::DoNotOptimize(lambda);
    benchmark::DoNotOptimize(allocate);
    benchmark::DoNotOptimize(nullptr);
    benchmark::DoNotOptimize("literal");
    benchmark::DoNotOptimize(1.5F);
}

struct Announcer : benchmark::ConsoleReporter {
    Announcer() : ConsoleReporter(OO_None)
    {
    }
    void PrintRunData(const Run &run) override
    {
        GetOutputStream() << "saw " << run.benchmark_name() << " " << run.iterations << "\n";
        ConsoleReporter::PrintRunData(run);
    }
};

struct Observer : benchmark::MemoryManager, benchmark::ProfilerManager {
    using MemoryManager::Stop;
    void Start() override
    {
        puts("memory start");
    }
    void Stop(Result &result) override
    {
        result.num_allocs = 6;
        result.max_bytes_used = 70;
    }
    void AfterSetupStart() override
    {
        puts("profile start");
    }
    void BeforeTeardownStop() override
    {
        puts("profile stop");
    }
};

int main(int argc, char **argv)
{
    benchmark::Initialize(&argc, argv);
    if (argc == 1)
        return !benchmark::RunSpecifiedBenchmarks();
    if (strcmp(argv[1], "reporters") != 0)
        return printf("mine: %s\n", argv[1]) < 0;
    Announcer display;
    benchmark::JSONReporter file;
    Observer observer;
    benchmark::MaybeReenterWithoutASLR(argc, argv);
    printf("first %zu\n", benchmark::RunSpecifiedBenchmarks(&display, "^grouped"));
    benchmark::ClearRegisteredBenchmarks();
    benchmark::RegisterBenchmark("second", sized)->Unit(benchmark::kMillisecond);
    benchmark::RegisterMemoryManager(&observer);
    benchmark::RegisterProfilerManager(&observer);
    benchmark::RunSpecifiedBenchmarks(&display, &file);
}
