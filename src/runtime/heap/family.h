/* The hooks on the malloc family. Each system sets them in its own way, and hooks.c checks them. */
#ifndef TL_RUNTIME_HEAP_FAMILY_H
#define TL_RUNTIME_HEAP_FAMILY_H

#include <stdbool.h>

/* From our constructor. False if this copy of the hooks must stay out of the process's way. */
bool tl_heap_get_ready(void);

/* Allocates and frees as the program would, and returns how many blocks that was. */
unsigned tl_heap_rehearse(void);

/* Why the hooks missed some of those, and the remedy. */
const char *tl_heap_why_unlinked(void);

/* Points the program past the hooks for good, and returns whether it could. */
bool tl_heap_step_aside(void);

/* This library's file, if preloading it would put the hooks first; else NULL. */
const char *tl_heap_preload_path(void);

/* A meter is about to read the threads' records. */
void tl_heap_note_meter(void);

/* Makes malloc and free keep sizes or trace, or return to their fast way. */
void tl_heap_choose_path(void);

/* Why the hooks cannot see every allocation, and the remedy; else NULL. */
const char *tl_heap_blindness(void);

/* Why stacks of allocations cannot be had in this process, and the remedy; else NULL. */
const char *tl_heap_why_untraceable(void);

#endif
