/* The figures of getrusage, which need no privilege. */
#include "runtime/meter/rusage.h"

#include "runtime/meter/catalog.h"
#include "runtime/meter/source.h"

static int open_rusage(tally_meter *meter, tally_error *err)
{
    TL_EACH_METRIC(metric, meter, TL_FROM_RUSAGE) {
        const char *who = tl_meter_subject(meter);
        metric->kind = metric->field == TL_MAX_RSS ? TL_KIND_LEVEL : TL_KIND_TOTAL;
        if (metric->field == TL_MAX_RSS)
            who = meter->options.child ? "the largest process" : "the process, since it started";
        bool is_fault = metric->field >= TL_FAULTS && metric->field <= TL_MAJOR_FAULTS;
        tl_metric_serve(metric, meter->options.child ? "wait4()" : "getrusage()", who,
                        is_fault ? "user and kernel" : NULL);
        metric->lapse = tl_rusage_lapse();
        /* Other systems count requests, if anything. */
        if (!TL_ON_LINUX && (metric->field == TL_BLOCK_READS || metric->field == TL_BLOCK_WRITES))
            tl_metric_lose(metric, TL_NEEDS_LINUX("counting a disk's blocks"));
        /* xnu calls a sleep, or a wait for a mutex, involuntary. */
        if (TL_ON_DARWIN &&
            (metric->field == TL_VOLUNTARY_SWITCHES || metric->field == TL_INVOLUNTARY_SWITCHES))
            tl_metric_lose(metric,
                           "macOS does not tell waits from preemptions; use context-switches");
    }
    return tl_meter_admit_syscall(meter, &meter->metrics.at[meter->first[TL_FROM_RUSAGE]],
                                  "it comes from getrusage, so leave it out", err);
}

/* Returns a bit for each field that is known. */
static unsigned get_usage(const tally_meter *meter, struct rusage *usage)
{
    TL_KEEP_ERRNO;
    if (meter->options.child) {
        *usage = *meter->options.usage;
        return ~0U;
    }
    if (tl_meter_has(meter, TALLY_ALL_THREADS))
        return getrusage(RUSAGE_SELF, usage) == 0 ? ~0U : 0;
    return tl_is_same_thread(&meter->owner) ? tl_rusage_of_thread(usage) : 0;
}

static void sample_rusage(tally_meter *meter, tl_raw *raw, tl_edge edge)
{
    struct rusage usage = {0};
    uint64_t forks = meter->lapses[TL_FROM_RUSAGE];
    unsigned known = get_usage(meter, &usage);
    const uint64_t fields[TL_RUSAGE_FIELDS] = {
        [TL_USER_TIME] = tl_timeval_ns(usage.ru_utime),
        [TL_SYSTEM_TIME] = tl_timeval_ns(usage.ru_stime),
        [TL_MAX_RSS] = (uint64_t)usage.ru_maxrss * TL_MAX_RSS_UNIT,
        [TL_FAULTS] = (uint64_t)(usage.ru_minflt + usage.ru_majflt),
        [TL_MINOR_FAULTS] = (uint64_t)usage.ru_minflt,
        [TL_MAJOR_FAULTS] = (uint64_t)usage.ru_majflt,
        [TL_SWITCHES] = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw),
        [TL_VOLUNTARY_SWITCHES] = (uint64_t)usage.ru_nvcsw,
        [TL_INVOLUNTARY_SWITCHES] = (uint64_t)usage.ru_nivcsw,
        [TL_BLOCK_READS] = (uint64_t)usage.ru_inblock,
        [TL_BLOCK_WRITES] = (uint64_t)usage.ru_oublock,
    };
    TL_EACH_METRIC(metric, meter, TL_FROM_RUSAGE)
        raw[metric->index] =
            (tl_raw){.value = fields[metric->field],
                     .lapses = tl_raw_mark(forks, known >> metric->field & 1, edge)};
}

static void reopen_rusage(tally_meter *meter)
{
    tl_meter_restart(meter, TL_FROM_RUSAGE);
}

const tl_source tl_rusage_source = {open_rusage, sample_rusage, reopen_rusage, NULL};
