/* Copying a struct that has a shape, with all that it points to. */
#ifndef TL_CORE_JSON_COPY_H
#define TL_CORE_JSON_COPY_H

#include "core/json/shape.h"

/* Moves every list and object that `object` leads to into `arena`, and with `text` every string
 * too, so that it no longer shares them. Failure shows in the arena. */
void tl_shape_detach(const tl_shape *shape, void *object, tl_arena *arena, bool text);

#endif
