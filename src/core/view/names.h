/* Functions as people know them. A run keeps their full names. */
#ifndef TL_CORE_VIEW_NAMES_H
#define TL_CORE_VIEW_NAMES_H

#include "core/base/memory.h"
#include <stdint.h>

/* A function's name without its return type, template arguments and parameters, and without what
 * the compiler added: a hash, an ABI tag, or a suffix such as .isra.0 or .cold. It is `function`
 * itself, or is kept in the arena. */
const char *tl_brief_function(tl_arena *arena, const char *function);

/* Replaces the full names of one table's functions by their brief ones. Overloads, clones and
 * instances that would then look alike stay in full, unless that is much longer. */
void tl_shorten_functions(tl_arena *arena, tl_strings *functions);

/* The length of the first of `prefixes` that the text starts with, or 0. The list ends with NULL.
 */
size_t tl_starts_with_any(const char *text, const char *const *prefixes);

/* "vec.c:7". */
const char *tl_source_place(tl_arena *arena, const char *file, uint64_t line);

/* The text itself, or its first `length` bytes and an ellipsis. */
const char *tl_shortened(tl_arena *arena, const char *text, size_t length);

/* Whether a function is the system's or a language's, and so not the user's to change. `brief` is
 * its brief name. `file` may be NULL, and `module` may be NULL, a path, or a file's name alone. */
bool tl_is_library_code(const char *brief, const char *file, const char *module);

#endif
