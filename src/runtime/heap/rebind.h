/* Reads the dynamic sections of loaded objects, and points their imports somewhere else.
 *
 * This hooks a function without defining its name. A definition would change the host: programs ask
 * whether `mallocx` exists to learn which allocator they have. Nothing here calls malloc or leaves
 * anything for dlerror. */
#ifndef TL_RUNTIME_HEAP_REBIND_H
#define TL_RUNTIME_HEAP_REBIND_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct dl_phdr_info tl_elf_object;

/* Visits the loaded objects in the order that they were loaded, until `visit` returns true. It
 * holds the loader's lock, and may be nested. */
void tl_objects_each(bool (*visit)(const tl_elf_object *object, void *ctx), void *ctx);

bool tl_object_holds(const tl_elf_object *object, const void *address);

/* The function that the object exports under this name, or NULL. */
void *tl_object_export(const tl_elf_object *object, const char *name);

/* One reference to a symbol by name. */
typedef struct tl_import {
    const char *name;
    void *target; /* NULL until the first call has the loader look it up */
    bool is_own;  /* the object exports the symbol too */
} tl_import;

/* Shows `choose` each of the object's imports, and points it at what that returns, unless that is
 * NULL. An import that cannot be written is left as it was. */
void tl_rebind(const tl_elf_object *object, void *(*choose)(const tl_import *import, void *ctx),
               void *ctx);

bool tl_is_in_this_library(const void *address);

#endif
