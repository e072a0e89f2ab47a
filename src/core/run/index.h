/* Numbers distinct keys from 0, in the order that they come. A key is a string and a number. */
#ifndef TL_CORE_RUN_INDEX_H
#define TL_CORE_RUN_INDEX_H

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
    uint32_t *slots; /* a hash table of places in `keys`, plus one */
    size_t slot_count;
} tl_index;

/* The key's place, which for a new key is the count before it; 0 if the arena fails. */
size_t tl_index_of(tl_index *index, const char *text, uint64_t number);

#endif
