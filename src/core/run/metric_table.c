/* The built-in metrics. To add one, add a row here, and have its source count it. Lists, spans,
 * benchmarks, comparisons, budgets and reports all learn of it from the row. */
#include "core/exact/simulated.h"
#include "core/run/event_codes.h"
#include "core/run/metric.h"

/* Each row starts with how it is read, which also says how it repeats. */
#define FROM(its_source, its_field) .source = TL_FROM_##its_source, .field = (its_field)
#define HEAP(field) FROM(HEAP, TL_##field), .repeats = TL_REPEATS_EXACTLY
#define TRANSLATOR(field) FROM(EXACT, TL_##field), .repeats = TL_REPEATS_EXACTLY
#define SIMULATOR(field)                                                                 \
    FROM(SIMULATOR, TL_SIM_##field), .repeats = TL_REPEATS_EXACTLY, .usual = BENCHMARKS, \
                                     .breakdown = TL_BY_TRANSLATED_CODE
#define SIMULATED(field) SIMULATOR(field), .simulated = true
#define RUSAGE(field) FROM(RUSAGE, TL_##field)
#define EVENT(type, config, stand_in) \
    FROM(PERF, stand_in), .event_type = PERF_TYPE_##type, .event_config = (config)
#define SOFTWARE(id, stand_in) EVENT(SOFTWARE, PERF_COUNT_SW_##id, stand_in)
#define HARDWARE(id) EVENT(HARDWARE, PERF_COUNT_HW_##id, TL_NO_FIELD)
#define CACHE(id, operation, result)                                           \
    EVENT(HW_CACHE,                                                            \
          PERF_COUNT_HW_CACHE_##id | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
              PERF_COUNT_HW_CACHE_RESULT_##result << 16,                       \
          TL_NO_FIELD)
#define RATIO(top, bottom)                                                                  \
    FROM(RATIO, TL_NO_FIELD), .unit = "ratio", .numerator = (top), .denominator = (bottom), \
                              .meaning = top " / " bottom
#define IN_RUN FROM(RUN, TL_NO_FIELD)

/* A row without a unit is a count. */
#define NS .unit = "ns"
#define BYTES .unit = "bytes"
#define MARGIN(percent) .has_margin = true, .margin = (percent) / 100.0

enum {
    BENCHMARKS = TL_USUAL_FOR_BENCHMARKS,
    SPANS = TL_USUAL_FOR_BENCHMARK_SPANS,
    COMMANDS = TL_USUAL_FOR_COMMANDS,
    DOCTOR = TL_USUAL_FOR_DOCTOR,
};

/* clang-format off */
#define CACHE_LOADS(id, name)                            \
    {name "-loads", CACHE(id, READ, ACCESS)},            \
    {name "-load-misses", CACHE(id, READ, MISS)}
#define CACHE_STORES_AND_PREFETCHES(id, name)            \
    {name "-stores", CACHE(id, WRITE, ACCESS)},          \
    {name "-store-misses", CACHE(id, WRITE, MISS)},      \
    {name "-prefetches", CACHE(id, PREFETCH, ACCESS)},   \
    {name "-prefetch-misses", CACHE(id, PREFETCH, MISS)}

static const tl_traits table[] = {
    {TL_METRIC_TIME, FROM(CLOCK, 0), NS, .meaning = "wall-clock time",
     .usual = BENCHMARKS | SPANS | COMMANDS | DOCTOR, .gates = true, .headline = true,
     .breakdown = TL_BY_CPU_SAMPLE},
    {TL_METRIC_CPU_TIME, FROM(CPU_TIME, 0), NS,
     .meaning = "time on a processor, in user space and the kernel", .usual = COMMANDS | DOCTOR,
     .breakdown = TL_BY_CPU_SAMPLE},
    {"user-time", "ru_utime", RUSAGE(USER_TIME), NS, .meaning = "CPU time in user space",
     .usual = COMMANDS},
    {"system-time", "ru_stime", RUSAGE(SYSTEM_TIME), NS, .meaning = "CPU time in the kernel",
     .usual = COMMANDS},
    {"max-rss", "ru_maxrss", RUSAGE(MAX_RSS), BYTES,
     .meaning = "the process's most resident memory", .usual = COMMANDS, .peak = true},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS, TL_FAULTS),
     .meaning = "page faults, minor and major", .usual = COMMANDS | DOCTOR},
    /* perf's own event reads 0 unless it may count the kernel. */
    {"context-switches", "cs", RUSAGE(SWITCHES), .meaning = "times switched out",
     .usual = COMMANDS | DOCTOR},

    {TL_METRIC_ALLOCS, HEAP(ALLOCS), .meaning = "blocks from the malloc family and new",
     .usual = BENCHMARKS | SPANS, .gates = true, MARGIN(0), .breakdown = TL_BY_ALLOCATION_SITE},
    {TL_METRIC_ALLOC_BYTES, HEAP(ALLOC_BYTES), BYTES, .label = "bytes",
     .meaning = "bytes requested", .usual = BENCHMARKS | SPANS, .gates = true,
     .breakdown = TL_BY_ALLOCATION_SITE},
    {"frees", HEAP(FREES), .meaning = "blocks given back"},
    {"freed-bytes", HEAP(FREED_BYTES), BYTES, .meaning = "requested bytes given back"},
    {TL_METRIC_PEAK_BYTES, HEAP(PEAK_BYTES), BYTES, .meaning = "the highest rise in live bytes",
     .usual = BENCHMARKS, .detail = true, .peak = true, .gates = true,
     .breakdown = TL_BY_ALLOCATION_SITE},

    {TL_METRIC_INSTRUCTIONS, TRANSLATOR(EXACT_INSTRUCTIONS), .label = "instrs",
     .meaning = "instructions, counted by translation", .usual = BENCHMARKS, .gates = true,
     MARGIN(1), .headline = true, .counts_instructions = true,
     .breakdown = TL_BY_TRANSLATED_CODE},
    {"exact-branches", TRANSLATOR(EXACT_BRANCHES), .label = "exact br",
     .meaning = "jumps, calls and returns", .usual = BENCHMARKS, .detail = true},
    {TL_METRIC_REP_ITERATIONS, TRANSLATOR(EXACT_REP_ITERATIONS), .label = "rep",
     .meaning = "turns of string instructions", .usual = BENCHMARKS, .usually_zero = true,
     .gates = true, .yields_to = TL_METRIC_SIM_CYCLES},
    {TL_METRIC_SYSCALLS, TRANSLATOR(EXACT_SYSCALLS), .meaning = "system calls", .usual = BENCHMARKS,
     .usually_zero = true, .gates = true},

    {TL_METRIC_SIM_CYCLES, SIMULATED(CYCLES), .label = "sim cycles",
     .meaning = "cycles on a fixed, simulated processor", .gates = true, MARGIN(2),
     .headline = true},
    {"sim-compute-cycles", SIMULATED(COMPUTE_CYCLES), .label = "sim compute",
     .meaning = "those spent executing", .detail = true},
    {"sim-memory-cycles", SIMULATED(MEMORY_CYCLES), .label = "sim memory",
     .meaning = "those spent waiting for caches and memory", .detail = true},
    {"sim-branch-cycles", SIMULATED(BRANCH_CYCLES), .label = "sim branch",
     .meaning = "those lost to mispredicted branches", .detail = true},
    {"sim-kernel-cycles", SIMULATED(KERNEL_CYCLES), .label = "sim kernel",
     .meaning = "those charged for system calls and page faults", .detail = true},
    {"sim-ipc", RATIO(TL_METRIC_INSTRUCTIONS, TL_METRIC_SIM_CYCLES), .label = "sim IPC",
     .usual = BENCHMARKS, .higher_is_better = true, .simulated = true},
    {"sim-l1d-misses", SIMULATED(L1D_MISSES), .label = "sim L1D",
     .meaning = "misses in the simulated L1 data cache"},
    {"sim-l1i-misses", SIMULATED(L1I_MISSES), .label = "sim L1I",
     .meaning = "misses in the simulated L1 instruction cache"},
    {"sim-l2-misses", SIMULATED(L2_MISSES), .label = "sim L2",
     .meaning = "misses in the simulated L2 cache"},
    {TL_METRIC_SIM_LLC_MISSES, SIMULATED(LLC_MISSES), .label = "sim LLC",
     .meaning = "misses in the simulated last-level cache"},
    {"sim-branch-misses", SIMULATED(BRANCH_MISSES), .label = "sim br miss",
     .meaning = "branches that the simulated predictor missed"},
    {"exact-atomics", SIMULATOR(ATOMICS), .label = "atomics", .meaning = "locked instructions",
     .usually_zero = true},

    {TL_METRIC_HARDWARE_INSTRUCTIONS, HARDWARE(INSTRUCTIONS), .label = "hw instrs",
     .meaning = "instructions retired", .usual = BENCHMARKS | COMMANDS | DOCTOR,
     .repeats = TL_REPEATS_CLOSELY, .gates = true, .yields_to = TL_METRIC_INSTRUCTIONS, MARGIN(1),
     .counts_instructions = true},
    {TL_METRIC_CYCLES, "cpu-cycles", HARDWARE(CPU_CYCLES), .meaning = "core cycles",
     .usual = BENCHMARKS | COMMANDS | DOCTOR},
    {"ipc", "IPC", RATIO("instructions", "cycles"), .label = "IPC",
     .usual = BENCHMARKS | COMMANDS, .higher_is_better = true},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS),
     .meaning = "branches retired", .usual = COMMANDS | DOCTOR, .repeats = TL_REPEATS_CLOSELY},
    {"branch-misses", HARDWARE(BRANCH_MISSES), .label = "br miss",
     .meaning = "branches mispredicted", .usual = BENCHMARKS | COMMANDS | DOCTOR},
    {"cache-misses", HARDWARE(CACHE_MISSES), .meaning = "last-level misses (L2 on AMD Zen)",
     .usual = COMMANDS | DOCTOR},
    {"L1-dcache-load-misses", CACHE(L1D, READ, MISS), .label = "L1D miss",
     .usual = BENCHMARKS | DOCTOR},
    {"L1-icache-load-misses", CACHE(L1I, READ, MISS), .label = "L1I miss",
     .usual = BENCHMARKS | DOCTOR},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     .label = "FE stall", .meaning = "cycles with nothing to issue", .usual = BENCHMARKS | DOCTOR},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     .label = "BE stall", .meaning = "cycles waiting to execute", .usual = BENCHMARKS | DOCTOR},

    {"voluntary-switches", "ru_nvcsw", RUSAGE(VOLUNTARY_SWITCHES), .meaning = "waits"},
    {"involuntary-switches", "ru_nivcsw", RUSAGE(INVOLUNTARY_SWITCHES), .meaning = "preemptions"},
    {"ru_minflt", RUSAGE(MINOR_FAULTS), .meaning = "minor faults, the kernel's included"},
    {"ru_majflt", RUSAGE(MAJOR_FAULTS), .meaning = "major faults, the kernel's included"},
    {"block-reads", "ru_inblock", RUSAGE(BLOCK_READS), .meaning = "512-byte blocks from disk"},
    {"block-writes", "ru_oublock", RUSAGE(BLOCK_WRITES), .meaning = "512-byte blocks to disk"},

    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN, TL_MINOR_FAULTS),
     .meaning = "faults served from memory"},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ, TL_MAJOR_FAULTS),
     .meaning = "faults that waited for a disk"},
    {"task-clock", SOFTWARE(TASK_CLOCK, TL_NO_FIELD), NS, .meaning = "CPU time, as perf counts it",
     .usual = DOCTOR},
    {"cpu-clock", SOFTWARE(CPU_CLOCK, TL_NO_FIELD), NS,
     .meaning = "the same, from each CPU's timer"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS, TL_NO_FIELD),
     .meaning = "moves between processors"},
    {"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS, TL_NO_FIELD),
     .meaning = "unaligned accesses that the kernel mended"},
    {"emulation-faults", SOFTWARE(EMULATION_FAULTS, TL_NO_FIELD),
     .meaning = "instructions that the kernel emulated"},

    {"ref-cycles", HARDWARE(REF_CPU_CYCLES), .meaning = "cycles at a constant rate"},
    {"bus-cycles", HARDWARE(BUS_CYCLES), .meaning = "bus cycles"},
    {"cache-references", HARDWARE(CACHE_REFERENCES),
     .meaning = "last-level accesses (L2 on AMD Zen)"},
    {"L1-dcache-loads", CACHE(L1D, READ, ACCESS)},
    CACHE_STORES_AND_PREFETCHES(L1D, "L1-dcache"),
    {"L1-icache-loads", CACHE(L1I, READ, ACCESS)},
    CACHE_LOADS(LL, "LLC"),
    CACHE_STORES_AND_PREFETCHES(LL, "LLC"),
    CACHE_LOADS(DTLB, "dTLB"),
    CACHE_STORES_AND_PREFETCHES(DTLB, "dTLB"),
    CACHE_LOADS(ITLB, "iTLB"),
    CACHE_LOADS(BPU, "branch"),
    CACHE_LOADS(NODE, "node"),
    CACHE_STORES_AND_PREFETCHES(NODE, "node"),

    {"cpi", "CPI", RATIO("cycles", "instructions")},
    {"branch-miss-rate", RATIO("branch-misses", "branches")},
    {"cache-miss-rate", RATIO("cache-misses", "cache-references")},
    {"L1-dcache-miss-rate", RATIO("L1-dcache-load-misses", "L1-dcache-loads")},
    {"L1-icache-miss-rate", RATIO("L1-icache-load-misses", "L1-icache-loads")},
    {"LLC-miss-rate", RATIO("LLC-load-misses", "LLC-loads")},
    {"dTLB-miss-rate", RATIO("dTLB-load-misses", "dTLB-loads")},

    /* Figures that comparisons and budgets take from spans, benchmarks and the heap's profile. */
    {"calls", IN_RUN, .repeats = TL_REPEATS_EXACTLY},
    {"bytes-per-second", "bytes_per_second", IN_RUN, BYTES, .higher_is_better = true},
    {"items-per-second", "items_per_second", IN_RUN, .higher_is_better = true},
    {"leaked-bytes", IN_RUN, BYTES},
    {"live-bytes", IN_RUN, BYTES},
    {"growth-bytes", IN_RUN, BYTES},
};
/* clang-format on */

const tl_traits *tl_built_in_at(size_t index)
{
    return index < TL_COUNT(table) ? &table[index] : NULL;
}
