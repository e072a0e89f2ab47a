/* Whether a program loads the shared libraries that were built with it. If two sides load one copy,
 * a change in that library is never measured. */
#ifndef TL_MEASURE_REVISIONS_LIBRARIES_H
#define TL_MEASURE_REVISIONS_LIBRARIES_H

#include "measure/revisions/checkout.h"

/* Fails if `program`, when started in the checkout, would load some other copy of a library that
 * the checkout has. `program` is found as a shell would find it. A library that comes from the
 * working tree, and that the checkout lacks, adds a sentence to `alerts`, which may be NULL. */
int tl_checkout_check_libraries(const tl_builder *builder, const tl_checkout *checkout,
                                const char *program, tl_strings *alerts, tally_error *err);

/* Fails if `program` would load some other copy of a library that lies beside it. */
int tl_program_check_libraries(tl_arena *arena, const char *program, tally_error *err);

#endif
