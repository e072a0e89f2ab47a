/* The git notes in which history is kept. Writers may race, here or in other clones, and none loses
 * a line to another. */
#ifndef TL_COMMAND_HISTORY_STORE_H
#define TL_COMMAND_HISTORY_STORE_H

#include "command/history/note.h"
#include "measure/revisions/repository.h"

#define TL_NOTES_REF "refs/notes/tally"

/* Adds records to a commit's note. An interruption leaves none half written. */
int tl_store_add(const tl_repository *repository, const char *commit, const tl_note_record *records,
                 size_t count, tally_error *err);

/* `action` is "fetch", to merge a remote's notes into ours, if it has any; or "push", to do that
 * and then give it ours. An empty `remote` is origin. */
int tl_store_exchange(const tl_repository *repository, const char *action, const char *remote,
                      tally_error *err);

#endif
