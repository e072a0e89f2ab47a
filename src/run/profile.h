/* The part of a run that the span profiler fills. */
#ifndef TL_RUN_PROFILE_H
#define TL_RUN_PROFILE_H

#include "run/shape.h"
#include <stdint.h>

typedef struct tl_run_span {
    const char *name;
    int64_t parent;
    uint64_t calls;
} tl_run_span;

typedef TL_LIST(tl_run_span) tl_run_spans;

/* Embedded in a run, and in each benchmark. */
typedef struct tl_run_profile {
    tl_run_spans spans;
} tl_run_profile;

extern const tl_shape tl_profile_shape;

#endif
