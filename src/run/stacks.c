#include "run/stacks.h"

static const tl_field site_fields[] = {
    TL_FIELD(tl_run_site, allocs, TL_NUMBER),
    TL_FIELD(tl_run_site, bytes, TL_NUMBER),
};
const tl_shape tl_site_shape = TL_SHAPE(tl_run_site, site_fields);

static const tl_field heap_fields[] = {
    TL_FIELD(tl_run_heap, sites, TL_ARRAY, TL_OPTIONAL, &tl_site_shape),
};
static const tl_shape heap_shape = TL_SHAPE(tl_run_heap, heap_fields);

static const tl_field stacks_fields[] = {
    TL_FIELD(tl_run_stacks, heap, TL_OBJECT, TL_OPTIONAL, &heap_shape),
};
const tl_shape tl_stacks_shape = TL_SHAPE(tl_run_stacks, stacks_fields);
