/* libtally-follow, which `tally record` preloads beside its other libraries. It notes the programs
 * that a process starts and the children that it waits for, since one that cannot load our
 * libraries cannot speak for itself. The notes go into the journal, so they need no descriptor.
 *
 * The hooks may run after vfork or in a signal handler, so they take no lock and call no malloc. */
#ifndef TL_RUNTIME_PRELOAD_FOLLOW_H
#define TL_RUNTIME_PRELOAD_FOLLOW_H

#include "runtime/journal/handover.h"

/* Notes a program that is about to be started with this environment. `searches` says that a name
 * with no slash is sought in PATH. Returns the note, which has no pid yet, or NULL. Keeps errno. */
tl_start_entry *tl_follow_note(const char *path, bool searches, char *const *environment);

/* Whether the loader of a new program could still read our libraries. After chroot or a change of
 * user it may not, and would complain on the program's stderr. Nor is it safe under a seccomp
 * filter that forbids the calls that they make as they start. Keeps errno. */
bool tl_follow_can_preload(void);

/* The place of LD_PRELOAD in an environment, if it names our libraries; else NULL. */
char *const *tl_follow_find_preload(char *const *environment);

/* Copies that setting without our libraries. `to` must be as long as it is. */
void tl_follow_remove_preloads(char *to, const char *setting);

#endif
