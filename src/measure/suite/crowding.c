#include "measure/suite/crowding.h"

#include "core/base/monotonic.h"
#include "runtime/meter/rusage.h"

/* The share of the processors that its threads could use which must have been free. */
#define ENOUGH 0.75

/* The kernel gives idle time in hundredths of a second, so a shorter look says little. */
#define LEAST_WATCHED_NS 5e7

/* Other threads take part if the calling one has less than this share of the CPU time. */
#define ALONE 0.95

bool tl_trial_uses_threads(const tl_trial *trial)
{
    return trial->listed->threads > 1 ||
           (trial->pace.threaded && !(trial->timed_own_cpu_ns > ALONE * trial->timed_cpu_ns));
}

static double used_ns(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return (double)tl_usage_cpu_ns(&usage);
}

static tl_cpus cpus_of(const tl_trial *trial)
{
    tl_cpus cpus = trial->suite->cpus;
    if (!trial->suite->target.cpus)
        tl_cpus_allowed(&cpus);
    return cpus;
}

/* Processor time was free for the benchmark if it was idle, or if we or our workers used it. */
static void add_reading(tl_trial *trial, double sign)
{
    tl_cpus cpus = cpus_of(trial);
    trial->free_cpu_ns +=
        sign * (tl_cpus_idle_ns(&cpus) + used_ns(RUSAGE_SELF) + used_ns(RUSAGE_CHILDREN));
    trial->watched_ns += sign * (double)tl_monotonic_ns();
}

void tl_crowding_begin(tl_trial *trial)
{
    trial->is_watched = trial->pace.threaded;
    if (trial->is_watched)
        add_reading(trial, -1);
}

void tl_crowding_end(tl_trial *trial)
{
    if (trial->is_watched)
        add_reading(trial, 1);
}

const char *tl_crowding_warning(const tl_trial *trial)
{
    tl_cpus cpus = cpus_of(trial);
    uint64_t allowed = 0, threads = trial->listed->threads;
    for (size_t cpu = 0; cpu < TL_MOST_CPUS; cpu++)
        allowed += tl_cpus_have(&cpus, cpu);
    double wanted = (double)TL_MAX(TL_MIN(threads, allowed), 2);
    double had = trial->free_cpu_ns / trial->watched_ns;
    if (!tl_trial_uses_threads(trial) || !trial->is_watched)
        return NULL;
    if (allowed == 1)
        return "its threads never ran together, since they had one processor; give it more";
    if (trial->watched_ns < LEAST_WATCHED_NS || !(had < ENOUGH * wanted))
        return NULL;
    return tl_arena_format(&trial->suite->run->arena,
                           "the machine was too busy for its threads to run together: %.1f of %llu "
                           "processors were free; stop other programs, or --pin it to idle ones",
                           TL_MAX(had, 0), (unsigned long long)allowed);
}
