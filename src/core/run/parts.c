#include "core/run/parts.h"

static const tl_field part_fields[] = {
    TL_FIELD(tl_run_part, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_part, host, TL_STRING),
    TL_FIELD(tl_run_part, pid, TL_INTEGER),
    TL_FIELD(tl_run_part, totals, TL_AMOUNTS),
    TL_FIELD(tl_run_part, span_time, TL_AMOUNTS),
    TL_FIELD(tl_run_part, benchmark_time, TL_AMOUNTS),
};
static const tl_shape part_shape = TL_SHAPE(tl_run_part, part_fields);

static const tl_field saved_fields[] = {
    TL_FIELD(tl_saved_run, run, TL_EMBEDDED, TL_OPTIONAL, &tl_run_shape),
    TL_FIELD(tl_saved_run, parts, TL_ARRAY, TL_OPTIONAL, &part_shape),
};
const tl_shape tl_saved_run_shape = TL_SHAPE(tl_saved_run, saved_fields);
