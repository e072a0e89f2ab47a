#include "runtime/meter/catalog.h"

#include "runtime/meter/event_codes.h"
#include <string.h>

#define OURS(from, id, its_name, its_alias, its_unit, its_meaning)                          \
    {                                                                                       \
        its_name, its_alias, its_unit, its_meaning, .source = TL_FROM_##from, .field = (id) \
    }
#define EVENT(its_type, its_config, stand_in, its_name, its_alias, its_unit, its_meaning)        \
    {                                                                                            \
        its_name, its_alias, its_unit, its_meaning, .source = TL_FROM_PERF, .field = (stand_in), \
                                                    .type = (its_type), .config = (its_config)   \
    }
#define HARDWARE(id, name, alias, meaning) \
    EVENT(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, TL_NO_FIELD, name, alias, "count", meaning)
#define SOFTWARE(id, stand_in, name, alias, unit, meaning) \
    EVENT(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, stand_in, name, alias, unit, meaning)
#define CACHE_EVENT(id, op, result, name)                               \
    EVENT(PERF_TYPE_HW_CACHE,                                           \
          PERF_COUNT_HW_CACHE_##id | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
              PERF_COUNT_HW_CACHE_RESULT_##result << 16,                \
          TL_NO_FIELD, name, NULL, "count", "")
#define CACHE_LOADS(id, name) \
    CACHE_EVENT(id, READ, ACCESS, name "-loads"), CACHE_EVENT(id, READ, MISS, name "-load-misses")
#define CACHE(id, name)                                                    \
    CACHE_LOADS(id, name), CACHE_EVENT(id, WRITE, ACCESS, name "-stores"), \
        CACHE_EVENT(id, WRITE, MISS, name "-store-misses"),                \
        CACHE_EVENT(id, PREFETCH, ACCESS, name "-prefetches"),             \
        CACHE_EVENT(id, PREFETCH, MISS, name "-prefetch-misses")
#define RATIO(its_name, its_alias, top, bottom)                                  \
    {                                                                            \
        its_name, its_alias, "ratio", top " / " bottom,                          \
            .source = TL_FROM_RATIO, .numerator = (top), .denominator = (bottom) \
    }

static const tl_entry built_in[] = {
    OURS(CLOCK, 0, "time", NULL, "ns", "wall-clock time"),
    OURS(CPU_TIME, 0, "cpu-time", NULL, "ns", "time on a processor, in user space and the kernel"),

    OURS(HEAP, TL_ALLOCS, "allocs", NULL, "count", "blocks from the malloc family and new"),
    OURS(HEAP, TL_ALLOC_BYTES, "alloc-bytes", NULL, "bytes", "bytes requested"),
    OURS(HEAP, TL_FREES, "frees", NULL, "count", "blocks given back"),
    OURS(HEAP, TL_FREED_BYTES, "freed-bytes", NULL, "bytes", "requested bytes given back"),
    OURS(HEAP, TL_PEAK_BYTES, "peak-bytes", NULL, "bytes", "the highest rise in live bytes"),

    OURS(EXACT, TL_EXACT_INSTRUCTIONS, "exact-instructions", NULL, "count",
         "instructions, counted by translation"),
    OURS(EXACT, TL_EXACT_BRANCHES, "exact-branches", NULL, "count", "jumps, calls and returns"),
    OURS(EXACT, TL_EXACT_REP_ITERATIONS, "rep-iterations", NULL, "count",
         "turns of string instructions"),
    OURS(EXACT, TL_EXACT_SYSCALLS, "syscalls", NULL, "count", "system calls"),

    OURS(RUSAGE, TL_USER_TIME, "user-time", "ru_utime", "ns", "CPU time in user space"),
    OURS(RUSAGE, TL_SYSTEM_TIME, "system-time", "ru_stime", "ns", "CPU time in the kernel"),
    OURS(RUSAGE, TL_MAX_RSS, "max-rss", "ru_maxrss", "bytes", "the process's most resident memory"),
    /* perf's own event reads 0 unless it may count the kernel. */
    OURS(RUSAGE, TL_SWITCHES, "context-switches", "cs", "count", "times switched out"),
    OURS(RUSAGE, TL_VOLUNTARY_SWITCHES, "voluntary-switches", "ru_nvcsw", "count", "waits"),
    OURS(RUSAGE, TL_INVOLUNTARY_SWITCHES, "involuntary-switches", "ru_nivcsw", "count",
         "preemptions"),
    OURS(RUSAGE, TL_MINOR_FAULTS, "ru_minflt", NULL, "count",
         "minor faults, the kernel's included"),
    OURS(RUSAGE, TL_MAJOR_FAULTS, "ru_majflt", NULL, "count",
         "major faults, the kernel's included"),
    OURS(RUSAGE, TL_BLOCK_READS, "block-reads", "ru_inblock", "count", "512-byte blocks from disk"),
    OURS(RUSAGE, TL_BLOCK_WRITES, "block-writes", "ru_oublock", "count", "512-byte blocks to disk"),

    SOFTWARE(PAGE_FAULTS, TL_FAULTS, "page-faults", "faults", "count",
             "page faults, minor and major"),
    SOFTWARE(PAGE_FAULTS_MIN, TL_MINOR_FAULTS, "minor-faults", NULL, "count",
             "faults served from memory"),
    SOFTWARE(PAGE_FAULTS_MAJ, TL_MAJOR_FAULTS, "major-faults", NULL, "count",
             "faults that waited for a disk"),
    SOFTWARE(TASK_CLOCK, TL_NO_FIELD, "task-clock", NULL, "ns", "CPU time, as perf counts it"),
    SOFTWARE(CPU_CLOCK, TL_NO_FIELD, "cpu-clock", NULL, "ns", "the same, from each CPU's timer"),
    SOFTWARE(CPU_MIGRATIONS, TL_NO_FIELD, "cpu-migrations", "migrations", "count",
             "moves between processors"),
    SOFTWARE(ALIGNMENT_FAULTS, TL_NO_FIELD, "alignment-faults", NULL, "count",
             "unaligned accesses that the kernel mended"),
    SOFTWARE(EMULATION_FAULTS, TL_NO_FIELD, "emulation-faults", NULL, "count",
             "instructions that the kernel emulated"),

    HARDWARE(INSTRUCTIONS, "instructions", NULL, "instructions retired"),
    HARDWARE(CPU_CYCLES, "cycles", "cpu-cycles", "core cycles"),
    HARDWARE(REF_CPU_CYCLES, "ref-cycles", NULL, "cycles at a constant rate"),
    HARDWARE(BUS_CYCLES, "bus-cycles", NULL, "bus cycles"),
    HARDWARE(BRANCH_INSTRUCTIONS, "branches", "branch-instructions", "branches retired"),
    HARDWARE(BRANCH_MISSES, "branch-misses", NULL, "branches mispredicted"),
    HARDWARE(CACHE_REFERENCES, "cache-references", NULL, "last-level accesses (L2 on AMD Zen)"),
    HARDWARE(CACHE_MISSES, "cache-misses", NULL, "last-level misses (L2 on AMD Zen)"),
    HARDWARE(STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "idle-cycles-frontend",
             "cycles with nothing to issue"),
    HARDWARE(STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend",
             "cycles waiting to execute"),
    CACHE(L1D, "L1-dcache"),
    CACHE_LOADS(L1I, "L1-icache"),
    CACHE(LL, "LLC"),
    CACHE(DTLB, "dTLB"),
    CACHE_LOADS(ITLB, "iTLB"),
    CACHE_LOADS(BPU, "branch"),
    CACHE(NODE, "node"),

    RATIO("ipc", "IPC", "instructions", "cycles"),
    RATIO("cpi", "CPI", "cycles", "instructions"),
    RATIO("branch-miss-rate", NULL, "branch-misses", "branches"),
    RATIO("cache-miss-rate", NULL, "cache-misses", "cache-references"),
    RATIO("L1-dcache-miss-rate", NULL, "L1-dcache-load-misses", "L1-dcache-loads"),
    RATIO("L1-icache-miss-rate", NULL, "L1-icache-load-misses", "L1-icache-loads"),
    RATIO("LLC-miss-rate", NULL, "LLC-load-misses", "LLC-loads"),
    RATIO("dTLB-miss-rate", NULL, "dTLB-load-misses", "dTLB-loads"),
};

const tl_entry *tl_catalog_at(size_t index)
{
    return index < TL_COUNT(built_in) ? &built_in[index]
                                      : tl_defined_at(index - TL_COUNT(built_in));
}

const tl_entry *tl_catalog_find(const char *name)
{
    const tl_entry *entry;
    for (size_t i = 0; (entry = tl_catalog_at(i)); i++)
        if (strcmp(entry->name, name) == 0 || (entry->alias && strcmp(entry->alias, name) == 0))
            return entry;
    return NULL;
}
