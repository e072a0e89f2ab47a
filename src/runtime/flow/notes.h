/* The latest few pieces of text. Any thread may add one, and none ever waits. */
#ifndef TL_RUNTIME_FLOW_NOTES_H
#define TL_RUNTIME_FLOW_NOTES_H

#include "runtime/span/state.h"

enum { TL_KEPT_NOTES = 4, TL_NOTE_BYTES = 80 };

/* Start from {0}. */
typedef struct tl_notes {
    _Atomic uint64_t next;
    struct tl_note_slot {
        _Atomic uint64_t version; /* twice the note's number, plus 2; odd while it is written */
        _Atomic uint64_t time, words[TL_NOTE_BYTES / sizeof(uint64_t)];
    } slots[TL_KEPT_NOTES];
} tl_notes;

void tl_notes_add(tl_notes *notes, uint64_t now, const char *text);
void tl_notes_forget(tl_notes *notes);

/* Age 0 is the latest. `start` is the epoch's. False if there is none, or it is being written. */
bool tl_notes_read(tl_arena *arena, const tl_notes *notes, unsigned age, uint64_t start,
                   tl_run_note *note);

#endif
