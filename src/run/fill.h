/* Fills structs from JSON, as their shapes say. Part of the command. */
#ifndef TL_RUN_FILL_H
#define TL_RUN_FILL_H

#include "base/error.h"
#include "run/scan.h"
#include "run/shape.h"

/* Reads the object at the scanner into `object`, whose fields are empty. `path` is for messages.
 * If the text is not JSON, the scanner's fault says more than `err` does. */
int tl_fill(const char *path, tl_scanner *scanner, const tl_shape *shape, void *object,
            tl_arena *arena, tally_error *err);

#endif
