/* Registering benchmarks: a Benchmark is a function with its arguments, threads and settings. */
#ifndef TALLY_GBENCH_FAMILY_H
#define TALLY_GBENCH_FAMILY_H

#include "state.h"
#include <functional>
#include <memory>
#include <vector>

namespace benchmark
{

/* These two are numbered as in <tally/gbench.h>. */
enum TimeUnit { kNanosecond, kMicrosecond, kMillisecond, kSecond };
enum BigO { oNone, o1, oN, oNSquared, oNCubed, oLogN, oNLogN, oAuto, oLambda };
enum StatisticUnit { kTime, kPercentage };

using BigOFunc = double(ComplexityN);
using StatisticsFunc = double(const std::vector<double> &);
using callback_function = std::function<void(const State &)>;

struct ThreadRunnerBase {
    virtual ~ThreadRunnerBase() = default;
    virtual void RunThreads(const std::function<void(int)> &fn) = 0;
};
using threadrunner_factory = std::function<std::unique_ptr<ThreadRunnerBase>(int)>;

inline const char *GetTimeUnitString(TimeUnit unit)
{
    const char *const names[] = {"ns", "us", "ms", "s"};
    return names[unit];
}

inline double GetTimeUnitMultiplier(TimeUnit unit)
{
    const double in_a_second[] = {1e9, 1e6, 1e3, 1};
    return in_a_second[unit];
}

inline void SetDefaultTimeUnit(TimeUnit unit)
{
    tally_gbench_set_flag("benchmark_time_unit", GetTimeUnitString(unit));
}

inline TimeUnit GetDefaultTimeUnit()
{
    for (TimeUnit unit : {kMicrosecond, kMillisecond, kSecond})
        if (std::string(GetTimeUnitString(unit)) == tally_gbench_flag("benchmark_time_unit"))
            return unit;
    return kNanosecond;
}

inline std::vector<int64_t> CreateRange(int64_t first, int64_t last, int multiplier)
{
    int64_t values[TALLY_GBENCH_MOST_IN_RANGE];
    std::size_t count = tally_gbench_range(first, last, multiplier, values);
    if (!count)
        tally_gbench_misuse("a benchmark's Range is empty; give the least value first, and a "
                            "multiplier of at least 2");
    return std::vector<int64_t>(values, values + count);
}

inline std::vector<int64_t> CreateDenseRange(int64_t first, int64_t last, int step)
{
    std::vector<int64_t> values;
    for (int64_t value = first; step > 0 && value <= last;) {
        values.push_back(value);
        if (__builtin_add_overflow(value, step, &value))
            break;
    }
    if (values.empty())
        tally_gbench_misuse("a benchmark's DenseRange is empty; give the least value first, and a "
                            "step of at least 1");
    return values;
}

namespace internal
{

using Function = void(State &);

class Benchmark
{
  public:
    virtual ~Benchmark() = default;
    virtual void Run(State &state) = 0;

    Benchmark *Name(const std::string &name) { return Set(name_, name); }
    const char *GetName() const { return name_.c_str(); }

    Benchmark *Arg(int64_t value) { return Args({value}); }
    Benchmark *ArgPair(int64_t first, int64_t second) { return Args({first, second}); }
    Benchmark *Args(const std::vector<int64_t> &values) { return Add(arg_sets_, values); }
    Benchmark *RangeMultiplier(int multiplier) { return Set(multiplier_, multiplier); }
    Benchmark *Range(int64_t first, int64_t last) { return Ranges({{first, last}}); }
    Benchmark *RangePair(int64_t first1, int64_t last1, int64_t first2, int64_t last2)
    {
        return Ranges({{first1, last1}, {first2, last2}});
    }
    Benchmark *DenseRange(int64_t first, int64_t last, int step = 1)
    {
        return ArgsProduct({CreateDenseRange(first, last, step)});
    }
    Benchmark *Ranges(const std::vector<std::pair<int64_t, int64_t>> &ranges)
    {
        std::vector<std::vector<int64_t>> axes;
        for (const std::pair<int64_t, int64_t> &range : ranges)
            axes.push_back(CreateRange(range.first, range.second, multiplier_));
        return ArgsProduct(axes);
    }
    /* The first argument varies fastest. */
    Benchmark *ArgsProduct(const std::vector<std::vector<int64_t>> &axes)
    {
        std::size_t combinations = 1;
        for (const std::vector<int64_t> &axis : axes)
            combinations *= axis.size();
        for (std::size_t i = 0; i < combinations; i++) {
            arg_sets_.emplace_back();
            std::size_t rest = i;
            for (const std::vector<int64_t> &axis : axes) {
                arg_sets_.back().push_back(axis[rest % axis.size()]);
                rest /= axis.size();
            }
        }
        return this;
    }
    Benchmark *ArgName(const std::string &name) { return ArgNames({name}); }
    Benchmark *ArgNames(const std::vector<std::string> &names) { return Set(arg_names_, names); }
    const char *GetArgName(int index) const
    {
        return arg_names_[static_cast<std::size_t>(index)].c_str();
    }
    int ArgsCnt() const
    {
        if (!arg_sets_.empty())
            return static_cast<int>(arg_sets_[0].size());
        return arg_names_.empty() ? -1 : static_cast<int>(arg_names_.size());
    }

    /* The first of each pair lets an overloaded function be named. */
    Benchmark *Apply(void (*configure)(Benchmark *))
    {
        return Apply<void (*)(Benchmark *)>(configure);
    }
    template <class Configure> Benchmark *Apply(Configure configure)
    {
        configure(this);
        return this;
    }
    Benchmark *Setup(void (*callback)(const State &)) { return Set(set_up_, callback); }
    template <class Callback> Benchmark *Setup(const Callback &callback)
    {
        return Set(set_up_, callback);
    }
    Benchmark *Teardown(void (*callback)(const State &)) { return Set(tear_down_, callback); }
    template <class Callback> Benchmark *Teardown(const Callback &callback)
    {
        return Set(tear_down_, callback);
    }

    Benchmark *Threads(int count) { return Require(count > 0, "Threads")->Add(threads_, count); }
    Benchmark *ThreadPerCpu() { return Threads(tally_gbench_this_machine()->cpus); }
    Benchmark *ThreadRange(int least, int most)
    {
        for (int64_t count : CreateRange(least, most, 2))
            Threads(static_cast<int>(count));
        return this;
    }
    Benchmark *DenseThreadRange(int least, int most, int stride = 1)
    {
        for (int64_t count : CreateDenseRange(least, most, stride))
            if (count < most)
                Threads(static_cast<int>(count));
        return Threads(most);
    }
    Benchmark *ThreadRunner(const threadrunner_factory &factory) { return Set(runner_, factory); }

    Benchmark *MinTime(double seconds)
    {
        return Require(seconds > 0, "MinTime")->Set(family_.min_time, seconds);
    }
    Benchmark *MinWarmUpTime(double seconds) { return Set(family_.min_warmup_time, seconds); }
    Benchmark *Iterations(IterationCount count)
    {
        return Require(count > 0, "Iterations")->Set(family_.iterations, count);
    }
    Benchmark *Repetitions(int count)
    {
        return Require(count > 0, "Repetitions")->Set(family_.repetitions, count);
    }
    Benchmark *UseRealTime() { return Set(family_.real_time, true); }
    Benchmark *UseManualTime() { return Set(family_.manual_time, true); }
    Benchmark *MeasureProcessCPUTime() { return Set(family_.process_time, true); }

    Benchmark *Unit(TimeUnit unit) { return Set(family_.unit, unit); }
    TimeUnit GetTimeUnit() const
    {
        return family_.unit == TALLY_GBENCH_UNSET ? GetDefaultTimeUnit()
                                                  : static_cast<TimeUnit>(family_.unit);
    }
    Benchmark *ReportAggregatesOnly(bool only = true)
    {
        return DisplayAggregatesOnly(only)->Set(family_.report_aggregates_only, only);
    }
    Benchmark *DisplayAggregatesOnly(bool only = true)
    {
        return Set(family_.display_aggregates_only, only);
    }
    Benchmark *Complexity(BigO complexity = oAuto) { return Set(family_.complexity, complexity); }
    Benchmark *Complexity(BigOFunc *curve)
    {
        return Complexity(oLambda)->Set(family_.curve, curve);
    }
    Benchmark *ComputeStatistics(const std::string &name, StatisticsFunc *compute,
                                 StatisticUnit unit = kTime)
    {
        return Add(statistics_, Statistic{name, compute, unit});
    }

    /* Hands the family to the library, for one run. */
    void AddToRun()
    {
        std::vector<tally_gbench_args> arg_sets;
        std::vector<const char *> arg_names;
        for (const std::vector<int64_t> &set : arg_sets_)
            arg_sets.push_back({set.data(), set.size()});
        for (const std::string &name : arg_names_)
            arg_names.push_back(name.c_str());
        statistics_in_c_.clear();
        for (const Statistic &statistic : statistics_)
            statistics_in_c_.push_back(
                {statistic.name.c_str(), Compute, &statistic, statistic.unit == kPercentage});
        tally_gbench_family family = family_;
        family.name = name_.c_str();
        family.ctx = this;
        family.run = CallRun;
        family.set_up = set_up_ ? Call<&Benchmark::set_up_> : nullptr;
        family.tear_down = tear_down_ ? Call<&Benchmark::tear_down_> : nullptr;
        family.run_threads = runner_ ? CallRunner : nullptr;
        Point(family.arg_sets, family.arg_set_count, arg_sets);
        Point(family.arg_names, family.arg_name_count, arg_names);
        Point(family.threads, family.thread_count, threads_);
        Point(family.statistics, family.statistic_count, statistics_in_c_);
        tally_gbench_add(&family);
    }

  protected:
    explicit Benchmark(const std::string &name) : name_(name), family_()
    {
        family_.unit = family_.report_aggregates_only = family_.display_aggregates_only =
            TALLY_GBENCH_UNSET;
    }
    void SetName(const std::string &name) { name_ = name; }

  private:
    struct Statistic {
        std::string name;
        StatisticsFunc *compute;
        StatisticUnit unit;
    };

    template <class Member, class Value> Benchmark *Set(Member &member, const Value &value)
    {
        member = value;
        return this;
    }
    template <class Item> Benchmark *Add(std::vector<Item> &list, const Item &item)
    {
        list.push_back(item);
        return this;
    }
    template <class Item>
    static void Point(const Item *&items, std::size_t &count, const std::vector<Item> &list)
    {
        items = list.data();
        count = list.size();
    }
    Benchmark *Require(bool is_positive, const char *setting)
    {
        if (!is_positive)
            tally_gbench_misuse((name_ + ": " + setting + " takes a number above 0").c_str());
        return this;
    }

    static void CallRun(tally_bench *bench)
    {
        Benchmark *self = static_cast<Benchmark *>(tally_ctx(bench));
        State state(bench, self->GetName());
        self->Run(state);
        state.Report();
    }
    template <callback_function Benchmark::*callback> static void Call(tally_bench *bench)
    {
        Benchmark *self = static_cast<Benchmark *>(tally_ctx(bench));
        State state(bench, self->GetName());
        (self->*callback)(state);
    }
    static void CallRunner(void *self, int count, void (*body)(void *, int), void *team)
    {
        static_cast<Benchmark *>(self)->runner_(count)->RunThreads(
            [=](int index) { body(team, index); });
    }
    static double Compute(const void *statistic, const double *values, std::size_t count)
    {
        return static_cast<const Statistic *>(statistic)->compute(
            std::vector<double>(values, values + count));
    }

    std::string name_;
    tally_gbench_family family_;
    int multiplier_ = 8;
    std::vector<std::vector<int64_t>> arg_sets_;
    std::vector<std::string> arg_names_;
    std::vector<int> threads_;
    std::vector<Statistic> statistics_;
    std::vector<tally_gbench_statistic> statistics_in_c_;
    callback_function set_up_, tear_down_;
    threadrunner_factory runner_;
};

template <class Callable> class LambdaBenchmark : public Benchmark
{
  public:
    LambdaBenchmark(const std::string &name, Callable callable)
        : Benchmark(name), callable_(std::move(callable))
    {
    }
    void Run(State &state) override { callable_(state); }

  private:
    Callable callable_;
};

using FunctionBenchmark = LambdaBenchmark<Function *>;

struct Families {
    std::vector<std::unique_ptr<Benchmark>> all;

    Families()
    {
        tally_bench_compiled_with(TALLY_COMPILER_, TALLY_OPTIMISED_);
        tally_gbench_add_source([] {
            for (const std::unique_ptr<Benchmark> &family : Get().all)
                family->AddToRun();
        });
    }
    static Families &Get()
    {
        static Families families;
        return families;
    }
};

inline Benchmark *RegisterBenchmarkInternal(std::unique_ptr<Benchmark> family)
{
    Families::Get().all.push_back(std::move(family));
    return Families::Get().all.back().get();
}

inline Benchmark *RegisterBenchmarkInternal(Benchmark *family)
{
    return RegisterBenchmarkInternal(std::unique_ptr<Benchmark>(family));
}

} // namespace internal

using internal::Benchmark; /* its name since version 1.9.5 */

inline Benchmark *RegisterBenchmark(const std::string &name, internal::Function *function)
{
    return internal::RegisterBenchmarkInternal(new internal::FunctionBenchmark(name, function));
}

template <class Callable> Benchmark *RegisterBenchmark(const std::string &name, Callable &&callable)
{
    using Stored = internal::LambdaBenchmark<typename std::decay<Callable>::type>;
    return internal::RegisterBenchmarkInternal(new Stored(name, std::forward<Callable>(callable)));
}

template <class Callable, class First, class... Rest>
Benchmark *RegisterBenchmark(const std::string &name, Callable callable, First first, Rest... rest)
{
    return ::benchmark::RegisterBenchmark(name,
                                          [=](State &state) { callable(state, first, rest...); });
}

inline void ClearRegisteredBenchmarks() { internal::Families::Get().all.clear(); }

class Fixture : public Benchmark
{
  public:
    Fixture() : Benchmark("") {}

    void Run(State &state) override
    {
        SetUp(state);
        BenchmarkCase(state);
        TearDown(state);
    }
    virtual void SetUp(const State &) {}
    virtual void TearDown(const State &) {}
    virtual void SetUp(State &state) { SetUp(static_cast<const State &>(state)); }
    virtual void TearDown(State &state) { TearDown(static_cast<const State &>(state)); }

  protected:
    virtual void BenchmarkCase(State &) = 0;
};

} // namespace benchmark

#endif
