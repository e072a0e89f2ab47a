/* Where functions begin, going by the unwind tables, which stripping leaves in place. */
#ifndef TL_TRANSLATOR_PATHS_FUNCTIONS_H
#define TL_TRANSLATOR_PATHS_FUNCTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* False also for code that has no such table, as generated code has not. */
bool tl_is_function_entry(uint64_t pc);

/* Call when code is unmapped. */
void tl_functions_forget(void);

#endif
