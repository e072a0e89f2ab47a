/* What the translator found in one run of a program. */
#ifndef TL_CORE_EXACT_RESULT_H
#define TL_CORE_EXACT_RESULT_H

#include "core/exact/simulated.h"

#include <stdbool.h>
#include <stddef.h>

/* How often one instruction ran. */
typedef struct {
    uint64_t offset; /* the address in the module's ELF file, as addr2line takes it */
    int64_t count; /* a negative weight can make it negative; it is 0 only beside simulated costs */
    uint32_t module; /* an index into the profile's modules */
} tl_exact_address;

/* What one instruction cost on the simulated processor, by tl_sim_counts' indexes. A stall is
 * charged to the load, store, branch or system call that caused it. Of the exact counts, only
 * TL_EXACT_INSTRUCTIONS is filled in. */
typedef struct {
    int64_t value[TL_SIM_COUNTS];
} tl_sim_costs;

static inline bool tl_are_zero(const int64_t *values, size_t count)
{
    int64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= values[i];
    return !bits;
}

/* Limits on the call paths of one process. As it nears either of the last two, new paths are made
 * shorter. */
enum { TL_PATH_DEPTH = 512, TL_MOST_PATHS = 1 << 20, TL_PATH_MEMORY = 1 << 30, TL_NO_PARENT = -1 };

/* A function, as reached from one call site at the end of its parent's path.
 *
 * A jump to another function is a call, so a function's cold part, or a PLT stub, may be a path of
 * its own. A function that calls itself directly stays in its path: that call is a path with no
 * cost or children. So does one that tail calls come back to. The roots are where processes,
 * threads, fibres and signal handlers began. */
typedef struct {
    int32_t parent;               /* the index of an earlier path, or TL_NO_PARENT */
    uint32_t site_module, module; /* indexes into the profile's modules */
    uint64_t site_offset;         /* of the parent's call or jump instruction; 0 for a root */
    uint64_t offset; /* of the function's entry; for a root, of any instruction in it */
    int64_t calls;
    tl_sim_costs self; /* instructions, system calls, and the simulated counts if there are any */
    bool is_jump;
} tl_exact_path;

/* Consecutive instructions, and how often one path ran them. */
typedef struct {
    uint32_t path;
    uint32_t first, end; /* indexes into the profile's addresses */
    int64_t runs;
} tl_exact_stretch;

typedef struct {
    const char *const *modules; /* paths; code that no file backs is in "[generated code]" */
    size_t module_count;
    const tl_exact_address *addresses; /* sorted by module, then offset; each appears once */
    size_t address_count;
    const tl_sim_costs *simulated; /* one for each address; NULL unless simulating */
    /* Each thread and process has paths of its own, which may repeat another's. Their costs add up
     * to the same as the addresses'. A path may have no cost but that of its descendants. */
    const tl_exact_path *paths;
    size_t path_count;
    bool are_paths_cut; /* a limit was reached, so some paths lack some of their callers */
    const tl_exact_stretch *stretches; /* in no order, and they may overlap */
    size_t stretch_count;
} tl_exact_profile;

/* Its pointers last until tl_exact_release. */
typedef struct {
    const char *missing;    /* why there are no counts or profile; NULL when there are */
    tl_exact_counts totals; /* over all threads and processes */
    bool is_simulated;
    bool is_sampled;         /* the simulated cycles and branch misses are partly estimates */
    tl_sim_counts simulated; /* the totals again, and the simulated ones, if `is_simulated` */
    const char *start;       /* where counting starts, to follow "counted from " */
    tl_cpu_level level;      /* the level used, never TL_CPU_DEFAULT once the program has started */
    unsigned hints;          /* TL_HINT_ bits */
    unsigned processes;
    tl_exact_profile profile;
    const char *profile_missing; /* why a profile that was asked for is empty; else NULL */
} tl_exact_result;

/* Accepts "x86-64-v2", "x86-64-v3" and "native". Returns 0 or -EINVAL. */
int tl_cpu_level_parse(const char *text, tl_cpu_level *level);
const char *tl_cpu_level_name(tl_cpu_level level);

/* The likeliest cause of an unsteady count, as a phrase such as "it reads random bytes". */
const char *tl_exact_hint_text(unsigned hints);

#endif
