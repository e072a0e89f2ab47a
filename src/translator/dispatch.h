/* Where a thread arrives when it leaves the cache, and how it goes back. */
#ifndef TL_TRANSLATOR_DISPATCH_H
#define TL_TRANSLATOR_DISPATCH_H

#include "translator/thread.h"

_Noreturn void tl_dispatch(tl_thread *thread);

/* These are called with the lock, and release it. */
_Noreturn void tl_continue(tl_thread *thread, uint64_t pc);
_Noreturn void tl_continue_in_cache(tl_thread *thread, uint64_t code);

#endif
