#ifndef TL_UNWIND_OBJECT_H
#define TL_UNWIND_OBJECT_H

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

#endif
