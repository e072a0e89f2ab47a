/* What the tally command does about signals.
 *
 * While a wrapped command runs, tally stands in for it. A signal sent to tally alone is passed on,
 * and one sent to the whole process group is not, since the command has it already. If the command
 * is suspended, so is tally, and if it dies of a signal, tally reports and dies of the same one.
 *
 * At any other time, a signal that would end tally is an interruption. The handler ends the owned
 * children and their descendants, has the scratch folders removed, and dies of the signal. It never
 * returns, so no verdict or baseline can come from a measurement that was cut short.
 *
 * Only the command takes signals over. A benchmark program that drives its own workers keeps its
 * own dispositions, and there the functions for child.c leave everything as it is. */
#ifndef TL_MEASURE_CHILD_SIGNALS_H
#define TL_MEASURE_CHILD_SIGNALS_H

#include "measure/child/child.h"
#include <signal.h>

/* Call it first in main. Children are then started and stopped on that thread alone. */
void tl_signals_take_over(void);

/* Call it last. If `exit_status` says that the wrapped command died of a signal, so do we. */
void tl_signals_finish(int exit_status);

/* The signal by which a wrapped command was asked to end, or 0. It may have carried on. */
int tl_signals_request_to_end(void);

/* Acts as on an interruption by this signal. It is for code that catches signals itself, to put
 * something right first. No core is dumped. Async-signal-safe. */
_Noreturn void tl_signals_die_of(int number);

/* The rest is for child.c, which calls the first four in this order. `mask` is the one that the
 * thread had before it blocked every signal for the fork. */
void tl_signals_expect_child(tl_child_role role);
void tl_signals_hand_down(tl_child_role role, const sigset_t *mask); /* in the child */
void tl_signals_add_child(const tl_child *child, sigset_t *mask);
void tl_signals_remove_child(const tl_child *child);

/* The wrapped command has been stopped by this signal. */
void tl_signals_follow_stop(pid_t pid, int number);

#endif
