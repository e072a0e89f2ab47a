/* The allocator for the time before the real one is found: finding it may itself allocate. */
#ifndef TL_RUNTIME_HEAP_BOOTSTRAP_H
#define TL_RUNTIME_HEAP_BOOTSTRAP_H

#include "runtime/heap/link.h"

/* Hands over to the real allocator. */
void tl_bootstrap_finish(const tl_allocator *found_allocator);

/* Whether any block came from here, and so must never reach the real free. */
bool tl_bootstrap_used(void);

#endif
