/* Reports on signals. We only ever take a signal that has its default action. */
#ifndef TL_RUNTIME_PROCESS_SIGNALS_H
#define TL_RUNTIME_PROCESS_SIGNALS_H

#include <stdbool.h>

/* Reports on this signal, and lets the program carry on. Complains if the program has taken it. */
void tl_signals_report_on(int number);

/* Reports on SIGINT and SIGTERM, where they would end the program, and then lets them. */
void tl_signals_report_before_death(void);

/* Whether a program that was not written for us should be told that this handler is SIG_DFL. */
bool tl_trigger_is_hidden(void (*handler)(int));

/* The last report, for a process that is about to call _exit. A signal handler may call it. */
void tl_span_report_last(void);

#endif
