/* The ledger: shared memory into which every translated process adds its counts.
 *
 * It is a memfd that the launcher holds open. A process maps it and closes the descriptor, so the
 * program never sees one. Forks inherit the mapping; exec reopens it through /proc. */
#ifndef TL_CORE_EXACT_LEDGER_H
#define TL_CORE_EXACT_LEDGER_H

#include "core/exact/result.h"

#include <stdatomic.h>
#include <sys/stat.h>

/* The one variable that starts the translator, which hides it from the program. Its value is
 * "FD,MASK,PROGRAM": two hexadecimal numbers and a path. With no MASK, the signal mask stays. */
#define TL_HANDOVER "TALLY_HANDOVER="

enum {
    TL_LEDGER_VERSION = 1,
    TL_LEDGER_MODULES = 8192,
    TL_LEDGER_RECORDS = 1 << 24,
    TL_MODULE_GENERATED = 0 /* code that no file backs */
};

typedef enum { TL_START_NEVER, TL_START_CONSTRUCTORS, TL_START_ENTRY } tl_start;

typedef struct {
    atomic_uint count;
    char why[TL_EXACT_WHY_SIZE];
} tl_ledger_fault;

/* Tells apart the files that have had one path. All 0 if the translator is too old to say. */
typedef struct {
    uint64_t inode, size, modified;
} tl_ledger_stamp;

static inline tl_ledger_stamp tl_ledger_stamp_of(const struct stat *file)
{
    uint64_t ns = (uint64_t)file->st_mtim.tv_sec * 1000000000 + (uint64_t)file->st_mtim.tv_nsec;
    return (tl_ledger_stamp){file->st_ino, (uint64_t)file->st_size, ns};
}

/* The entry for generated code has no file, so its path is that of a folder for copies, or "".
 * Module N is copied to FOLDER/module-N/NAME, in case its file is replaced or deleted. */
typedef struct {
    atomic_bool ready;
    char path[991];
    tl_ledger_stamp stamp;
    _Atomic uint64_t copied; /* the size of its copy, once that is whole */
} tl_ledger_module;

_Static_assert(sizeof(tl_ledger_module) == 1024, "earlier releases make ledgers too");

typedef struct {
    uint64_t place; /* the module in the top 16 bits, then an offset in its file */
    int64_t count;
} tl_ledger_record;

enum { TL_PLACE_BITS = 48 };

typedef struct {
    tl_ledger_module modules[TL_LEDGER_MODULES];
    tl_ledger_record records[TL_LEDGER_RECORDS];
} tl_ledger_profile;

typedef struct tl_ledger {
    uint32_t version;
    tl_cpu_level level;
    tl_exact_profiling profiling;
    tl_start start;
    uint64_t inode;
    char path[64];
    char translator[TL_EXACT_PATH_SIZE];

    atomic_int running; /* processes that have yet to hand in their counts */
    atomic_uint processes, hints;
    tl_ledger_fault refusal; /* a process gave up counting */
    tl_ledger_fault foreign; /* an exec left the translator; taken back if the exec fails */
    _Atomic uint64_t totals[TL_EXACT_COUNTS];

    atomic_uint module_count; /* both may pass their limits, which spoils the profile */
    _Atomic uint64_t record_count;
    tl_ledger_profile profile[]; /* one, when profiling */
} tl_ledger;

static inline size_t tl_ledger_size(tl_exact_profiling profiling)
{
    return sizeof(tl_ledger) + (profiling == TL_PROFILE_NONE ? 0 : sizeof(tl_ledger_profile));
}

enum { TL_LEDGER_COSTS = 1 << 22, TL_LEDGER_PATHS = 1 << 22, TL_LEDGER_STRETCHES = 1 << 24 };

typedef struct {
    uint64_t place;
    tl_sim_costs costs;
} tl_ledger_cost;

typedef struct {
    uint32_t distance; /* back to its parent, or 0 for a root */
    bool is_jump;
    uint64_t site, place;
    int64_t calls;
    tl_sim_costs self;
} tl_ledger_path;

/* Consecutive instructions, and how often one path ran them. */
typedef struct {
    uint64_t place; /* of the first */
    int64_t runs;
    uint32_t path, last_at; /* the last starts this many bytes after the first */
} tl_ledger_stretch;

typedef struct {
    tl_ledger_cost costs[TL_LEDGER_COSTS];
    tl_ledger_path paths[TL_LEDGER_PATHS];
    tl_ledger_stretch stretches[TL_LEDGER_STRETCHES];
} tl_appendix_profile;

/* What follows the ledger in its file. A benchmark that was linked statically with an earlier
 * release makes a ledger without it, so the part above must stay as it is. */
typedef struct {
    bool simulates;
    tl_sim_processor processor;
    uint64_t placement_seed; /* unless it is 0, code is placed at random, and nothing is counted */
    uint32_t model_version;  /* set by the translator, if it is one that simulates */
    atomic_bool is_sampled;  /* some thread was timed only in intervals */
    _Atomic uint64_t totals[TL_SIM_COUNTS];

    bool are_paths_cut;
    _Atomic uint64_t cost_count, path_count; /* both may pass their limits, which spoils them */
    _Atomic uint64_t stretch_count;          /* past its limit, the rest are dropped */
    tl_appendix_profile profile[];           /* one, when profiling */
} tl_ledger_appendix;

static inline size_t tl_appendix_size(tl_exact_profiling profiling)
{
    return sizeof(tl_ledger_appendix) +
           (profiling == TL_PROFILE_NONE ? 0 : sizeof(tl_appendix_profile));
}

/* NULL if the file, of `size` bytes, has none. */
static inline tl_ledger_appendix *tl_appendix_of(tl_ledger *ledger, size_t size)
{
    size_t start = tl_ledger_size(ledger->profiling);
    return size > start ? (tl_ledger_appendix *)((char *)ledger + start) : NULL;
}

#endif
