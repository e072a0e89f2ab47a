/* How a process hands its data to `tally record`: it keeps them in a journal, a mapped file that is
 * whole at every moment. The file is made before main, and forked children take places in it.
 * Nothing is opened or written later, so it does not matter if the program then changes its user
 * or its root, forbids itself to open files, or is killed.
 *
 * Outside a recording the journal is private memory, made when a lock first needs it. */
#ifndef TL_RUNTIME_JOURNAL_HANDOVER_H
#define TL_RUNTIME_JOURNAL_HANDOVER_H

#include "core/run/run.h"
#include "runtime/journal/entries.h"
#include "runtime/journal/journal.h"
#include "runtime/process/copies.h"

typedef struct tl_handover {
    tl_journal *journal;
    tl_process_entry *process;
} tl_handover;

/* This process's journal, which is made if need be; NULL if there is no memory for one. The first
 * call in a program takes 5 KiB of stack. */
TL_SHARED const tl_handover *tl_handover_get(void) TL_OF_THIS_RELEASE(tl_handover_get);

/* The same, but NULL if there is none yet. */
TL_SHARED const tl_handover *tl_handover_find(void) TL_OF_THIS_RELEASE(tl_handover_find);

/* Makes the journal now, if the process is being recorded. Call it as the library loads. */
void tl_handover_load(void);

/* Notes that a run is due from this process, so that its loss will show. */
void tl_handover_announce(void);

/* Hands over a run, in place of any earlier one. False if the process is not being recorded, or
 * there is no room. Calls must not overlap. It is safe in a signal handler. */
bool tl_handover_save(const tl_run *run);

/* For the hooks on _exit and exec, which run no exit handlers: has the process hand over its run
 * now, if one is due. It does nothing in the child of a vfork, and is safe in a signal handler. */
TL_SHARED void tl_handover_before_leaving(bool for_good);

#endif
