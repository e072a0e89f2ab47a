/* What a main of the program's own calls. */
#ifndef TALLY_GBENCH_RUNNING_H
#define TALLY_GBENCH_RUNNING_H

#include "reporters.h"
#include <cstdlib>
#include <sstream>

namespace benchmark
{

inline void PrintDefaultHelp() { tally_gbench_print_help(); }

inline void Initialize(int *argc, char **argv, void (*help)() = PrintDefaultHelp)
{
    tally_gbench_initialize(argc, argv, help);
}

inline bool ReportUnrecognizedArguments(int argc, char **argv)
{
    return tally_gbench_report_unrecognized(argc, argv);
}

/* Each run frees what it took. */
inline void Shutdown() {}

inline void MaybeReenterWithoutASLR(int, char **)
{
    tally_gbench_remark("MaybeReenterWithoutASLR has no effect: a time is the median over many "
                        "processes, so that no one layout decides it");
}

inline std::string GetBenchmarkVersion() { return std::string("tally ") + tally_version(); }
inline std::string GetBenchmarkFilter() { return tally_gbench_flag("benchmark_filter"); }
inline void SetBenchmarkFilter(const std::string &filter)
{
    tally_gbench_set_flag("benchmark_filter", filter.c_str());
}
inline int32_t GetBenchmarkVerbosity()
{
    return static_cast<int32_t>(std::strtol(tally_gbench_flag("v"), nullptr, 10));
}

inline void AddCustomContext(const std::string &key, const std::string &value)
{
    tally_gbench_add_context(key.c_str(), value.c_str());
}

inline void RegisterMemoryManager(MemoryManager *manager)
{
    tally_gbench_observe(TALLY_GBENCH_MEMORY_MANAGER,
                         {manager, [](void *self) { static_cast<MemoryManager *>(self)->Start(); },
                          [](void *self, tally_gbench_memory *memory) {
                              MemoryManager::Result result;
                              static_cast<MemoryManager *>(self)->Stop(result);
                              *memory = {result.num_allocs, result.max_bytes_used,
                                         result.total_allocated_bytes, result.net_heap_growth};
                          }});
}

inline void RegisterProfilerManager(ProfilerManager *manager)
{
    tally_gbench_observe(
        TALLY_GBENCH_PROFILER,
        {manager,
         [](void *self) { internal::ActiveProfiler() = static_cast<ProfilerManager *>(self); },
         [](void *, tally_gbench_memory *) { internal::ActiveProfiler() = nullptr; }});
}

/* The reporter that the flags choose. It is never freed. */
inline BenchmarkReporter *CreateDefaultDisplayReporter()
{
    const tally_gbench_style style = tally_gbench_display_style();
    static BenchmarkReporter *const reporters[] = {
        new ConsoleReporter(static_cast<ConsoleReporter::OutputOptions>(
            (style.colour ? ConsoleReporter::OO_Color : 0) |
            (style.tabular ? ConsoleReporter::OO_Tabular : 0))),
        new JSONReporter(), new CSVReporter()};
    return reporters[style.format];
}

namespace internal
{

/* A reporter as the library calls it. A file's writes to memory, and the library saves that. */
class ReporterInC
{
  public:
    ReporterInC(BenchmarkReporter *reporter, bool to_file) : reporter_(reporter), to_file_(to_file)
    {
    }
    const tally_gbench_reporter *Get() const { return reporter_ ? &calls_ : nullptr; }

  private:
    static int Begin(void *ctx, std::size_t name_width)
    {
        ReporterInC &self = *static_cast<ReporterInC *>(ctx);
        if (self.to_file_) {
            self.reporter_->SetOutputStream(&self.stream_);
            self.reporter_->SetErrorStream(&self.stream_);
        }
        BenchmarkReporter::Context context;
        context.name_field_width = name_width;
        context.executable_name = tally_gbench_this_machine()->executable;
        return self.reporter_->ReportContext(context);
    }

    static void Rows(void *ctx, const tally_gbench_row *rows, std::size_t count)
    {
        BenchmarkReporter &reporter = *static_cast<ReporterInC *>(ctx)->reporter_;
        std::vector<Run> runs;
        for (std::size_t i = 0; i < count; i++)
            runs.push_back(RunFrom(rows[i]));
        const Run &first = runs[0];
        if (first.run_type == Run::RT_Iteration)
            reporter.ReportRunsConfig(rows[0].min_time, rows[0].has_set_iterations,
                                      first.iterations / first.threads);
        reporter.ReportRuns(runs);
    }

    static const char *End(void *ctx)
    {
        ReporterInC &self = *static_cast<ReporterInC *>(ctx);
        self.reporter_->Finalize();
        self.reporter_->GetOutputStream().flush();
        if (self.to_file_) {
            self.reporter_->SetOutputStream(&std::cout);
            self.reporter_->SetErrorStream(&std::cerr);
        }
        self.text_ = self.stream_.str();
        return self.text_.c_str();
    }

    BenchmarkReporter *reporter_;
    bool to_file_;
    std::ostringstream stream_;
    std::string text_;
    tally_gbench_reporter calls_ = {this, Begin, Rows, End};
};

} // namespace internal

inline std::size_t RunSpecifiedBenchmarks(const std::string &filter = GetBenchmarkFilter())
{
    return tally_gbench_run(filter.c_str(), nullptr, nullptr);
}

inline std::size_t RunSpecifiedBenchmarks(BenchmarkReporter *display,
                                          BenchmarkReporter *file = nullptr,
                                          const std::string &filter = GetBenchmarkFilter())
{
    internal::ReporterInC on_display(display, false), in_file(file, true);
    return tally_gbench_run(filter.c_str(), on_display.Get(), in_file.Get());
}

inline std::size_t RunSpecifiedBenchmarks(BenchmarkReporter *display, const std::string &filter)
{
    return RunSpecifiedBenchmarks(display, nullptr, filter);
}

} // namespace benchmark

#endif
