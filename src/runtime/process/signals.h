/* Reports on signals. We only ever take a signal that has its default action. */
#ifndef TL_RUNTIME_PROCESS_SIGNALS_H
#define TL_RUNTIME_PROCESS_SIGNALS_H

#include <stdbool.h>

/* Reports on this signal, and lets the program carry on. Complains if the program has taken it. */
void tl_signals_report_on(int number);

/* Reports on SIGINT and SIGTERM, where they would end the program, and then lets them. */
void tl_signals_report_before_death(void);

/* If another thread is reporting before a death, dies of its signal. Otherwise an exit that began
 * meanwhile could end the process first, and with another status. */
void tl_signals_die_if_due(void);

/* Removes our handlers. */
void tl_signals_give_back(void);

/* The same for SIGINT and SIGTERM alone, which are then never taken again. */
void tl_signals_give_back_fatal(void);

#endif
