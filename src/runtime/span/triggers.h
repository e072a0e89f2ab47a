/* Reports that the program does not ask for itself: on signals, and at an interval. */
#ifndef TL_RUNTIME_SPAN_TRIGGERS_H
#define TL_RUNTIME_SPAN_TRIGGERS_H

#include <stdbool.h>

/* Calls `report` on this signal, unless the program handles it. */
void tl_trigger_on_signal(int number, void (*report)(bool last));

/* Calls `report` on SIGINT and SIGTERM, where they would end the program, and then lets them. */
void tl_trigger_on_death(void (*report)(bool last));

/* Whether a program that was not written for us should be told that this handler is SIG_DFL. */
bool tl_trigger_is_hidden(void (*handler)(int));

/* Starts the thread for TALLY_INTERVAL and TALLY_BASELINE=1, if either is set. */
void tl_background_start(void);

#endif
