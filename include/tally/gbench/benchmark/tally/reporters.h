/* Reporters, for a program to derive from or pass to RunSpecifiedBenchmarks. */
#ifndef TALLY_GBENCH_REPORTERS_H
#define TALLY_GBENCH_REPORTERS_H

#include "family.h"
#include <iostream>

namespace benchmark
{

struct CPUInfo {
    struct CacheInfo {
        std::string type;
        int level, size, num_sharing;
    };
    enum Scaling { UNKNOWN, ENABLED, DISABLED };

    int num_cpus;
    Scaling scaling;
    bool scaling_enabled; /* what version 1.5 had in its place */
    double cycles_per_second;
    std::vector<CacheInfo> caches;
    std::vector<double> load_avg;

    static const CPUInfo &Get()
    {
        static const CPUInfo info(*tally_gbench_this_machine());
        return info;
    }

  private:
    explicit CPUInfo(const tally_gbench_machine &machine)
        : num_cpus(machine.cpus), scaling(machine.scales ? ENABLED : DISABLED),
          scaling_enabled(machine.scales), cycles_per_second(machine.mhz * 1e6),
          load_avg(machine.loads, machine.loads + machine.load_count)
    {
        for (int i = 0; i < machine.cache_count; i++)
            caches.push_back({machine.caches[i].type, machine.caches[i].level,
                              static_cast<int>(machine.caches[i].size), machine.caches[i].sharing});
    }
};

struct SystemInfo {
    std::string name;

    static const SystemInfo &Get()
    {
        static const SystemInfo info{tally_gbench_this_machine()->host};
        return info;
    }
};

class MemoryManager
{
  public:
    enum : int64_t { TombstoneValue = INT64_MAX };
    struct Result {
        int64_t num_allocs = 0, max_bytes_used = 0;
        int64_t total_allocated_bytes = TombstoneValue, net_heap_growth = TombstoneValue;
    };

    virtual ~MemoryManager() = default;
    virtual void Start() = 0;
    virtual void Stop(Result &result) { Stop(&result); }
    virtual void Stop(Result *) {} /* before version 1.8 */
};

struct BenchmarkName {
    std::string function_name, args, min_time, min_warmup_time, iterations, repetitions, time_type,
        threads;

    std::string str() const
    {
        std::string name;
        for (int i = 0; i < TALLY_GBENCH_NAME_PARTS; i++)
            name += (name.empty() || (this->*Part(i)).empty() ? "" : "/") + this->*Part(i);
        return name;
    }

    static std::string BenchmarkName::*Part(int index)
    {
        using Name = BenchmarkName;
        std::string Name::*const parts[] = {
            &Name::function_name, &Name::args,        &Name::min_time,  &Name::min_warmup_time,
            &Name::iterations,    &Name::repetitions, &Name::time_type, &Name::threads};
        return parts[index];
    }
};

namespace internal
{

/* C++11 has no other way to define a static member in a header. */
template <class> struct ExecutableName {
    static const char *executable_name;
};
template <class T> const char *ExecutableName<T>::executable_name;

} // namespace internal

class BenchmarkReporter
{
  public:
    struct Context : internal::ExecutableName<void> {
        const CPUInfo &cpu_info = CPUInfo::Get();
        const SystemInfo &sys_info = SystemInfo::Get();
        std::size_t name_field_width = 0;
    };

    struct Run {
        enum : int64_t { no_repetition_index = TALLY_GBENCH_UNSET };
        enum RunType { RT_Iteration, RT_Aggregate };

        BenchmarkName run_name;
        int64_t family_index = 0, per_family_instance_index = 0;
        RunType run_type = RT_Iteration;
        std::string aggregate_name, report_label;
        StatisticUnit aggregate_unit = kTime;
        internal::Skipped skipped = internal::NotSkipped;
        std::string skip_message;
        bool error_occurred = false; /* with its message, what versions before 1.8 had instead */
        std::string error_message;
        IterationCount iterations = 1;
        int64_t threads = 1, repetition_index = 0, repetitions = 1;
        TimeUnit time_unit = kNanosecond;
        double real_accumulated_time = 0, cpu_accumulated_time = 0;
        BigO complexity = oNone;
        ComplexityN complexity_n = 0;
        bool report_big_o = false, report_rms = false;
        UserCounters counters;
        bool has_memory_result = false;
        MemoryManager::Result memory_result;
        double allocs_per_iter = 0;

        std::string benchmark_name() const
        {
            return run_name.str() + (run_type == RT_Aggregate ? "_" + aggregate_name : "");
        }
        double GetAdjustedRealTime() const { return Adjusted(real_accumulated_time); }
        double GetAdjustedCPUTime() const { return Adjusted(cpu_accumulated_time); }

      private:
        double Adjusted(double seconds) const
        {
            return seconds * GetTimeUnitMultiplier(time_unit) /
                   static_cast<double>(iterations ? iterations : 1);
        }
    };

    virtual ~BenchmarkReporter() = default;
    virtual bool ReportContext(const Context &context) = 0;
    virtual void ReportRunsConfig(double, bool, IterationCount) {}
    virtual void ReportRuns(const std::vector<Run> &runs) = 0;
    virtual void Finalize() {}

    void SetOutputStream(std::ostream *stream) { output_ = stream; }
    void SetErrorStream(std::ostream *stream) { errors_ = stream; }
    std::ostream &GetOutputStream() const { return *output_; }
    std::ostream &GetErrorStream() const { return *errors_; }

    static void PrintBasicContext(std::ostream *stream, const Context &)
    {
        const tally_gbench_style plain = {};
        *stream << tally_gbench_print(&plain, TALLY_GBENCH_PRINT_CONTEXT, nullptr, 0);
    }

  private:
    std::ostream *output_ = &std::cout, *errors_ = &std::cerr;
};

namespace internal
{

using Run = BenchmarkReporter::Run;

inline Run RunFrom(const tally_gbench_row &row)
{
    Run run;
    for (int i = 0; i < TALLY_GBENCH_NAME_PARTS; i++)
        run.run_name.*BenchmarkName::Part(i) = row.name_parts[i];
    run.family_index = row.family_index;
    run.per_family_instance_index = row.instance_index;
    run.run_type = row.kind == TALLY_GBENCH_REPETITION ? Run::RT_Iteration : Run::RT_Aggregate;
    run.report_big_o = row.kind == TALLY_GBENCH_BIG_O;
    run.report_rms = row.kind == TALLY_GBENCH_RMS;
    run.aggregate_name = row.aggregate;
    run.aggregate_unit = row.is_percentage ? kPercentage : kTime;
    run.report_label = row.label;
    run.skipped = static_cast<Skipped>(row.outcome);
    run.error_occurred = row.outcome == TALLY_GBENCH_FAILED;
    run.skip_message = run.error_message = row.message;
    run.iterations = row.iterations;
    run.threads = row.threads;
    run.repetition_index = row.repetition_index;
    run.repetitions = row.repetitions;
    run.time_unit = static_cast<TimeUnit>(row.unit);
    run.real_accumulated_time = row.real_seconds;
    run.cpu_accumulated_time = row.cpu_seconds;
    run.complexity = static_cast<BigO>(row.complexity);
    run.complexity_n = row.size;
    for (std::size_t i = 0; i < row.counter_count; i++)
        run.counters[row.counters[i].name] =
            CounterWith(row.counters[i].value, row.counters[i].flags);
    run.has_memory_result = row.has_memory;
    run.memory_result.num_allocs = row.memory.allocs;
    run.memory_result.max_bytes_used = row.memory.max_bytes;
    run.memory_result.total_allocated_bytes = row.memory.total_bytes;
    run.memory_result.net_heap_growth = row.memory.net_growth;
    run.allocs_per_iter = row.allocs_per_iteration;
    return run;
}

/* The row points into `run` and `counters`. */
inline tally_gbench_row RowFrom(const Run &run, std::vector<tally_gbench_counter> &counters)
{
    tally_gbench_row row = {};
    for (int i = 0; i < TALLY_GBENCH_NAME_PARTS; i++)
        row.name_parts[i] = (run.run_name.*BenchmarkName::Part(i)).c_str();
    row.family_index = run.family_index;
    row.instance_index = run.per_family_instance_index;
    if (run.report_big_o || run.report_rms)
        row.kind = run.report_rms ? TALLY_GBENCH_RMS : TALLY_GBENCH_BIG_O;
    else if (run.run_type == Run::RT_Aggregate)
        row.kind = TALLY_GBENCH_AGGREGATE;
    row.aggregate = run.aggregate_name.c_str();
    row.is_percentage = run.aggregate_unit == kPercentage;
    row.label = run.report_label.c_str();
    row.outcome = static_cast<int>(run.error_occurred ? SkippedWithError : run.skipped);
    row.message = (run.error_occurred ? run.error_message : run.skip_message).c_str();
    row.iterations = run.iterations;
    row.threads = run.threads;
    row.repetition_index = run.repetition_index;
    row.repetitions = run.repetitions;
    row.unit = run.time_unit;
    row.real_seconds = run.real_accumulated_time;
    row.cpu_seconds = run.cpu_accumulated_time;
    row.complexity = run.complexity;
    for (const UserCounters::value_type &entry : run.counters)
        counters.push_back({entry.first.c_str(), entry.second.value, OurFlags(entry.second)});
    row.counters = counters.data();
    row.counter_count = counters.size();
    row.has_memory = run.has_memory_result;
    row.memory = {run.memory_result.num_allocs, run.memory_result.max_bytes_used,
                  run.memory_result.total_allocated_bytes, run.memory_result.net_heap_growth};
    row.allocs_per_iteration = run.allocs_per_iter;
    return row;
}

inline void Print(const BenchmarkReporter &reporter, const tally_gbench_style &style, int piece,
                  const Run *runs = nullptr, std::size_t count = 0)
{
    std::vector<std::vector<tally_gbench_counter>> counters(count);
    std::vector<tally_gbench_row> rows;
    for (std::size_t i = 0; i < count; i++)
        rows.push_back(RowFrom(runs[i], counters[i]));
    reporter.GetOutputStream() << tally_gbench_print(&style, piece, rows.data(), count);
}

} // namespace internal

class ConsoleReporter : public BenchmarkReporter
{
  public:
    enum OutputOptions {
        OO_None = 0,
        OO_Color = 1,
        OO_Tabular = 2,
        OO_ColorTabular = OO_Color | OO_Tabular,
        OO_Defaults = OO_ColorTabular
    };

    explicit ConsoleReporter(OutputOptions options = OO_Defaults) : output_options_(options) {}

    bool ReportContext(const Context &context) override
    {
        name_field_width_ = context.name_field_width;
        printed_header_ = false;
        PrintBasicContext(&GetErrorStream(), context);
        return true;
    }

    void ReportRuns(const std::vector<Run> &runs) override
    {
        for (const Run &run : runs) {
            if (!printed_header_ || ((output_options_ & OO_Tabular) && HasNewCounters(run))) {
                printed_header_ = true;
                prev_counters_ = run.counters;
                PrintHeader(run);
            }
            PrintRunData(run);
        }
    }

  protected:
    virtual void PrintRunData(const Run &run) { PrintPiece(TALLY_GBENCH_PRINT_LINE, run); }
    virtual void PrintHeader(const Run &run) { PrintPiece(TALLY_GBENCH_PRINT_HEADINGS, run); }

    OutputOptions output_options_;
    std::size_t name_field_width_ = 0;
    UserCounters prev_counters_;
    bool printed_header_ = false;

  private:
    bool HasNewCounters(const Run &run) const
    {
        for (const UserCounters::value_type &entry : run.counters)
            if (!prev_counters_.count(entry.first))
                return true;
        return run.counters.size() != prev_counters_.size();
    }

    void PrintPiece(int piece, const Run &run) const
    {
        internal::Print(*this,
                        {TALLY_GBENCH_CONSOLE, output_options_ & OO_Color,
                         output_options_ & OO_Tabular, name_field_width_, 0},
                        piece, &run, 1);
    }
};

class JSONReporter : public BenchmarkReporter
{
  public:
    bool ReportContext(const Context &) override
    {
        style_.earlier_rows = 0;
        internal::Print(*this, style_, TALLY_GBENCH_PRINT_CONTEXT);
        return true;
    }
    void ReportRuns(const std::vector<Run> &runs) override
    {
        internal::Print(*this, style_, TALLY_GBENCH_PRINT_ROWS, runs.data(), runs.size());
        style_.earlier_rows += runs.size();
    }
    void Finalize() override { internal::Print(*this, style_, TALLY_GBENCH_PRINT_END); }

  private:
    tally_gbench_style style_ = {TALLY_GBENCH_JSON, 0, 0, 0, 0};
};

/* It writes at the end, when the counters of all the rows have decided its columns. */
class CSVReporter : public BenchmarkReporter
{
  public:
    bool ReportContext(const Context &context) override
    {
        PrintBasicContext(&GetErrorStream(), context);
        return true;
    }
    void ReportRuns(const std::vector<Run> &runs) override
    {
        runs_.insert(runs_.end(), runs.begin(), runs.end());
    }
    void Finalize() override
    {
        internal::Print(*this, {TALLY_GBENCH_CSV, 0, 0, 0, 0}, TALLY_GBENCH_PRINT_ROWS,
                        runs_.data(), runs_.size());
        runs_.clear();
    }

  private:
    std::vector<Run> runs_;
};

} // namespace benchmark

#endif
