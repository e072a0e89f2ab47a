/* One line on stderr that says what is being measured, if that is a terminal. */
#ifndef TL_MEASURE_SUITE_PROGRESS_H
#define TL_MEASURE_SUITE_PROGRESS_H

/* `share` of the work is done. */
void tl_progress_show(double share, const char *activity, const char *name);
void tl_progress_clear(void);

#endif
