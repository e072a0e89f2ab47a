/* The ways to memory that do not pass through our malloc: an allocator's own functions, anonymous
 * mappings, and libraries that are bound straight to libc. Each object's imports of them are
 * pointed at hooks as it is loaded. A way that cannot be hooked is noted, and becomes a warning. */
#ifndef TL_RUNTIME_HEAP_IMPORTS_H
#define TL_RUNTIME_HEAP_IMPORTS_H

#include <stdbool.h>

/* A table of these ends with a NULL name. */
typedef struct tl_import_hook {
    const char *name;
    void *hook;
    void *_Atomic next; /* the function itself, set before anything is pointed at the hook */
} tl_import_hook;

extern tl_import_hook tl_allocator_hooks[], tl_mapping_hooks[], tl_loader_hooks[];

/* Hooks the imports of all that is loaded, the first time. Later objects come through
 * tl_heap_code_loaded. */
void tl_imports_hook_all(void);

/* Whether any of the three tables has this name. */
bool tl_imports_have_hook(const char *name);

/* What to call in place of `function`, which has this name: its hook, or else itself. */
void *tl_imports_stand_in(const char *name, void *function);

/* Whether anything but libc and we defines malloc. */
bool tl_imports_have_other_allocator(void);

/* If an import points at one of the three tables' hooks, what it had before; else NULL. From the
 * first call on, nothing more is hooked. */
void *tl_imports_undo(const char *name, const void *target);

#endif
