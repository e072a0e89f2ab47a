/* The names of metrics: ours, perf's and the user's. */
#ifndef TL_RUNTIME_METER_CATALOG_H
#define TL_RUNTIME_METER_CATALOG_H

#include "core/exact/counts.h"
#include "runtime/meter/metric.h"

enum { TL_ALLOCS, TL_ALLOC_BYTES, TL_FREES, TL_FREED_BYTES, TL_PEAK_BYTES };
enum {
    TL_USER_TIME,
    TL_SYSTEM_TIME,
    TL_MAX_RSS,
    TL_FAULTS,
    TL_MINOR_FAULTS,
    TL_MAJOR_FAULTS,
    TL_SWITCHES,
    TL_VOLUNTARY_SWITCHES,
    TL_INVOLUNTARY_SWITCHES,
    TL_BLOCK_READS,
    TL_BLOCK_WRITES,
    TL_RUSAGE_FIELDS
};

typedef struct tl_entry {
    const char *name, *alias, *unit;
    const char *meaning;
    tl_source_id source;
    int field;
    uint32_t type;
    uint64_t config;
    const char *numerator, *denominator;
    uint64_t (*read)(void *ctx);
    void *ctx;
} tl_entry;

/* The entries by number, then NULL. They last as long as the process. */
const tl_entry *tl_catalog_at(size_t index);
const tl_entry *tl_catalog_find(const char *name);

/* The catalog's last part: what tally_metric_define and tally_ratio_define added. */
const tl_entry *tl_defined_at(size_t index);

/* Whether a user may give a metric this name. */
bool tl_is_plain_name(const char *name);

#endif
