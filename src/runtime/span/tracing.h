/* What tracing and sampling ask of the span profiler, whose state lives in libtally. */
#ifndef TL_RUNTIME_SPAN_TRACING_H
#define TL_RUNTIME_SPAN_TRACING_H

#include "core/base/compiler.h"

/* The calling thread's innermost open span, or NULL. Safe inside malloc and in a signal handler. */
TL_SHARED const char *tl_span_current_name(void);

#endif
