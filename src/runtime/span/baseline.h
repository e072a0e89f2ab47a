/* This has moved to runtime/process/baseline.h. */
#ifndef TL_RUNTIME_SPAN_BASELINE_H
#define TL_RUNTIME_SPAN_BASELINE_H

#include "runtime/process/baseline.h"

#endif
