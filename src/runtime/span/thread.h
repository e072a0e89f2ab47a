/* The life of a thread's state: made at its first span, made anew after a reset, and freed at its
 * end. */
#ifndef TL_RUNTIME_SPAN_THREAD_H
#define TL_RUNTIME_SPAN_THREAD_H

#include "core/base/thread.h"
#include "runtime/span/setup.h"

/* Set by a span that begins while none are recorded. */
extern _Atomic bool tl_span_ran;

/* Its state has been retired, and nothing would free another. An allocator may still take locks. */
TL_LOCAL_DECLARE(bool, tl_thread_has_ended);

/* The calling thread's state, up to date, marked busy and suspended from exact counting. NULL if
 * it is busy already, memory is out, or it has none and `create` is false. */
tl_span_thread *tl_thread_claim(bool create);

/* Ends a claim. It ignores NULL. */
void tl_thread_release(tl_span_thread *thread);

/* A state for the calling thread that is on no list, for spans that run on `stack`. It is made in
 * `room`, which it takes over, unless that is NULL. NULL when memory is out. */
tl_span_thread *tl_thread_make(tl_span_thread *room, const tl_setup *setup, tl_thread_stack stack);
void tl_thread_free(tl_span_thread *thread);

/* Closes the calling thread's open spans as it ends. In the last round, its figures are kept and
 * its state is freed. */
void tl_thread_ends(bool last_round);

/* False for a token from before a fork. */
bool tl_token_is_ours(uintptr_t token);

#endif
