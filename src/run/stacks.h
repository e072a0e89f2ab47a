/* The parts of a run that come from call stacks. */
#ifndef TL_RUN_STACKS_H
#define TL_RUN_STACKS_H

#include "run/shape.h"

typedef struct tl_run_site {
    double allocs, bytes;
} tl_run_site;

typedef TL_LIST(tl_run_site) tl_run_sites;

typedef struct tl_run_heap {
    tl_run_sites sites;
} tl_run_heap;

/* Embedded in a run. */
typedef struct tl_run_stacks {
    tl_run_heap *heap;
} tl_run_stacks;

extern const tl_shape tl_stacks_shape, tl_site_shape;

#endif
