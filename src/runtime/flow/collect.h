/* Adds up the threads' shares into a run, and follows the profiler's resets and forks. */
#ifndef TL_RUNTIME_FLOW_COLLECT_H
#define TL_RUNTIME_FLOW_COLLECT_H

#include "runtime/span/extension.h"

extern const tl_span_extension tl_flow_extension;

#endif
