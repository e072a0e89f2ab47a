/* Records in a run what the translator found. */
#ifndef TL_CORE_RUN_FROM_EXACT_H
#define TL_CORE_RUN_FROM_EXACT_H

#include "core/exact/result.h"
#include "core/run/code.h"

struct tl_symbols;

/* With `symbols`, this also names the profile's functions and lines, dividing their counts by
 * `steps`. `*symbols` is opened if it is NULL, for the caller to close. NULL when out of memory. */
tl_run_code *tl_code_record(tl_arena *arena, const tl_exact_result *result,
                            struct tl_symbols **symbols, double steps);

#endif
