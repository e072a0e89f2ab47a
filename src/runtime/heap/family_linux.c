#include "runtime/heap/family.h"
#include "runtime/heap/link.h"
#include "runtime/heap/trace.h"
#include <stdlib.h>
#include <string.h>

bool tl_heap_get_ready(void)
{
    if (tl_heap_can_be_unloaded())
        return false;
    tl_heap_link();
    tl_heap_link_others();
    tl_heap_choose_path();
    tl_heap_next_operator(TL_OP_Znwm); /* now, while no other thread holds the loader's lock */
    return true;
}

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

bool tl_heap_step_aside(void)
{
    return !tl_tracing() && tl_heap_unlink();
}

const char *tl_heap_why_untraceable(void)
{
    return TL_CAN_UNWIND ? tl_heap_blindness() : "stacks can be walked only on x86-64 and arm64";
}
