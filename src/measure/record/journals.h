/* The journals that a command's processes left in a recording's folder. */
#ifndef TL_MEASURE_RECORD_JOURNALS_H
#define TL_MEASURE_RECORD_JOURNALS_H

#include "core/base/memory.h"
#include "runtime/journal/reader.h"

/* Journals that should have been there. */
typedef struct tl_journal_losses {
    uint64_t unreadable;    /* damaged, or never begun for want of room */
    uint64_t other_release; /* written by a static library of another release */
} tl_journal_losses;

/* The names in the folder that end so, sorted. Each starts with its process's pid. */
tl_strings tl_recorded_files(tl_arena *arena, const char *folder, const char *extension);

/* Opens one of them, if it is a plain file. A process that changed its user may have put anything
 * there. Returns a descriptor, or -1. */
int tl_recorded_file_open(const char *folder, const char *name);

/* Calls `visit` with each journal of a kind. It is mapped only for the length of the call. The
 * losses that are returned are those of every kind. */
tl_journal_losses tl_journals_each(const char *folder, tl_journal_kind kind,
                                   void (*visit)(tl_journal_view journal, void *context),
                                   void *context);

#endif
