/* Finding instrumented functions that were left without their exit hook being called. longjmp does
 * that, and so do exceptions in code that clang compiled.
 *
 * A function is still running only if the one being entered has its return address deeper in the
 * stack than that function's frame. Inlined functions share a frame, so they are judged with the
 * function that holds them. In any doubt, a function is taken to be running. */
#ifndef TL_RUNTIME_SPAN_UNWOUND_H
#define TL_RUNTIME_SPAN_UNWOUND_H

#include "runtime/span/record.h"

/* The innermost open span that the function being entered at `place` may be inside. */
const tl_open_span *tl_last_not_unwound(const tl_open_span *top, const tl_place *place);

#endif
