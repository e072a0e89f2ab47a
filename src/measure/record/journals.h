/* The journals that a command's processes keep in a recording's folder.
 *
 * They are read as copies, since their processes may still be writing to them. */
#ifndef TL_MEASURE_RECORD_JOURNALS_H
#define TL_MEASURE_RECORD_JOURNALS_H

#include "core/base/memory.h"
#include "runtime/journal/entries.h"
#include "runtime/journal/reader.h"

/* Journals that should have been there. */
typedef struct tl_journal_losses {
    uint64_t unreadable;    /* damaged, or never begun for want of room */
    uint64_t other_release; /* written by a static library of another release */
} tl_journal_losses;

static inline void tl_journal_losses_add(tl_journal_losses *sum, tl_journal_losses more)
{
    sum->unreadable += more.unreadable;
    sum->other_release += more.other_release;
}

/* The names in the folder that end so, sorted. Each starts with its process's pid. */
tl_strings tl_recorded_files(tl_arena *arena, const char *folder, const char *extension);

/* Opens one of them with O_RDONLY or O_RDWR, if it is a plain file. A process that changed its user
 * may have put anything there. Returns a descriptor, or -1. */
int tl_recorded_file_open(const char *folder, const char *name, int access);

/* Where one journal lies. */
typedef struct tl_journal_place {
    const char *file;
    int fd;
    uint64_t inode, number; /* of the file, and of the place in it */
    const tl_journal_head *head;
    size_t size; /* of the part in use */
} tl_journal_place;

typedef void tl_place_visitor(const tl_journal_place *place, void *context);

/* Calls `visit` for each journal, with its file open for `access`. Nothing that it is given
 * outlasts the call. */
tl_journal_losses tl_journals_each(const char *folder, int access, tl_place_visitor *visit,
                                   void *context);

/* The journal itself, to write to; or NULL. The caller unmaps its `size` bytes. */
tl_journal_head *tl_journal_map(const tl_journal_place *place);

typedef struct tl_journal_copy {
    tl_journal_head *head;           /* its `used` is the size of the copy */
    const tl_process_entry *process; /* only a journal of the kind TL_JOURNAL_PROCESS has one */
    bool is_running;                 /* its process had yet to end, or to become another program */
    bool is_partial; /* what it had counted before a window opened has been taken from it */
} tl_journal_copy;

/* The journal as it is now, in the arena. It has no head if it cannot be read. */
tl_journal_copy tl_journal_copy_of(tl_arena *arena, const tl_journal_place *place);

/* Some journals as they were at one time. Start from {0}, and free the arena in the end. */
typedef struct tl_journal_set {
    tl_arena arena;
    TL_LIST(tl_journal_copy) copies;
    tl_journal_losses losses;
    uint64_t time;
} tl_journal_set;

/* Adds one journal, as that of a process that has ended. */
void tl_journal_set_add(tl_journal_set *set, const tl_journal_place *place);

/* Fills the set with every journal in the folder. */
void tl_journal_set_take(tl_journal_set *set, const char *folder);

/* Finds out which of those are of programs that are running. */
void tl_journal_set_mark_running(tl_journal_set *set);

static inline tl_journal_view tl_copy_view(const tl_journal_head *copy)
{
    return (tl_journal_view){copy, copy->used};
}

/* Whether a pid from a journal, which may be any number, is that of a running process. */
bool tl_recorded_pid_is_alive(uint64_t pid);

/* Whether no process has it, not even a zombie, which may have threads that are still running. */
bool tl_recorded_pid_is_gone(uint64_t pid);

#endif
