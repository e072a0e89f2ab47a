/* The git repository that holds the present directory: its revisions, and the commits between two.
 * Nothing here writes to it. */
#ifndef TL_MEASURE_REVISIONS_REPOSITORY_H
#define TL_MEASURE_REVISIONS_REPOSITORY_H

#include "core/base/error.h"
#include "core/base/memory.h"

/* How many digits of a commit's id are shown to people. */
enum { TL_SHORT_ID = 9 };

typedef struct tl_repository {
    tl_arena *arena;    /* holds what is found in it */
    const char *top;    /* of the working tree */
    const char *prefix; /* from there to the present directory, as "src/" or "" */
    bool shallow;
} tl_repository;

typedef struct tl_revision {
    const char *commit; /* its full id; NULL for the working tree as it is */
    const char *name;   /* for messages, such as "main (1a2b3c4d5)" */
} tl_revision;

typedef struct tl_commit {
    const char *id, *subject, *author;
    const char *date; /* when it was committed, in ISO 8601 */
    const char *note; /* "" if it has none, or none was asked for */
} tl_commit;

typedef TL_LIST(tl_commit) tl_commits;

int tl_repository_open(tl_repository *repository, tl_arena *arena, tally_error *err);

/* Finds the commit that `name` stands for. A failure says how to fetch it. */
int tl_revision_find(const tl_repository *repository, const char *name, tl_revision *revision,
                     tally_error *err);

/* Finds both ends of BASE..HEAD, or of BASE...HEAD, which starts from their merge base. An end
 * that is empty or left out is HEAD. */
int tl_revision_range_find(const tl_repository *repository, const char *range, tl_revision ends[2],
                           tally_error *err);

/* Lists `head` and its first parents, oldest first. The list starts with the newest of them that
 * `base` has in its history, or if that is NULL, with the oldest that there is. `notes` names the
 * ref to read their notes from, or is NULL. */
int tl_first_parents(const tl_repository *repository, const char *base, const char *head,
                     const char *notes, tl_commits *commits, tally_error *err);

/* A listed commit as a revision, named by its short id and its subject. */
tl_revision tl_commit_revision(tl_arena *arena, const tl_commit *commit);

#endif
