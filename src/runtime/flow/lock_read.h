/* Reads a journal's locks into a run. The process does this for its own reports, and `tally record`
 * does it once the command has ended. It never calls malloc. */
#ifndef TL_RUNTIME_FLOW_LOCK_READ_H
#define TL_RUNTIME_FLOW_LOCK_READ_H

#include "core/run/flow.h"
#include "runtime/flow/lock_entries.h"
#include "runtime/journal/reader.h"

typedef struct tl_lock_reader {
    tl_journal_view journal;
    tl_arena *arena;
    uint64_t generation; /* the process's */
    uint64_t ended;      /* the monotonic time to measure open waits to; 0 if it is unknown */
    /* Gives `row` its name and site, in memory that lasts. A row with no name is left out. */
    void (*name)(const struct tl_lock_reader *reader, const tl_lock_entry *lock, tl_run_lock *row);
    void *context;
} tl_lock_reader;

/* Adds each lock to the row of its name. */
void tl_locks_read(const tl_lock_reader *reader, tl_run_flow *flow);

enum { TL_LOCK_NAME_SIZE = 300 };

/* Names a static lock from the symbols in `file`, which may be NULL: "table_lock", "server+40" for
 * a member, or TL_OTHER_LOCKS if the entry covers several variables. False if it has no symbol. */
bool tl_lock_symbol(const char *file, const tl_lock_entry *lock, char name[TL_LOCK_NAME_SIZE]);

#endif
