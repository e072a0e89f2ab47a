/* Reads a message back into its struct. It takes only the JSON that run/write.c writes, because it
 * runs in the user's process, where jansson must not be. */
#ifndef TL_CONTROL_SCAN_H
#define TL_CONTROL_SCAN_H

#include "run/shape.h"

/* Fills `object` from `arena`. Returns false if the text does not have the shape. */
bool tl_scan(const char *text, const tl_shape *shape, void *object, tl_arena *arena);

#endif
