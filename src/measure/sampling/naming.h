/* Turns the store's stacks into named frames. It is slow, so it works on a copy, with no lock. */
#ifndef TL_MEASURE_SAMPLING_NAMING_H
#define TL_MEASURE_SAMPLING_NAMING_H

#include "core/run/run.h"
#include "measure/sampling/store.h"
#include "runtime/stacks/names.h"
#include "runtime/stacks/site_frames.h"

/* The caller fills in the first four. The namer is kept from one run to the next, and the run
 * shares its text. */
typedef struct tl_naming {
    tl_namer *namer;
    tl_run *run;
    tl_arena *scratch;
    const tl_code_image *images;
    const tl_stack_node *nodes;
    tl_index places;
    TL_LIST(tl_run_frames) frames; /* for each of `places` */
    tl_site_frames stack;          /* the one that is being named */
    bool lacks_perf_map;           /* some generated code has no name */
} tl_naming;

/* Looks up every place in the nodes. */
void tl_naming_prepare(tl_naming *naming, const tl_stack_node *nodes, size_t count);

/* Sets a site's frames, and whether they are truncated or recursive. */
void tl_naming_describe(tl_naming *naming, tl_stack_id id, tl_run_site *site);

#endif
