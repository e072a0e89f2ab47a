/* This has moved to runtime/process/signals.h. */
#ifndef TL_RUNTIME_SPAN_TRIGGERS_H
#define TL_RUNTIME_SPAN_TRIGGERS_H

#include "runtime/process/signals.h"

#endif
