#ifndef TL_RUNTIME_STACKS_OBJECT_H
#define TL_RUNTIME_STACKS_OBJECT_H

#include "core/base/self.h"
#include <stdbool.h>
#include <stdint.h>

/* A loaded program or library. */
typedef struct tl_object {
    uintptr_t start, end, bias;
    const char *name;  /* as the loader has it: empty for the program */
    const void *index; /* its .eh_frame_hdr, or NULL */
    bool permanent;    /* it can never be unloaded */
} tl_object;

/* Away from Linux, only `bias` and `name` are known, and this takes the loader's lock. */
bool tl_object_find(uintptr_t address, tl_object *object);

/* Its file. The loader does not name the program's, so that is written in `room`. */
static inline const char *tl_object_path(const tl_object *object, char *room, size_t size)
{
    if (object->name && object->name[0])
        return object->name;
    return tl_self_path(room, size) ? room : tl_self_name();
}

#endif
