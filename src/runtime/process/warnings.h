/* Warnings that hold for the rest of the process's life, and so go into every report. */
#ifndef TL_RUNTIME_PROCESS_WARNINGS_H
#define TL_RUNTIME_PROCESS_WARNINGS_H

#include "core/run/run.h"

/* Keeps a warning, unless it is a repeat or eight are kept already. It takes no lock. */
void tl_process_warn(const char *format, ...) TL_PRINTF(1, 2);

void tl_warnings_add_to_run(tl_run *run);

#endif
