/* Runs a program under the counting translator:
 *
 *     tl_exact_launch launch;
 *     if (tl_exact_prepare(&launch, argv[0], &options) < 0)
 *         ...                                   launch.why says why; run it natively instead
 *     if (fork() == 0)
 *         tl_exact_exec(&launch, argv, environ), _exit(127);
 *     wait(...);
 *     tl_exact_collect(&launch, &result);
 *     tl_exact_release(&launch);
 *
 * The program keeps its pid, arguments, environment, descriptors and exit status. Nothing here
 * uses malloc or holds state outside the launch. */
#ifndef TL_MEASURE_EXACT_LAUNCH_H
#define TL_MEASURE_EXACT_LAUNCH_H

#include "core/base/memory.h"
#include "core/exact/result.h"

typedef struct {
    tl_cpu_level level;
    tl_exact_profiling profiling;
    const tl_sim_processor *simulate; /* such as &tl_sim_standard; NULL only counts, faster */
    const char *copies;               /* a folder for copies of profiled files that may change */
    /* Unless it is 0, nothing is counted, and code is placed at random, to be timed. Programs with
     * the same seed have their common code placed alike. It excludes the options above but `level`.
     */
    uint64_t placement_seed;
} tl_exact_options;

/* One run of one program. Only `why` is for callers. */
typedef struct {
    char why[TL_EXACT_WHY_SIZE];
    char handover[TL_EXACT_PATH_SIZE + 64];
    int fd;
    struct tl_ledger *ledger;
    size_t ledger_size;
    tl_arena profile_arena;
} tl_exact_launch;

/* Whether this build and machine can count at `level`. Returns 0, or -ENOTSUP with `why` set.
 * The translator is $TALLY_TRANSLATOR, or is sought relative to the calling module, and then
 * where this build installs it. */
int tl_exact_available(tl_cpu_level level, char why[TL_EXACT_WHY_SIZE]);

/* Gets ready to run `program`, which is sought in PATH unless it has a slash; "/proc/self/exe"
 * and scripts will do. On failure nothing needs releasing, and `launch->why` is set: -ENOTSUP
 * means that the program cannot be counted, and other errors that it cannot be run. */
int tl_exact_prepare(tl_exact_launch *launch, const char *program, const tl_exact_options *options);

/* Replaces the calling child with the program. Async-signal-safe. Returns only on failure. */
int tl_exact_exec(const tl_exact_launch *launch, char *const argv[], char *const envp[]);

/* Call once the child has been waited for. A process hands in its counts as it ends, so one that
 * got SIGKILL, or still runs, leaves them missing. Returns 0, or -ENODATA with `missing` set. */
int tl_exact_collect(tl_exact_launch *launch, tl_exact_result *result);

void tl_exact_release(tl_exact_launch *launch);

#endif
