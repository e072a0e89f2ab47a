/* Tells a signal that was sent to our whole process group from one that was sent to us alone.
 *
 * The kernel does not say which it was, so a second process in the group, the witness, reports the
 * signals that it gets. It is a shell and not a fork of tally, so that `pkill tally` and
 * `kill $(pidof tally)` pass it by. */
#ifndef TL_MEASURE_CHILD_WITNESS_H
#define TL_MEASURE_CHILD_WITNESS_H

#include <stdbool.h>
#include <stddef.h>

/* Only the first call does anything. The witness is ready when it returns. */
void tl_witness_start(const int *signals, size_t count);

/* Whether the group got the signal that is being handled; false if there is no witness. Call it
 * with all signals blocked. Async-signal-safe, like the next. */
bool tl_witness_saw(int number);

void tl_witness_stop(void);

#endif
