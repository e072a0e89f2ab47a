/* Records in a run what the translator found. */
#ifndef TL_CORE_RUN_FROM_EXACT_H
#define TL_CORE_RUN_FROM_EXACT_H

#include "core/exact/result.h"
#include "core/run/code.h"

struct tl_symbols;

/* With `symbols`, this also names the profile's functions, lines and call paths. `*symbols` is
 * opened if it is NULL, for the caller to close. `steps` is what a benchmark's counts are divided
 * by, and 0 for a whole command. NULL when out of memory. */
tl_run_code *tl_code_record(tl_arena *arena, const tl_exact_result *result,
                            struct tl_symbols **symbols, double steps);

/* The part of that which makes the call paths. */
tl_run_paths *tl_paths_record(tl_arena *arena, const tl_exact_profile *profile,
                              struct tl_symbols *symbols, double steps);

#endif
