/* What `tally record` does while its command runs. One thread keeps time: it opens and closes the
 * window of --delay and --duration, and looks at the heaps' live bytes. The other does what may be
 * slow: it loads libc's names, reads and clears away the journals of processes that have ended, and
 * saves the run so far at each --interval. Neither takes a signal. */
#ifndef TL_MEASURE_RECORD_WATCHER_H
#define TL_MEASURE_RECORD_WATCHER_H

#include "measure/record/recording.h"

/* Call it just before the recording's command is run. With none, it only saves what is sampled from
 * outside. Leave the recording's namer alone until the watcher has been stopped. */
int tl_watcher_start(tl_recording *recording, tally_error *err);

/* Returns once its threads have ended. It does nothing if there are none. */
void tl_watcher_stop(tl_recording *recording);

/* Frees what it found, which the recording's run shares. */
void tl_watcher_free(tl_recording *recording);

#endif
