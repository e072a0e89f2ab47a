#include "runtime/span/functions.h"

#include "runtime/process/copies.h"
#include "runtime/process/own_stack.h"
#include "runtime/process/unloading.h"
#include "runtime/span/enter.h"
#include "runtime/span/function_symbols.h"
#include "runtime/span/names.h"
#include "runtime/span/readings.h"
#include "runtime/span/thread.h"
#include "runtime/stacks/object.h"

enum { SLOT_BITS = 16, SLOTS = 1 << SLOT_BITS, FILTERED = -1 };

typedef struct known_function {
    _Atomic uintptr_t address;
    _Atomic int32_t name; /* 0 until it has been looked up */
} known_function;

static known_function *_Atomic known; /* SLOTS of them, mapped when the first function is called */
static _Atomic unsigned known_count;

/* Finds the slot that holds the address and returns true, or else the free one where it belongs. */
TL_INLINE bool find_slot(known_function *table, const void *function, known_function **slot)
{
    uint64_t at = (uintptr_t)function * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
    for (;; at = (at + 1) % SLOTS) {
        *slot = &table[at];
        uintptr_t address = TL_GET((*slot)->address);
        if (TL_LIKELY(address == (uintptr_t)function))
            return true;
        if (!address)
            return false;
    }
}

/* The acquires pair with `make_table` and `remember`. */
TL_INLINE int32_t known_name(const void *function)
{
    known_function *table = TL_ACQUIRE(known), *slot;
    return TL_LIKELY(table) && find_slot(table, function, &slot) ? TL_ACQUIRE(slot->name) : 0;
}

static void remember(const void *function, int32_t name)
{
    known_function *slot;
    uintptr_t address;
    do {
        find_slot(known, function, &slot);
        address = 0;
    } while (!atomic_compare_exchange_strong(&slot->address, &address, (uintptr_t)function) &&
             address != (uintptr_t)function);
    known_count += !address;
    TL_RELEASE(slot->name, name);
}

/* Each keeps its slot, and is looked up again if other code is called at its address. */
static void forget_unloaded(TL_UNUSED void *unused)
{
    bool any = false;
    tl_object object;
    for (known_function *slot = known; slot < known + SLOTS; slot++) {
        if (TL_GET(slot->name) && !tl_object_find(TL_GET(slot->address), &object)) {
            TL_SET(slot->name, 0);
            any = true;
        }
    }
    if (any)
        tl_function_symbols_forget();
}

static void after_dlclose(void)
{
    tl_span_thread *thread = tl_thread_claim(false);
    tl_own_work_begin(thread);
    tl_on_largest_stack(forget_unloaded, NULL);
    tl_own_work_end(thread);
    tl_thread_release(thread);
}

static bool make_table(void)
{
    known_function *none = NULL, *table = tl_map(SLOTS * sizeof *table);
    if (!table)
        return false;
    tl_touch((const _Atomic uint32_t *)&table->name, SLOTS * sizeof *table - sizeof table->address);
    if (!atomic_compare_exchange_strong(&known, &none, table))
        tl_unmap(table, SLOTS * sizeof *table);
    static tl_unload_listener listener = {.after_dlclose = after_dlclose};
    tl_listen_for_unloads(&listener);
    return true;
}

static uint32_t name_function(tl_span_thread *thread, const void *function)
{
    int32_t name = known_name(function);
    if (!name && known_count >= SLOTS / 4 * 3)
        return TL_OTHER_NAMES;
    if (!name) {
        tl_own_work_begin(thread);
        name = (int32_t)tl_function_look_up(function);
        if (known || make_table())
            remember(function, name ? name : FILTERED);
        tl_own_work_end(thread);
    }
    return name == FILTERED ? 0 : (uint32_t)name;
}

TL_INLINE tl_place place_of(void *function, const void *stack, void *hook_site,
                            void *return_address)
{
    return (tl_place){TL_FUNCTION, (uintptr_t)function, stack, (uintptr_t)hook_site,
                      (uintptr_t)return_address};
}

TL_NOINLINE void tl_function_enter(void *function, const void *stack, void *hook_site,
                                   void *return_address)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner && &tl_span_runtime_2)
        tl_span_runtime_2.function_enter(function, stack, hook_site, return_address);
    else if (owner)
        owner->function_enter(function, stack);
    else if (known_name(function) != FILTERED)
        tl_general_enter(name_function, function,
                         place_of(function, stack, hook_site, return_address));
}

TL_NOINLINE void tl_function_exit(void *function)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        owner->function_exit(function);
    else if (known_name(function) != FILTERED)
        tl_general_leave((uintptr_t)function, TL_FUNCTION);
}

void __cyg_profile_func_enter(void *function, void *call_site)
{
    tl_span_thread *thread = tl_quick_thread();
    int32_t name = thread ? known_name(function) : 0;
    tl_place place = place_of(function, TL_CALLER_STACK(), __builtin_return_address(0), call_site);
    bool is_done = TL_LIKELY(name > 0) ? tl_quick_enter(thread, (uint32_t)name, place, true)
                                       : name == FILTERED;
    if (!is_done)
        tl_function_enter(function, place.position, __builtin_return_address(0), call_site);
}

void __cyg_profile_func_exit(void *function, TL_UNUSED void *call_site)
{
    const tl_span_thread *thread = TL_MINE(tl_this_thread);
    if ((thread && thread->excess) || !tl_quick_leave((uintptr_t)function))
        tl_function_exit(function);
}
