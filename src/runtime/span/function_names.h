/* What an instrumented function is called, and whether TALLY_FUNCTIONS wants it. */
#ifndef TL_RUNTIME_SPAN_FUNCTION_NAMES_H
#define TL_RUNTIME_SPAN_FUNCTION_NAMES_H

#include <stdint.h>

/* Its span's name, or 0 if it is filtered out. This reads files and calls malloc. */
uint32_t tl_function_name(const void *function);

#endif
