/* From the state that a signal interrupted to the state that the program would have had. */
#ifndef TL_TRANSLATOR_RECOVER_H
#define TL_TRANSLATOR_RECOVER_H

#include "translator/thread.h"

#include <ucontext.h>

/* Rewrites the context, copies its registers to the thread, and corrects the thread's counts for
 * the part of a block that has not run. */
void tl_recover(tl_thread *thread, mcontext_t *context);

#endif
