/* The one thread that we may start, for TALLY_INTERVAL and TALLY_BASELINE=1. */
#ifndef TL_RUNTIME_PROCESS_BACKGROUND_H
#define TL_RUNTIME_PROCESS_BACKGROUND_H

/* Starts it, if the settings ask for either. It has every signal blocked. */
void tl_background_start(void);

/* In a copy that can be unloaded, ends it and waits for that. Otherwise exit never waits for it. */
void tl_background_stop(void);

/* Its thread id, or 0. Reports leave it out. */
int tl_background_id(void);

#endif
