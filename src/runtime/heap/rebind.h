/* Points the program's references to this library's functions somewhere else. */
#ifndef TL_RUNTIME_HEAP_REBIND_H
#define TL_RUNTIME_HEAP_REBIND_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tl_rebinding {
    const char *name;
    void *target; /* NULL leaves it alone */
} tl_rebinding;

/* Rewrites the tables of the modules loaded now. Whatever it misses still works as before. */
void tl_rebind(const tl_rebinding *rebindings, size_t count);

bool tl_is_in_this_library(const void *address);

#endif
