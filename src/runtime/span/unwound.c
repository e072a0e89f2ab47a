#include "runtime/span/unwound.h"

#include "core/base/valgrind.h"

/* A function calls the entry hook within this many bytes of its start. */
enum { LONGEST_PROLOGUE = 192 };

/* How far TL_CALLER_STACK lies below the caller's stack pointer. With clang that varies, apart from
 * on x86-64, and so every return address counts as deeper. */
#if !defined(__clang__)
#define STACK_POINTER(stack) (stack)
#elif defined(__x86_64__)
#define STACK_POINTER(stack) ((stack) + 2 * sizeof(void *))
#else
#define STACK_POINTER(stack) ((void)(stack), UINTPTR_MAX)
#endif

/* arm64 may sign a saved return address in its top bits. */
#define ADDRESS_BITS ((uintptr_t)UINT64_C(0xffffffffffff))

static bool is_in_prologue(uintptr_t function, uintptr_t hook_site)
{
    return hook_site - function < LONGEST_PROLOGUE;
}

/* Whether the hook was called from a copy inlined in the code of `frame`, which happens to follow
 * the function's own copy closely. */
static bool is_inlined_in(const tl_open_span *frame, const tl_place *place)
{
    return (place->marker < frame->hook_site && frame->hook_site < place->hook_site) ||
           (place->marker < frame->marker && frame->marker <= place->hook_site);
}

/* The search ends at the function's own return address, so it never leaves the function's frame. */
__attribute__((no_sanitize("address", "thread"))) static bool
is_called_within(const tl_open_span *frame, const tl_place *place)
{
    uintptr_t end = STACK_POINTER(frame->stack);
    const uintptr_t *word = place->position;
    if (end == UINTPTR_MAX)
        return true;
    VALGRIND_DISABLE_ERROR_REPORTING; /* the frame's variables have no values yet */
    while ((uintptr_t)word < end && (*word ^ place->return_address) & ADDRESS_BITS)
        word++;
    VALGRIND_ENABLE_ERROR_REPORTING;
    return (uintptr_t)word < end;
}

const tl_open_span *tl_last_not_unwound(const tl_open_span *top, const tl_place *place)
{
    const tl_open_span *last = top;
    uintptr_t here = (uintptr_t)place->position;
    bool has_own_frame = is_in_prologue(place->marker, place->hook_site);
    for (const tl_open_span *frame = top; place->hook_site && tl_frame_is_function(frame);
         frame--) {
        if (frame->stack == here && frame->hook_site == place->hook_site) {
            last = frame - 1; /* the very same call is being made again */
        } else if (!has_own_frame || is_inlined_in(frame, place)) {
            if (frame->stack > here)
                break;
            has_own_frame = false;
        } else if (is_in_prologue(frame->marker, frame->hook_site)) {
            if (is_called_within(frame, place))
                break;
            last = frame - 1;
        }
    }
    return last;
}
