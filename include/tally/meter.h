/* A meter reads several metrics at once: time, counters, allocations and your own.
 *
 * One thread at a time may use a meter; different meters are independent. */
#ifndef TALLY_METER_H
#define TALLY_METER_H

#include "base.h"

/* The most metrics in one meter, counting the halves of ratios that the list does not name. */
#define TALLY_MAX_METRICS 64

/* Flags for tally_meter_open. */
enum {
    /* Count every thread of the process: earlier, later and ended ones. Without this flag, a
     * meter counts the thread that opened it. */
    TALLY_ALL_THREADS = 1 << 0,
    /* Put all perf events in one group that is never multiplexed, or fail, naming the event that
     * could not be had. */
    TALLY_PINNED = 1 << 1,
    /* Read from user space, or fail, naming the metric that cannot be read that way. (cpu-time
     * qualifies: it asks the kernel only on the first read after the thread was switched out.) */
    TALLY_NO_SYSCALL = 1 << 2,
    /* Fail if any metric is missing. */
    TALLY_REQUIRE = 1 << 3
};

typedef enum tally_quality {
    TALLY_MISSING, /* no figure; tally_meter_why has the reason */
    TALLY_COUNTED, /* counted over the whole interval */
    TALLY_SCALED   /* estimated from the share of the interval in `coverage` */
} tally_quality;

typedef struct tally_value {
    uint64_t value;  /* meaningless when missing; a ratio is rounded here */
    double coverage; /* the share of the interval that was counted, from 0 to 1 */
    tally_quality quality;
    uint32_t reserved1;
    double real; /* `value` with its fraction, for ratios; NaN when missing */
    uint64_t reserved2[2];
} tally_value;

typedef struct tally_meter tally_meter;

/* Starts counting the metrics in a comma-separated list, such as "time,{instructions,cycles},ipc".
 * `tally events` lists the names. A misspelt name is an error; a metric that this machine lacks is
 * missing, and the others work. Returns NULL on error. `err` may be NULL. */
TALLY_API tally_meter *tally_meter_open(const char *metrics, unsigned flags, tally_error *err);

/* Stores the cost since open or the last reset, in the order of the list. The interval includes
 * one read's own cost, which tally_meter_overhead measures. Returns 0, or -EINVAL for a NULL
 * argument, or -ENOSPC if `count` is less than tally_meter_count.
 *
 * A forked child does not inherit perf events. Its first read or reset opens them afresh, so they
 * are missing from that one read. */
TALLY_API int tally_meter_read(tally_meter *meter, tally_value *values, size_t count);

/* Starts a new interval. Returns 0, or -EINVAL for NULL. */
TALLY_API int tally_meter_reset(tally_meter *meter);

/* Frees the meter and its strings. NULL is ignored. */
TALLY_API void tally_meter_close(tally_meter *meter);

TALLY_API size_t tally_meter_count(const tally_meter *meter);

/* These describe one metric. They return NULL for an index out of range. */
TALLY_API const char *tally_meter_name(const tally_meter *meter, size_t index);
/* "ns", "bytes", "count", "ratio", or the unit given to tally_metric_define. */
TALLY_API const char *tally_meter_unit(const tally_meter *meter, size_t index);
/* What it covers, such as "this thread, user space". */
TALLY_API const char *tally_meter_scope(const tally_meter *meter, size_t index);
/* How it is read, such as "tsc", "rdpmc" or "read()"; NULL if it cannot be. */
TALLY_API const char *tally_meter_how(const tally_meter *meter, size_t index);
/* Why it is missing, or was missing from the last read, and the remedy; else NULL. */
TALLY_API const char *tally_meter_why(const tally_meter *meter, size_t index);

/* Measures what a read costs, in each of the meter's own metrics: the typical result of a reset
 * followed at once by a read. Subtract it from short intervals. Resets the meter, and returns as
 * tally_meter_read does. */
TALLY_API int tally_meter_overhead(tally_meter *meter, tally_value *values, size_t count);

/* Adds a metric that later lists can name. `read` returns a running total, and is called by
 * whichever thread reads a meter. The strings are copied. A name has up to 63 letters, digits, '-',
 * '_' and '.'. Returns 0, -EINVAL for a bad argument, -EEXIST if the name is taken, or -ENOSPC
 * after 128 definitions. Any thread may call it. */
TALLY_API int tally_metric_define(const char *name, const char *unit, uint64_t (*read)(void *ctx),
                                  void *ctx);

/* Adds a metric that is one metric divided by another. A list can also do this in place:
 * "bytes-per-row=alloc-bytes/rows". Returns as tally_metric_define does. */
TALLY_API int tally_ratio_define(const char *name, const char *numerator, const char *denominator);

/* Flags for tally_metric_traits. */
enum {
    /* A rise is an improvement, as for a hit ratio. Otherwise the metric is a cost. */
    TALLY_METRIC_HIGHER_IS_BETTER = 1 << 0,
    /* The same work always gives the same figure, so one run on each side settles a comparison.
     * Otherwise the metric is taken to vary as a time does. A ratio of exact metrics is exact. */
    TALLY_METRIC_EXACT = 1 << 1,
    /* `read` returns a level, such as a cache's size, and not a running total. An interval's figure
     * is the level at its end, and figures combine by the greatest. Not for ratios. */
    TALLY_METRIC_LEVEL = 1 << 2,
    /* A change for the worse beyond `margin` fails `tally compare` and `tally ab`. */
    TALLY_METRIC_GATES = 1 << 3
};

/* What one of your metrics is like. Start from zeros, and set what you need. */
typedef struct tally_metric_traits {
    unsigned flags;
    double margin;     /* with TALLY_METRIC_GATES: a fraction, so 0.05 allows 5% */
    const char *label; /* a heading for its column, of up to 31 bytes, or NULL for its name */
    uint64_t reserved[4];
} tally_metric_traits;

/* States the traits of a metric or ratio that you have defined. They are copied, apply to meters,
 * spans and benchmarks that start later, and are saved in the run, where comparisons find them.
 * Returns 0, -EINVAL for a bad argument, -ENOENT if you defined no such metric, or -EEXIST if it
 * has been described already. Any thread may call it. */
TALLY_API int tally_metric_describe(const char *name, const tally_metric_traits *traits);

#endif
