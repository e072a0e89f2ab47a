/* How spans join the life of the process, as a client of runtime/process. */
#ifndef TL_RUNTIME_SPAN_LIFETIME_H
#define TL_RUNTIME_SPAN_LIFETIME_H

#include <stdbool.h>

/* Reads the environment, the first time. A span may come before our constructor. */
void tl_span_load(void);

/* Readies the process for a thread's first span. False if spans turn out to be stopped. */
bool tl_span_first_use(void);

#endif
