/* The names of functions' spans. Two functions may have one name, as static functions and overloads
 * do. The first to be called keeps it, and each later one has its place added: "init (cache.c)". */
#ifndef TL_RUNTIME_SPAN_FUNCTION_NAMES_H
#define TL_RUNTIME_SPAN_FUNCTION_NAMES_H

#include <stdint.h>
#include <tally/span.h>

/* The name for a use of TALLY_SPAN or TALLY_FUNCTION, or 0 if memory is out. */
uint32_t tl_site_name(const tally_site_ *site);

/* Where a function is defined. Without debug information, `file` is its module and `line` its
 * offset there. `signature` may be NULL. */
typedef struct tl_function_source {
    const char *name, *file, *signature;
    uint64_t line;
} tl_function_source;

/* The name for an instrumented function. Call it on a stack of ours. */
uint32_t tl_instrumented_name(const tl_function_source *source);

#endif
