/* The tables that predict conditional branches.
 *
 * A direction is predicted as in TAGE: by an entry for the last 64 branches, or else one for the
 * last 8, or else the branch's own counter. An entry holds the branch's tag and a counter of three
 * bits, whose top bit says taken. A long entry is also XORed with the hash of its history. */
#ifndef TL_TRANSLATOR_MODEL_PREDICTOR_H
#define TL_TRANSLATOR_MODEL_PREDICTOR_H

#include "translator/model/parameters.h"

#include <stdbool.h>
#include <stdint.h>

/* A branch is left to the tables only once it has gone both ways, and until it has gone one way
 * TL_SETTLED_RUN times in a row. */
enum { TL_UNSEEN, TL_NEVER_TAKEN, TL_ALWAYS_TAKEN, TL_VARIES };

enum {
    TL_SETTLED_RUN = 128,
    TL_SHORT_HISTORIES = 1 << 8,
    TL_SHORT_SLOTS = 1 << 15,
    TL_LONG_SLOTS = 1 << 16,
    TL_MOST_COUNT = 7
};

typedef struct {
    uint64_t history;   /* its low bits depend only on as many of the latest branches */
    uint32_t last_hard; /* the block clock when a branch last needed a long entry */
    uint32_t last_key;  /* of the branch that last made one */
    uint16_t short_entries[TL_SHORT_SLOTS + TL_SHORT_HISTORIES];
    _Alignas(8) uint32_t long_entries[TL_LONG_SLOTS + TL_CLEARED_WHEN_FAR];
} tl_direction_predictor;

/* All of the key goes in, since a few of its bits would often cancel the outcome that led here. */
static inline int32_t tl_history_step(uint32_t key, bool is_taken)
{
    return (int32_t)((key & ~1U) | is_taken);
}

static inline uint32_t tl_first_short_slot(uint32_t key)
{
    return (key >> 16) % TL_SHORT_SLOTS;
}

/* The entry of a branch that is sure to go this way. No tag is 0. */
static inline uint16_t tl_sure_entry(uint32_t key, bool is_taken)
{
    return (uint16_t)((key & ~(uint32_t)TL_MOST_COUNT) | 0x8000 | (is_taken ? TL_MOST_COUNT : 0));
}

#endif
