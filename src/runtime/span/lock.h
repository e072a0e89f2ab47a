/* This has moved to runtime/process/lock.h. */
#ifndef TL_RUNTIME_SPAN_LOCK_H
#define TL_RUNTIME_SPAN_LOCK_H

#include "runtime/process/lock.h"

#endif
