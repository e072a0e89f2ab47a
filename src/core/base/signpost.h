/* Shows `tally top PID` which file a process saves its snapshots in. Its environment would not do,
 * since servers write their titles over that.
 *
 * The sign is a page of an empty file that is named after that one, and removed at once. Its name
 * stays in /proc/PID/maps, and takes no descriptor and no call that saving does not make anyway. */
#ifndef TL_CORE_BASE_SIGNPOST_H
#define TL_CORE_BASE_SIGNPOST_H

#include <sys/types.h>

/* The sign's name is the file's, then one of these, then the pid that the snapshots are of. */
#define TL_SIGN_OF_OWN_RUN ".tally-own-"
#define TL_SIGN_OF_RECORDING ".tally-of-"

/* It does nothing where it cannot. Forked children do not inherit it. May change errno. */
void tl_signpost_put(const char *path, const char *kind, pid_t subject);

#endif
