/* Putting a handler of ours in the place of a signal's default action, out of the host's sight.
 *
 * Programs look before they set a handler, and some leave a signal alone if it seems to be taken.
 * So with glibc we define sigaction, signal and the other calls that report a handler. They do as
 * libc's do, except that ours is reported as SIG_DFL, and comes back when SIG_DFL is restored. */
#ifndef TL_RUNTIME_PROCESS_DISPOSITIONS_H
#define TL_RUNTIME_PROCESS_DISPOSITIONS_H

#include <stdbool.h>

typedef void tl_signal_handler(int);

enum { TL_HIGHEST_SIGNAL = 128 };

/* Sets the handler, which runs with signals blocked. False if the action is not the default. */
bool tl_disposition_take(int number, tl_signal_handler *handler);

/* Whether the handler that we set for this signal is still in place. */
bool tl_disposition_is_ours(int number);

/* Restores the default action if our handler is in place, and never sets ours again. */
void tl_disposition_give_back(int number);

/* Whether the host's calls come to this copy's definitions first. They do not if it was loaded with
 * dlopen, or only as a dependency of another library. It is settled as this copy loads. */
bool tl_dispositions_are_hidden(void);

#endif
