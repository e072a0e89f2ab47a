/* The meter as spans, benchmarks and the command see it: raw readings, and sums of intervals. */
#ifndef TL_RUNTIME_METER_METER_H
#define TL_RUNTIME_METER_METER_H

#include "runtime/meter/metric.h"
#include <sys/resource.h>
#include <sys/types.h>

#define TL_SOURCE_BIT(source) (1U << (source))

typedef struct tl_meter_options {
    unsigned flags;   /* those of tally_meter_open */
    unsigned skipped; /* TL_SOURCE_BITs of sources to leave closed; their metrics are missing */
    bool kernel;      /* every event without a suffix is :uk */
    bool take_turns;  /* run one hardware group at a time, chosen by tl_meter_turn */
    /* Count this child, which has yet to call exec, and all its descendants, not ourselves.
     * `usage` is where the caller will store what wait4 gives. */
    pid_t child;
    const struct rusage *usage;
} tl_meter_options;

TL_SHARED tally_meter *tl_meter_create(const char *list, const tl_meter_options *options,
                                       tally_error *err);

/* Every array below has one element for each of these metrics, the hidden halves included. */
TL_SHARED const tl_metrics *tl_meter_metrics(const tally_meter *meter);

/* Take the readings at the start and the end of an interval, into arrays that began as zeros.
 * Intervals may nest. Each begin restarts a peak's high-water mark after reporting it, so whoever
 * nests must carry the greatest `high` seen within an interval into its end reading. */
TL_SHARED void tl_meter_begin(tally_meter *meter, tl_raw *raw);
TL_SHARED void tl_meter_end(tally_meter *meter, tl_raw *raw);

/* Adds the interval between two readings to `sum`, which starts as zeros. */
TL_SHARED void tl_meter_add(const tally_meter *meter, const tl_raw *begin, const tl_raw *end,
                            tl_raw *sum);

/* Turns a sum into figures for the first `count` metrics. */
TL_SHARED void tl_meter_values(tally_meter *meter, const tl_raw *sum, tally_value *values,
                               size_t count);

/* Why a metric, shown or hidden, has no figure now; else NULL. */
TL_SHARED const char *tl_meter_why(const tally_meter *meter, unsigned index);

/* With `take_turns`: how many hardware groups there are (at least 1), and which is to run. */
TL_SHARED unsigned tl_meter_turns(const tally_meter *meter);
TL_SHARED void tl_meter_turn(tally_meter *meter, unsigned turn);

#endif
