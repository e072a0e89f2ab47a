/* Following a file of snapshots, and the program behind it. */
#ifndef TL_COMMAND_TOP_WATCH_H
#define TL_COMMAND_TOP_WATCH_H

#include "command/top/locate.h"
#include <sys/stat.h>

typedef struct tl_watch {
    /* Set by the caller. */
    char path[PATH_MAX];
    pid_t pid; /* 0 if only the file is known */
    bool is_child;
    /* Set here. A run that has not been read has no format. */
    tl_run latest, earlier;
    struct stat seen;
    tally_error trouble; /* why the file could not be read, the last time that it changed */
    int interruption;    /* the signal that closed the screen, or 0 */
} tl_watch;

/* Whether the file has changed since the last look. A poll then reads only a later version. */
bool tl_watch_look(tl_watch *watch);

/* Reads the file if it has changed. True if that gave a new run. */
bool tl_watch_poll(tl_watch *watch);

/* How the program is, in a few words. */
const char *tl_watch_state(tl_arena *arena, const tl_watch *watch);

void tl_watch_free(tl_watch *watch);

#endif
