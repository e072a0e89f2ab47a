/* What hooks.c asks of the hooks on the malloc family, which each system sets in its own way. */
#ifndef TL_RUNTIME_HEAP_FAMILY_H
#define TL_RUNTIME_HEAP_FAMILY_H

#include <stdbool.h>

/* From our constructor. False if this copy of the hooks must stay out of the process's way. */
bool tl_heap_get_ready(void);

/* Allocates and frees as the program would, and returns how many blocks that was. */
unsigned tl_heap_rehearse(void);

/* Why the hooks missed some of those, and the remedy. */
const char *tl_heap_why_unlinked(void);

/* See tl_heap_hooks. The first returns whether it did anything. */
bool tl_heap_step_aside(void);
const char *tl_heap_preload_path(void);

/* A meter is about to read the threads' records. */
void tl_heap_note_meter(void);

/* Makes malloc and free keep sizes or trace, or return to their fast way. */
void tl_heap_choose_path(void);

#endif
