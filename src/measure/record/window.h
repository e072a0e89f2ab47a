/* --delay and --duration for what a process records of itself. The hooks run all along, and a
 * journal's figures for a window are its copy from the window's end, less its copy from the start.
 */
#ifndef TL_MEASURE_RECORD_WINDOW_H
#define TL_MEASURE_RECORD_WINDOW_H

#include "measure/record/journals.h"

/* Copies every journal into `before`, and has each heap look for its peak afresh. */
void tl_window_open(tl_journal_set *before, const char *folder);

/* Takes from each journal of `set` what it had in `before`. Live bytes are levels, and stay. */
void tl_window_subtract(tl_journal_set *set, const tl_journal_set *before);

#endif
