/* The general path: everything about a thread's open spans that the quick path leaves out. */
#ifndef TL_RUNTIME_SPAN_STACK_H
#define TL_RUNTIME_SPAN_STACK_H

#include "core/base/thread.h"
#include "runtime/span/names.h"
#include "runtime/span/record.h"
#include <tally/span.h>

/* These expect the thread to be busy. */

/* Closes what a longjmp has left behind, and opens a span. False if that takes no frame. */
bool tl_stack_push(tl_span_thread *thread, uint32_t name, tl_place place);

/* Ends the span with this marker, and any above it. False if there is none. */
bool tl_stack_end(tl_span_thread *thread, uintptr_t marker);

/* Opens a span of a task, which sampling has no say in and no longjmp is looked for in. */
bool tl_stack_reopen(tl_span_thread *thread, uint32_t name, uintptr_t marker, uint32_t weight);

/* Lays a floor for a task to run above. It is closed as a span is. */
bool tl_stack_push_floor(tl_span_thread *thread, uintptr_t marker, uint64_t task);

/* The frame with this marker, or NULL. */
tl_open_span *tl_stack_find(const tl_span_thread *thread, uintptr_t marker);

/* Closes every span above `last` as unfinished. */
void tl_stack_abandon(tl_span_thread *thread, const tl_open_span *last);

/* Opens the spans that are open in `old`, as if at the time `since`. */
void tl_stack_inherit(tl_span_thread *thread, const tl_span_thread *old, uint64_t since);

/* Sets up the frames, for spans that run on this machine stack. */
bool tl_stack_open(tl_span_thread *thread, tl_thread_stack stack);

#endif
