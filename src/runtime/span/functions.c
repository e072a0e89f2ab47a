#include "runtime/span/functions.h"

#include "runtime/process/copies.h"
#include "runtime/span/enter.h"
#include "runtime/span/function_names.h"
#include "runtime/span/names.h"
#include "runtime/span/readings.h"

enum { SLOT_BITS = 16, SLOTS = 1 << SLOT_BITS, FILTERED = -1 };

typedef struct known_function {
    _Atomic uintptr_t address;
    _Atomic int32_t name; /* 0 until it has been looked up */
} known_function;

static known_function known[SLOTS];
static _Atomic unsigned known_count;

/* The slot that holds the address, or else the free one where it belongs. */
TL_INLINE known_function *slot_of(const void *function)
{
    uint64_t at = (uintptr_t)function * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
    for (;; at = (at + 1) % SLOTS) {
        uintptr_t address = TL_GET(known[at].address);
        if (TL_LIKELY(address == (uintptr_t)function) || !address)
            return &known[at];
    }
}

TL_INLINE int32_t known_name(const void *function)
{
    const known_function *slot = slot_of(function);
    int32_t name = TL_ACQUIRE(slot->name); /* pairs with the release in `remember` */
    return TL_GET(slot->address) == (uintptr_t)function ? name : 0;
}

static void remember(const void *function, int32_t name)
{
    known_function *slot;
    uintptr_t address;
    do {
        slot = slot_of(function);
        address = 0;
    } while (!atomic_compare_exchange_strong(&slot->address, &address, (uintptr_t)function) &&
             address != (uintptr_t)function);
    known_count += !address;
    TL_RELEASE(slot->name, name);
}

static uint32_t name_function(tl_span_thread *thread, const void *function)
{
    int32_t name = known_name(function);
    if (!name && known_count >= SLOTS / 4 * 3)
        return TL_OTHER_NAMES;
    if (!name) {
        tl_own_work_begin(thread);
        if (!known_count)
            tl_touch((const _Atomic uint32_t *)&known[0].name, sizeof known);
        name = (int32_t)tl_function_name(function);
        remember(function, name ? name : FILTERED);
        tl_own_work_end(thread);
    }
    return name == FILTERED ? 0 : (uint32_t)name;
}

TL_INLINE tl_place place_of(const void *function, const void *stack)
{
    return (tl_place){TL_FUNCTION, (uintptr_t)function, stack};
}

TL_NOINLINE void tl_function_enter(void *function, const void *stack)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        owner->function_enter(function, stack);
    else if (known_name(function) != FILTERED)
        tl_general_enter(name_function, function, place_of(function, stack));
}

TL_NOINLINE void tl_function_exit(void *function)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        owner->function_exit(function);
    else if (known_name(function) != FILTERED)
        tl_general_leave((uintptr_t)function, TL_FUNCTION);
}

void __cyg_profile_func_enter(void *function, TL_UNUSED void *call_site)
{
    tl_span_thread *thread = tl_quick_thread();
    int32_t name = thread ? known_name(function) : 0;
    tl_place place = place_of(function, TL_CALLER_STACK());
    if (name != FILTERED && (!name || !tl_quick_enter(thread, (uint32_t)name, place, true)))
        tl_function_enter(function, place.position);
}

void __cyg_profile_func_exit(void *function, TL_UNUSED void *call_site)
{
    const tl_span_thread *thread = TL_MINE(tl_this_thread);
    if ((thread && thread->excess) || !tl_quick_leave((uintptr_t)function))
        tl_function_exit(function);
}
