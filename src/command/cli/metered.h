/* The report that `stat` and `record` give of a whole command. */
#ifndef TL_COMMAND_CLI_METERED_H
#define TL_COMMAND_CLI_METERED_H

#include "core/view/view.h"
#include "measure/stat/metered.h"

/* Saves the run, unless `out` is NULL, and prints it on stderr. Returns our own exit status. */
int tl_metered_report(const tl_child *child, tl_run *run, const char *out, const tl_view *view);

#endif
