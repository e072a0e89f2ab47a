/* Automatic spans, for code built with -finstrument-functions. */
#ifndef TL_RUNTIME_SPAN_FUNCTIONS_H
#define TL_RUNTIME_SPAN_FUNCTIONS_H

#include "core/base/compiler.h"

TL_SHARED void __cyg_profile_func_enter(void *function, void *call_site);
TL_SHARED void __cyg_profile_func_exit(void *function, void *call_site);

/* The same, off the quick path. The last two arguments may be NULL. */
void tl_function_enter(void *function, const void *stack, void *hook_site, void *return_address);
void tl_function_exit(void *function);

#endif
