/* The metrics that a list can name: the built-in ones, and those that the program has defined. */
#ifndef TL_RUNTIME_METER_CATALOG_H
#define TL_RUNTIME_METER_CATALOG_H

#include "core/exact/counts.h"
#include "runtime/meter/metric.h"

/* The metrics by number, then NULL. They last as long as the process. Those of TL_FROM_RUN are
 * left out, since a meter cannot read them. */
const tl_traits *tl_catalog_at(size_t index);
const tl_traits *tl_catalog_find(const char *name);

/* What the program passed to tally_metric_define, or to tally_ratio_define. */
typedef struct tl_definition {
    const char *name, *unit;
    tl_source_id source;
    uint64_t (*read)(void *ctx);
    void *ctx;
    const char *numerator, *denominator;
} tl_definition;

/* The definitions in the order that they were made, then NULL. */
const tl_definition *tl_defined_at(size_t index);
const tl_definition *tl_defined_find(const char *name);

/* What the program passed to tally_metric_describe for that definition, or NULL. */
const tally_metric_traits *tl_described_at(size_t index);

/* Whether a user may give a metric this name. */
bool tl_is_plain_name(const char *name);

#endif
