/* This has moved to runtime/process/copies.h. */
#ifndef TL_RUNTIME_SPAN_OWNER_H
#define TL_RUNTIME_SPAN_OWNER_H

#include "runtime/process/copies.h"
#include "runtime/span/state.h"

#define tl_span_owner tl_owning_copy

#endif
