/* Hears of each library that is loaded, after it is relocated and before its constructors run.
 *
 * The start-up code that compilers link into every program and library calls __gmon_start__ if any
 * object defines it. A hook on dlopen would not do: the loader searches the RUNPATH of dlopen's
 * caller, and a plug-in's constructors would already have run when the call returned.
 *
 * Each preloaded library has a copy of this file, and the first one is called. A program that was
 * built with -pg has its own definition, and then we hear of nothing after start-up. */
#include "runtime/stacks/loaded.h"

#pragma weak tl_heap_code_loaded

TL_SHARED void __gmon_start__(void); /* NOLINT(bugprone-reserved-identifier) */

void __gmon_start__(void) /* NOLINT(bugprone-reserved-identifier) */
{
    const void *caller = __builtin_return_address(0);
    tl_loaded_note(caller);
    if (tl_heap_code_loaded)
        tl_heap_code_loaded(caller);
}
