/* Writers release and readers acquire every word, as in history.c. */
#include "runtime/flow/notes.h"

#include "core/base/strings.h"
#include "runtime/flow/history.h"
#include <string.h>

void tl_notes_add(tl_notes *notes, uint64_t now, const char *text)
{
    uint64_t words[TL_COUNT(notes->slots[0].words)] = {0};
    size_t length = text ? tl_utf8_cut(text, strnlen(text, TL_NOTE_BYTES - 1)) : 0;
    if (length)
        memcpy(words, text, length);
    uint64_t number = notes->next++;
    struct tl_note_slot *slot = &notes->slots[number % TL_KEPT_NOTES];
    uint64_t version = TL_GET(slot->version);
    if (version % 2 || version > 2 * number ||
        !atomic_compare_exchange_strong(&slot->version, &version, 2 * number + 1))
        return;
    TL_RELEASE(slot->time, now);
    for (size_t i = 0; i < TL_COUNT(words); i++)
        TL_RELEASE(slot->words[i], words[i]);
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
    uint64_t next = notes->next, number = next - 1 - age, words[TL_COUNT(notes->slots[0].words)];
    const struct tl_note_slot *slot = &notes->slots[number % TL_KEPT_NOTES];
    if (next <= age || TL_ACQUIRE(slot->version) != 2 * number + 2)
        return false;
    note->time = tl_ns_since_start(TL_ACQUIRE(slot->time), start);
    for (size_t i = 0; i < TL_COUNT(words); i++)
        words[i] = TL_ACQUIRE(slot->words[i]);
    if (TL_ACQUIRE(slot->version) != 2 * number + 2)
        return false;
    note->text = tl_arena_copy(arena, (const char *)words);
    return true;
}
