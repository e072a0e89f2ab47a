/* The state of the hooks as a whole. */
#ifndef TL_RUNTIME_HEAP_HOOKS_H
#define TL_RUNTIME_HEAP_HOOKS_H

/* Why the hooks cannot see every allocation, and the remedy; else NULL. */
const char *tl_heap_blindness(void);

/* Why stacks of allocations cannot be had in this process, and the remedy; else NULL. */
const char *tl_heap_why_untraceable(void);

#endif
