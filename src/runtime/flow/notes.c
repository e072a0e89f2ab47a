#include "runtime/flow/notes.h"

#include "runtime/flow/history.h"
#include "runtime/span/words.h"

void tl_notes_add(tl_notes *notes, uint64_t now, const char *text)
{
    uint64_t number = notes->next++;
    struct tl_note_slot *slot = &notes->slots[number % TL_KEPT_NOTES];
    uint64_t version = TL_GET(slot->version);
    if (version % 2 || version > 2 * number ||
        !atomic_compare_exchange_strong(&slot->version, &version, 2 * number + 1))
        return;
    TL_RELEASE(slot->time, now);
    tl_words_store_text(slot->words, text, TL_NOTE_BYTES);
    TL_RELEASE(slot->version, 2 * number + 2);
}

void tl_notes_forget(tl_notes *notes)
{
    for (size_t i = 0; i < TL_KEPT_NOTES; i++)
        notes->slots[i].version = 0;
}

bool tl_notes_read(tl_arena *arena, const tl_notes *notes, unsigned age, uint64_t start,
                   tl_run_note *note)
{
    uint64_t next = notes->next, number = next - 1 - age;
    const struct tl_note_slot *slot = &notes->slots[number % TL_KEPT_NOTES];
    if (next <= age || TL_ACQUIRE(slot->version) != 2 * number + 2)
        return false;
    note->time = tl_ns_since_start(TL_ACQUIRE(slot->time), start);
    char text[TL_NOTE_BYTES];
    tl_words_load(text, slot->words, sizeof text);
    if (TL_ACQUIRE(slot->version) != 2 * number + 2)
        return false;
    note->text = tl_arena_copy(arena, text);
    return true;
}
