/* The terminal of `tally top`. */
#ifndef TL_COMMAND_TOP_SCREEN_H
#define TL_COMMAND_TOP_SCREEN_H

#include "command/top/watch.h"

/* Tells, before a command is started, whether there will be a screen to show it on. */
int tl_screen_check(tally_error *err);

/* Shows the watch until the user quits. */
int tl_screen_run(tl_watch *watch, tally_error *err);

#endif
