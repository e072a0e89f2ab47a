/* What a benchmark's function is given: its loop, its arguments and its counters. */
#ifndef TALLY_GBENCH_STATE_H
#define TALLY_GBENCH_STATE_H

#include "../../../gbench.h"
#include <cassert>
#include <cstdint>
#include <map>
#include <string>

namespace benchmark
{

using IterationCount = int64_t;
using ComplexityN = int64_t;

class Counter
{
  public:
    enum Flags {
        kDefaults = 0,
        kIsRate = 1 << 0,
        kAvgThreads = 1 << 1,
        kIsIterationInvariant = 1 << 2,
        kAvgIterations = 1 << 3,
        kInvert = 1 << 4,
        kAvgThreadsRate = kIsRate | kAvgThreads,
        kIsIterationInvariantRate = kIsRate | kIsIterationInvariant,
        kAvgIterationsRate = kIsRate | kAvgIterations,
        /* These are tally's own, for its comparisons. See tally_counter. */
        kHigherIsBetter = 1 << 8,
        kLowerIsBetter = 1 << 9,
        kGates = 1 << 10
    };
    enum OneK { kIs1000 = 1000, kIs1024 = 1024 };

    double value;
    Flags flags;
    OneK oneK;

    Counter(double amount = 0, Flags how = kDefaults, OneK base = kIs1000)
        : value(amount), flags(how), oneK(base)
    {
    }
    operator const double &() const { return value; }
    operator double &() { return value; }
};

constexpr Counter::Flags operator|(Counter::Flags a, Counter::Flags b)
{
    return static_cast<Counter::Flags>(static_cast<int>(a) | static_cast<int>(b));
}

using UserCounters = std::map<std::string, Counter>;

class ProfilerManager
{
  public:
    virtual ~ProfilerManager() = default;
    virtual void AfterSetupStart() = 0;
    virtual void BeforeTeardownStop() = 0;
};

namespace internal
{

class Benchmark;

enum Skipped : unsigned { NotSkipped, SkippedWithMessage, SkippedWithError };

/* Set only during the call that it is to watch. */
inline ProfilerManager *&ActiveProfiler()
{
    static ProfilerManager *active;
    return active;
}

struct CounterFlag {
    Counter::Flags googles;
    unsigned ours;
};

constexpr CounterFlag kCounterFlags[] = {{Counter::kIsRate, TALLY_COUNTER_PER_SECOND},
                                         {Counter::kAvgThreads, TALLY_COUNTER_PER_THREAD},
                                         {Counter::kAvgIterations, TALLY_COUNTER_PER_STEP},
                                         {Counter::kInvert, TALLY_COUNTER_INVERSE},
                                         {Counter::kHigherIsBetter, TALLY_COUNTER_HIGHER_IS_BETTER},
                                         {Counter::kLowerIsBetter, TALLY_COUNTER_LOWER_IS_BETTER},
                                         {Counter::kGates, TALLY_COUNTER_GATES}};

inline unsigned OurFlags(const Counter &counter)
{
    unsigned flags = counter.oneK == Counter::kIs1024 ? unsigned{TALLY_COUNTER_BYTES} : 0;
    for (const CounterFlag &flag : kCounterFlags)
        flags |= counter.flags & flag.googles ? flag.ours : 0;
    return flags;
}

inline Counter CounterWith(double value, unsigned flags)
{
    Counter counter(value, Counter::kDefaults,
                    flags & TALLY_COUNTER_BYTES ? Counter::kIs1024 : Counter::kIs1000);
    for (const CounterFlag &flag : kCounterFlags)
        counter.flags = counter.flags | (flags & flag.ours ? flag.googles : Counter::kDefaults);
    return counter;
}

/* `threads` and `thread_index` were members until version 1.6, and are functions since. */
struct MemberOrFunction {
    int value;
    operator int() const { return value; }
    int operator()() const { return value; }
};

} // namespace internal

class State
{
    /* These come first, for the shortest instructions. */
    IterationCount left_ = 0;  /* of the present batch, in a KeepRunning loop */
    IterationCount given_ = 0; /* to such a loop so far, or to a range-based one once it is over */
    tally_bench *bench_;
    tally_gbench_args args_;

  public:
    const IterationCount max_iterations;
    const internal::MemberOrFunction thread_index, threads;
    UserCounters counters;

    struct __attribute__((unused)) Value {
    };

    /* The loop runs in batches, and makes a call between two. For a step to cost only a decrement
     * and a branch, clang must have them in the comparison, and gcc in the increment. */
    struct StateIterator {
        using iterator_category = std::forward_iterator_tag;
        using value_type = Value;
        using reference = Value;
        using pointer = Value;
        using difference_type = std::ptrdiff_t;
#ifdef __clang__
        static constexpr bool kCountsInComparison = true;
#else
        static constexpr bool kCountsInComparison = false;
#endif

        mutable uint64_t left;
        State *state;

        __attribute__((always_inline)) bool CountDown() const
        {
            if (__builtin_expect(--left != 0, 1))
                return true;
            left = state->Next();
            return left != 0;
        }
        __attribute__((always_inline)) Value operator*() const { return Value(); }
        __attribute__((always_inline)) StateIterator &operator++()
        {
            if (!kCountsInComparison)
                CountDown();
            return *this;
        }
        __attribute__((always_inline)) bool operator!=(const StateIterator &) const
        {
            return kCountsInComparison ? CountDown() : left != 0;
        }
    };

    __attribute__((always_inline)) StateIterator begin()
    {
        return {First() + StateIterator::kCountsInComparison, this};
    }
    __attribute__((always_inline)) StateIterator end() { return {0, this}; }

    __attribute__((always_inline)) bool KeepRunning() { return KeepRunningBatch(1); }

    __attribute__((always_inline)) bool KeepRunningBatch(IterationCount count)
    {
        if (__builtin_expect(count == 1 ? left_ != 0 : left_ >= count, 1)) {
            left_ -= count;
            return true;
        }
        return NextForKeepRunning(count);
    }

    IterationCount iterations() const { return given_ - left_; }

    void PauseTiming() { tally_pause(bench_); }
    void ResumeTiming() { tally_resume(bench_); }
    void SetIterationTime(double seconds) { tally_manual_time(bench_, seconds); }

    void SkipWithError(const std::string &message) { Skip(internal::SkippedWithError, message); }
    void SkipWithMessage(const std::string &message)
    {
        Skip(internal::SkippedWithMessage, message);
    }
    bool skipped() const { return skipped_ != internal::NotSkipped; }
    bool error_occurred() const { return skipped_ == internal::SkippedWithError; }

    __attribute__((always_inline)) int64_t range(std::size_t index = 0) const
    {
        assert(index < args_.count);
        return args_.values[index];
    }
    std::size_t range_size() const { return args_.count; }
    int64_t range_x() const { return range(0); }
    int64_t range_y() const { return range(1); }
    std::string name() const { return name_; }

    void SetBytesProcessed(int64_t bytes)
    {
        counters["bytes_per_second"] =
            Counter(static_cast<double>(bytes), Counter::kIsRate, Counter::kIs1024);
    }
    void SetItemsProcessed(int64_t items)
    {
        counters["items_per_second"] = Counter(static_cast<double>(items), Counter::kIsRate);
    }
    int64_t bytes_processed() const { return Total("bytes_per_second"); }
    int64_t items_processed() const { return Total("items_per_second"); }

    void SetComplexityN(ComplexityN size) { size_ = size; }
    ComplexityN complexity_length_n() const { return size_; }
    void SetLabel(const std::string &label) { label_ = label; }

    State(const State &) = delete;
    State &operator=(const State &) = delete;

  private:
    friend class internal::Benchmark;

    State(tally_bench *bench, const char *family)
        : bench_(bench), args_(tally_gbench_args_of(bench)),
          max_iterations(static_cast<IterationCount>(tally_steps(bench))),
          thread_index{static_cast<int>(tally_thread_index(bench))}, threads{static_cast<int>(
                                                                         tally_threads(bench))},
          name_(family)
    {
    }

    /* Each of these two gives the steps of a batch, or 0 once the loop is over. */
    __attribute__((noinline)) uint64_t First()
    {
        started_ = true;
        if (internal::ActiveProfiler() && thread_index == 0)
            internal::ActiveProfiler()->AfterSetupStart();
        uint64_t steps = tally_loop_begin(bench_);
        return steps ? steps : Finish();
    }

    __attribute__((noinline)) uint64_t Next()
    {
        uint64_t steps = finished_ ? 0 : tally_loop_next(bench_);
        return steps ? steps : Finish();
    }

    uint64_t Finish()
    {
        if (!finished_ && internal::ActiveProfiler() && thread_index == 0)
            internal::ActiveProfiler()->BeforeTeardownStop();
        if (!given_ && !skipped())
            given_ = max_iterations;
        finished_ = true;
        return 0;
    }

    /* A group of iterations that does not fit in what is left of a batch makes it longer. */
    __attribute__((noinline)) bool NextForKeepRunning(IterationCount count)
    {
        if (!left_) {
            left_ = static_cast<IterationCount>(started_ ? Next() : First());
            given_ += left_;
        }
        if (!left_)
            return false;
        if (left_ < count) {
            tally_loop_extend(bench_, static_cast<uint64_t>(count - left_));
            given_ += count - left_;
            left_ = count;
        }
        left_ -= count;
        return true;
    }

    void Skip(internal::Skipped how, const std::string &message)
    {
        if (!skipped())
            skipped_ = how;
        given_ -= left_;
        left_ = 0;
        (how == internal::SkippedWithError ? tally_fail : tally_skip)(bench_, "%s",
                                                                      message.c_str());
    }

    int64_t Total(const char *name) const
    {
        UserCounters::const_iterator found = counters.find(name);
        return found == counters.end() ? 0 : static_cast<int64_t>(found->second.value);
    }

    /* Hands over what the function has set, once it has returned. */
    void Report() const
    {
        for (const UserCounters::value_type &entry : counters) {
            const Counter &counter = entry.second;
            bool is_for_each = counter.flags & Counter::kIsIterationInvariant;
            double times = is_for_each ? static_cast<double>(iterations()) * threads() : 1;
            tally_counter(bench_, entry.first.c_str(), counter.value * times,
                          internal::OurFlags(counter));
        }
        tally_label(bench_, "%s", label_.c_str());
        if (size_)
            tally_size(bench_, size_);
    }

    const char *name_;
    std::string label_;
    ComplexityN size_ = 0;
    internal::Skipped skipped_ = internal::NotSkipped;
    bool started_ = false, finished_ = false;
};

class ScopedPauseTiming
{
  public:
    explicit ScopedPauseTiming(State &state) : state_(state) { state_.PauseTiming(); }
    ~ScopedPauseTiming() { state_.ResumeTiming(); }
    ScopedPauseTiming(const ScopedPauseTiming &) = delete;
    ScopedPauseTiming &operator=(const ScopedPauseTiming &) = delete;

  private:
    State &state_;
};

} // namespace benchmark

#endif
