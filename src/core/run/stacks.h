/* The parts of a run that come from call stacks: allocation sites, CPU samples and waits. */
#ifndef TL_CORE_RUN_STACKS_H
#define TL_CORE_RUN_STACKS_H

#include "core/json/shape.h"
#include <stdint.h>

typedef struct tl_run_frame {
    const char *function; /* demangled; without a name, "module+0xoffset" of its start */
    const char *file;
    uint64_t line;
    const char *module;  /* the file name of the program or library */
    const char *address; /* of the call, in hex, as addr2line takes it; only if there is no line */
    bool inlined;        /* into the next frame */
    /* Where the function is defined. The file is given only where it is not `file`. */
    const char *start_file;
    uint64_t start_line;
} tl_run_frame;

/* Orders frames by their functions. 0 means one function, and not merely one name. */
int tl_frame_compare_functions(const tl_run_frame *a, const tl_run_frame *b);

typedef TL_LIST(tl_run_frame) tl_run_frames;

/* The module of the kernel's frames, and the one frame of its time where no stack can be had. */
#define TL_KERNEL_MODULE "[kernel]"
#define TL_NOT_SAMPLED "[not sampled]"

/* What a thread was doing, if it was not running. */
#define TL_STATE_RUNNABLE "runnable" /* waiting for a processor */
#define TL_STATE_BLOCKED "blocked"

/* A site's `slices` has these three numbers for each thread and bucket in which it took time. */
enum { TL_SLICE_THREAD, TL_SLICE_BUCKET, TL_SLICE_TIME, TL_SLICE_SIZE };

/* One call stack and what it cost. A figure that was not measured is NaN. */
typedef struct tl_run_site {
    /* These tell sites apart. */
    tl_run_frames frames; /* innermost first */
    const char *span;     /* the innermost open one */
    const char *pool;     /* the user's arena or pool, if the blocks are not malloc's */
    bool truncated;       /* its outer frames are unknown, or were left out */
    const char *state;    /* of elapsed time: one of those above, or NULL for running */
    const char *call;     /* the system call that it was blocked in, if that is known */
    bool idle;            /* its threads did next to nothing but this wait */
    const char *thread;   /* only in a run that tl_run_slice has split by thread; never saved */

    bool recursive; /* cycles of calls were folded */
    uint64_t samples;
    double allocs, bytes;
    double allocs_error, bytes_error; /* half the width of a 95% interval; NaN when exact */
    double min_size, max_size;
    double peak_bytes; /* live when the heap was at its peak */
    double leaked_allocs, leaked_bytes;
    double live_bytes;   /* the part of leaked_bytes that is in processes still running */
    double growth_bytes; /* see core/stats/rise.h; 0 for a site that does not grow */
    tl_reals live;       /* only in a heap's live_sites */
    double short_lived;  /* allocations; see TL_SHORT_LIFE */
    double time;         /* on the CPU, or in `wall`, elapsed */
    tl_reals slices;
} tl_run_site;

typedef TL_LIST(tl_run_site) tl_run_sites;

/* A block is short-lived if its own thread frees it before allocating this many more. */
enum { TL_SHORT_LIFE = 16 };

/* The allocations larger than half of `up_to` and no larger than it, counted exactly. */
typedef struct tl_run_size_class {
    double up_to, allocs;
} tl_run_size_class;

/* One of the user's arenas or pools. Its figures are exact, and no part of the heap's. */
typedef struct tl_run_pool {
    const char *name;
    double allocs, bytes;
} tl_run_pool;

typedef struct tl_run_heap {
    const char *missing;         /* why there are no figures, and the remedy */
    double allocs, bytes, frees; /* exact */
    uint64_t one_in;             /* small blocks were sampled at this rate; 1 makes all exact */
    uint64_t processes;
    double leaked_allocs, leaked_bytes, short_lived;
    double inherited_frees; /* the part of `frees` by forked children, of their parents' blocks */
    double leaked_most;     /* the greatest leaked_bytes of any one process */
    double live_bytes, growth_bytes;
    const char *growth_missing; /* why growth could not be judged */
    /* Of several processes, these and the sites' peak_bytes describe the largest. */
    double peak_bytes, peak_error;
    double interval;
    tl_reals timeline; /* the most bytes live in each interval */
    /* The mean live bytes of all the processes together, in each interval from `live_start` on: in
     * all, and at the sites that grow or hold the most. Times are in ns from the command's start.
     */
    double live_start, live_interval;
    tl_reals live_total;
    tl_run_sites live_sites; /* with growth_bytes and `live`; those that grow come first */
    TL_LIST(tl_run_size_class) sizes;
    TL_LIST(tl_run_pool) pools;
    tl_run_sites sites; /* most allocations first */
} tl_run_heap;

typedef struct tl_run_sampled_thread {
    const char *name, *process; /* as the kernel has them */
    uint64_t tid, pid;
    uint64_t ended; /* if it stands for many threads that have ended, how many; it has no ids */
} tl_run_sampled_thread;

/* What the numbers in the sites' `slices` mean. Bucket N starts N intervals into the recording. */
typedef struct tl_run_slicing {
    double interval, duration;
    TL_LIST(tl_run_sampled_thread) threads;
} tl_run_slicing;

/* A profile of CPU time, or of elapsed time. */
typedef struct tl_run_cpu {
    const char *missing;
    const char *source, *scope;
    double period; /* asked for, between samples */
    uint64_t samples, processes, threads;
    double time;
    tl_run_slicing *slicing; /* NULL if it was sampled from inside, or merged from several runs */
    tl_run_sites stacks;     /* most time first */
} tl_run_cpu;

/* Embedded in a run. */
typedef struct tl_run_stacks {
    tl_run_heap *heap;
    tl_run_cpu *cpu, *wall;
} tl_run_stacks;

extern const tl_shape tl_stacks_shape, tl_site_shape, tl_heap_shape, tl_cpu_shape;

#endif
