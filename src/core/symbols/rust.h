/* Rust's two manglings. C++'s demangler knows neither. */
#ifndef TL_CORE_SYMBOLS_RUST_H
#define TL_CORE_SYMBOLS_RUST_H

#include "core/base/text.h"

/* A name that would be longer or nested deeper than this is left mangled. */
enum { TL_LONGEST_RUST_NAME = 1 << 16, TL_DEEPEST_RUST_NAME = 128 };

/* Each appends the whole name to an empty text, or returns false if the symbol is not of its kind.
 * A legacy name keeps its hash, which is all that tells the instances of a generic apart. */
bool tl_demangle_rust_legacy(const char *symbol, tl_text *name);
bool tl_demangle_rust_v0(const char *symbol, tl_text *name);

void tl_put_code_point(tl_text *text, unsigned long point);

#endif
