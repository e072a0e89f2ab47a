/* A metric: something read at a start and an end. */
#ifndef TL_RUNTIME_METER_METRIC_H
#define TL_RUNTIME_METER_METRIC_H

#include "core/base/error.h"
#include "core/run/metric.h"
#include <stdbool.h>
#include <tally/meter.h>

/* How two readings become a figure. */
typedef enum tl_kind {
    TL_KIND_TOTAL,   /* the difference */
    TL_KIND_TICKS,   /* the difference, in the clock's ticks */
    TL_KIND_COUNTER, /* the difference, scaled by enabled / running */
    TL_KIND_HYBRID,  /* the same, where `running` is summed over core types and so is inexact */
    TL_KIND_PARTIAL, /* the difference, never scaled, with running / enabled as its coverage */
    TL_KIND_PEAK,    /* how far a level rose above its start */
    TL_KIND_LEVEL,   /* the reading at the end */
    TL_KIND_RATIO,
} tl_kind;

/* One metric's reading, or the sum of the differences between readings. */
typedef struct tl_raw {
    uint64_t value; /* for a peak: the level now, which may be negative */
    union {
        uint64_t enabled;
        int64_t high; /* for a peak: the highest level since the previous tl_meter_begin */
    };
    uint64_t running;
    uint64_t lapses; /* changes across any interval that was not wholly observed */
} tl_raw;

typedef enum tl_privilege {
    TL_USER_BY_DEFAULT,
    TL_USER_ONLY,
    TL_KERNEL_ONLY,
    TL_USER_AND_KERNEL,
} tl_privilege;

/* Intel's top-down metrics are shares of the `slots` event, which must lead their group. */
typedef enum tl_top_down { TL_NOT_TOP_DOWN, TL_TOP_DOWN_SLOTS, TL_TOP_DOWN_SHARE } tl_top_down;

enum { TL_MOST_CORE_TYPES = 4 };

typedef struct tl_event_code {
    uint32_t type;
    uint64_t config;
} tl_event_code;

typedef struct tl_event {
    uint32_t type;
    uint64_t config[3];
    tl_privilege privilege;
    bool names_pmu;    /* `type` is one PMU's own, even if it equals PERF_TYPE_RAW */
    uint32_t only_pmu; /* for a generic event that is wanted on one type of core; else 0 */
    tl_top_down top_down;
    double scale; /* from sysfs: what one count is worth; 0 stands for 1 */
    /* On a hybrid processor: a bit for each type of core that has the event, and its code there. */
    unsigned core_types;
    tl_event_code on_core[TL_MOST_CORE_TYPES];
} tl_event;

typedef struct tl_metric {
    const tl_traits *traits; /* they last as long as the process */
    tl_source_id source;     /* as in the traits, unless rusage stands in for a perf event */
    tl_kind kind;
    unsigned index; /* its place in the list */
    bool active;    /* its source reads it; otherwise `why` says why not */
    int field;      /* as in the traits */
    unsigned numerator, denominator;
    uint64_t (*read)(void *ctx);
    void *ctx;
    tl_event event;
    unsigned braces; /* which {group} of the list it is in, or 0 */
    const char *unit, *how;
    const char *lapse;    /* what a change in `lapses` means for this metric */
    const char *why_last; /* why the latest figure was missing */
    char name[128], scope[80], why[320];
    char sysfs_unit[32]; /* room for `unit` */
} tl_metric;

typedef struct tl_metrics {
    unsigned shown; /* named in the list; the rest are halves of ratios */
    unsigned count;
    tl_metric at[TALLY_MAX_METRICS];
} tl_metrics;

/* Parses a metric list into zeroed `metrics`. One that is known to be out of reach has `why`. */
int tl_metrics_parse(tl_metrics *metrics, const char *list, tally_error *err);

/* Takes a metric out of service, with the reason and the remedy. */
void tl_metric_lose(tl_metric *metric, const char *format, ...) TL_PRINTF(2, 3);

/* Whether an event needs one of the processor's own counters. */
bool tl_event_is_hardware(const tl_event *event);

#endif
