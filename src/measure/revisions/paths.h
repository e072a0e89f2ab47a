/* A scratch checkout is gone by the time anyone reads a run, so the run must not name it. */
#ifndef TL_MEASURE_REVISIONS_PATHS_H
#define TL_MEASURE_REVISIONS_PATHS_H

#include "core/run/run.h"

/* Makes every path in the run that lies under the folder `top` start from there. With NULL, it
 * does nothing. Call it once no more is to be measured or symbolised. */
void tl_run_shorten_paths(tl_run *run, const char *top);

#endif
