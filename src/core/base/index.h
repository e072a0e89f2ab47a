/* The one growing hash table. It numbers distinct keys from 0, in the order that they come, so a
 * list kept beside it holds the values. A key is a string, which may be "", and a number.
 *
 * Its memory comes from an arena, never from malloc. It does no locking. */
#ifndef TL_CORE_BASE_INDEX_H
#define TL_CORE_BASE_INDEX_H

#include "core/base/memory.h"
#include <stdint.h>

typedef struct tl_index_key {
    const char *text; /* not copied */
    uint64_t number, hash;
} tl_index_key;

/* Start from {.arena = arena}. */
typedef struct tl_index {
    tl_arena *arena;
    TL_LIST(tl_index_key) keys;
    uint32_t *slots; /* each is a place in `keys` plus one, or 0 while it is free */
    size_t slot_count;
} tl_index;

/* The key's place, which for a new key is the count before it; 0 if the arena fails. */
size_t tl_index_of(tl_index *index, const char *text, uint64_t number);

/* The key's place, or -1 if it was never added. */
int64_t tl_index_find(const tl_index *index, const char *text, uint64_t number);

/* The key's value in `list`, a TL_LIST that only this macro grows. A new key's value is zeroed.
 * Yields NULL when out of memory, and the address is valid until the next key is added. */
#define TL_INDEXED(index, list, text, number) \
    (TL_AS_ITEM(list) tl_index_item(index, list, sizeof(__typeof__(*(list)->items)), text, number))
void *tl_index_item(tl_index *index, void *list, size_t item_size, const char *text,
                    uint64_t number);

/* The same, but it adds nothing, and yields NULL for a key that has no value. */
#define TL_LOOKUP(index, list, text, number) \
    (TL_AS_ITEM(list)                        \
         tl_index_lookup(index, list, sizeof(__typeof__(*(list)->items)), text, number))
void *tl_index_lookup(const tl_index *index, const void *list, size_t item_size, const char *text,
                      uint64_t number);

/* The one copy of a text in the index's arena, as tl_arena_copy makes it. Its number is 0. */
const char *tl_index_intern(tl_index *index, const char *text);

#endif
