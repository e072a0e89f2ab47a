/* Looking up an instrumented function by its address, and whether TALLY_FUNCTIONS wants it. */
#ifndef TL_RUNTIME_SPAN_FUNCTION_SYMBOLS_H
#define TL_RUNTIME_SPAN_FUNCTION_SYMBOLS_H

#include <stdint.h>

/* Its span's name, or 0 if it is filtered out. This reads files and calls malloc. */
uint32_t tl_function_look_up(const void *function);

/* Forgets which files were read, once a library has been unloaded. */
void tl_function_symbols_forget(void);

#endif
