/* Finds the entries of a journal. A stray write by the program may have hit it, and its process may
 * have died at any instruction, so no offset or size in it is trusted. */
#ifndef TL_RUNTIME_JOURNAL_READER_H
#define TL_RUNTIME_JOURNAL_READER_H

#include "runtime/journal/layout.h"
#include <stddef.h>

typedef struct tl_journal_view {
    const tl_journal_head *head;
    size_t size; /* of the part that is both mapped and in use */
} tl_journal_view;

/* The entry at an offset, if it is of this kind and has at least `size` bytes; else NULL. */
const void *tl_entry_at(tl_journal_view journal, uint64_t offset, tl_entry_kind kind, size_t size);

/* The next such entry after `previous`, or the first if that is NULL; NULL after the last. */
const void *tl_entry_after(tl_journal_view journal, const void *previous, tl_entry_kind kind,
                           size_t size);

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here */
#define TL_EACH_ENTRY(type, item, journal, kind) \
    for (const type *item = NULL; (item = tl_entry_after(journal, item, kind, sizeof *item));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* `text`, which starts within the entry, if it also ends there; else NULL. */
const char *tl_entry_text(const tl_entry *entry, const char *text);

/* The text of the name entry at an offset, or NULL. */
const char *tl_entry_name(tl_journal_view journal, uint64_t offset);

/* The module that a frame lies in, or NULL; and the frame's address in that module's file. */
const tl_module_entry *tl_frame_module(tl_journal_view journal, uint64_t frame);

/* Whether the entry has room for all the frames that it claims. */
static inline bool tl_stack_is_whole(const tl_stack_entry *stack)
{
    return stack->depth <= TL_DEEPEST_STACK &&
           stack->entry.size >= sizeof *stack + stack->depth * sizeof *stack->frames;
}

static inline uint64_t tl_frame_address(uint64_t frame)
{
    return frame & ((UINT64_C(1) << TL_ADDRESS_BITS) - 1);
}

#endif
