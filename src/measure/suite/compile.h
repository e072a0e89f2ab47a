/* Compiles a benchmark's source file against the libraries that were installed with this command.
 */
#ifndef TL_MEASURE_SUITE_COMPILE_H
#define TL_MEASURE_SUITE_COMPILE_H

#include "core/base/error.h"
#include "core/base/memory.h"

bool tl_is_source_file(const char *path);

/* Builds it in `directory` with $CC or $CXX, adding `flags`, which may be NULL. */
int tl_compile(tl_arena *arena, const char *source, char *const *flags, const char *directory,
               const char **program, tally_error *err);

#endif
