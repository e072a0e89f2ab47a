#include "runtime/heap/family.h"
#include "runtime/heap/trace.h"
#include <stdlib.h>
#include <string.h>

/* Tries the program's malloc and libc's own, which may be bound differently. */
unsigned tl_heap_rehearse(void)
{
    void *(*volatile allocate)(size_t) = malloc;
    void *(*volatile allocate_zeroed)(size_t, size_t) = calloc;
    char *(*volatile duplicate)(const char *) = strdup;
    void (*volatile release)(void *) = free;
    release(allocate(1));
    release(allocate_zeroed(1, 1));
    release(duplicate(""));
    return 3;
}

const char *tl_heap_why_untraceable(void)
{
    return TL_CAN_UNWIND ? tl_heap_blindness() : "stacks can be walked only on x86-64 and arm64";
}
