/* Fills structs from JSON, as their shapes say. */
#ifndef TL_CORE_JSON_FILL_H
#define TL_CORE_JSON_FILL_H

#include "core/base/error.h"
#include "core/json/scan.h"
#include "core/json/shape.h"

enum { TL_MOST_LEVELS = 16 };

/* Start from {0}. One that is used again needs no new memory. */
typedef struct tl_filler {
    tl_text drafts[TL_MOST_LEVELS]; /* each open list, until its length is known */
} tl_filler;

void tl_filler_free(tl_filler *filler);

/* Reads the object at the scanner into `object`, whose fields are empty. `path` is for messages.
 * It fails if the text is not JSON, and the scanner then says where. */
int tl_fill(tl_filler *filler, const char *path, tl_scanner *scanner, const tl_shape *shape,
            void *object, tl_arena *arena, tally_error *err);

#endif
