/* The branch predictors. They know a branch by its key, and never by its address. */
#include "translator/model/block.h"
#include "translator/runtime.h"

enum { WEAKLY_TAKEN = 4, WEAKLY_NOT_TAKEN = 3, TARGET_HISTORY = 0xfff };

/* For a branch that is new, or that has left the one way it had gone. Returns whether it missed. */
static TL_NOINLINE bool leave_one_way(tl_block_state *block, bool is_taken)
{
    if (block->behaviour == TL_UNSEEN) {
        block->behaviour = is_taken ? TL_ALWAYS_TAKEN : TL_NEVER_TAKEN;
        block->is_first_outcome = is_taken;
        return is_taken;
    }
    block->behaviour = TL_VARIES;
    block->runs_to_settle[0] = block->runs_to_settle[1] = TL_SETTLED_RUN;
    block->counter = is_taken ? WEAKLY_NOT_TAKEN - 1 : WEAKLY_TAKEN + 1;
    return true;
}

/* A real predictor learns a repeated input whole up to some size, and less and less of it beyond.
 * So the long table is large enough to have few collisions, and what limits it is that each new
 * entry clears a few slots elsewhere. The size is smaller for one branch than for several, and
 * smaller still when the `distance` in blocks from one hard outcome to the next is long. */
static void make_long_entry(tl_direction_predictor *tables, uint32_t slot, uint32_t entry,
                            uint32_t key, uint32_t distance)
{
    slot ^= tables->long_entries[slot] != 0;
    if (tables->long_entries[slot])
        return;
    uint32_t count = key == tables->last_key
                         ? TL_MIN(TL_MAX(distance, TL_CLEARED_WHEN_NEAR), TL_CLEARED_WHEN_FAR)
                         : TL_CLEARED_BY_ANOTHER;
    uint32_t *cleared = &tables->long_entries[entry >> 16];
    tables->last_key = key;
    while (count--)
        cleared[count] = 0;
    tables->long_entries[slot] = entry;
}

TL_INLINE uint32_t trained(uint32_t entry, bool is_taken)
{
    uint32_t count = entry & TL_MOST_COUNT;
    return is_taken ? entry + (count < TL_MOST_COUNT) : entry - (count > 0);
}

TL_INLINE bool is_wrong(uint32_t entry, bool is_taken)
{
    return ((entry & TL_MOST_COUNT) >= WEAKLY_TAKEN) != is_taken;
}

/* For a branch whose entry is absent or unsure. A long entry may be in its slot's neighbour. */
TL_INLINE bool train(tl_direction_predictor *tables, tl_block_state *block, uint32_t key,
                     bool is_taken, uint16_t *short_entry, uint32_t hash, uint32_t now)
{
    const uint32_t tag = tl_sure_entry(key, false), home = hash % TL_LONG_SLOTS;
    const uint32_t weak = tag | (is_taken ? WEAKLY_TAKEN : WEAKLY_NOT_TAKEN);
    uint32_t slot = home ^ ((tables->long_entries[home] ^ hash ^ tag) > TL_MOST_COUNT);
    uint32_t entry = tables->long_entries[slot] ^ hash;
    if ((entry ^ tag) <= TL_MOST_COUNT) {
        tables->long_entries[slot] = trained(entry, is_taken) ^ hash;
        tables->last_hard = now;
        return is_wrong(entry, is_taken);
    }
    entry = *short_entry;
    if (TL_LIKELY((entry ^ tag) <= TL_MOST_COUNT)) {
        *short_entry = (uint16_t)trained(entry, is_taken);
    } else {
        entry = block->counter;
        block->counter = (uint16_t)trained(entry, is_taken);
        *short_entry = is_wrong(entry, is_taken) ? (uint16_t)weak : tl_sure_entry(key, is_taken);
    }
    if (!is_wrong(entry, is_taken))
        return false;
    make_long_entry(tables, home, weak ^ hash, key, now - tables->last_hard);
    tables->last_hard = now;
    return true;
}

TL_INLINE bool predict(tl_direction_predictor *tables, tl_block_state *block, uint32_t key,
                       bool is_taken, uint32_t now)
{
    if (TL_UNLIKELY(block->behaviour != TL_VARIES))
        return leave_one_way(block, is_taken);
    block->runs_to_settle[!is_taken] = TL_SETTLED_RUN;
    if (TL_UNLIKELY(--block->runs_to_settle[is_taken] == 0))
        block->behaviour = is_taken ? TL_ALWAYS_TAKEN : TL_NEVER_TAKEN;

    uint64_t history = tables->history;
    tables->history = history * 2 + (uint64_t)(int64_t)tl_history_step(key, is_taken);
    uint32_t hash = (uint32_t)__builtin_bswap64(history * TL_MIXER) ^ key;
    uint16_t *short_entry =
        &tables->short_entries[tl_first_short_slot(key) + history % TL_SHORT_HISTORIES];
    uint32_t entry = tables->long_entries[hash % TL_LONG_SLOTS] ^ hash;
    uint32_t is_absent = -(uint32_t)(entry > UINT16_MAX); /* a mask, since a branch would miss */
    if (TL_UNLIKELY((entry ^ ((entry ^ *short_entry) & is_absent)) != tl_sure_entry(key, is_taken)))
        return train(tables, block, key, is_taken, short_entry, hash, now);
    tables->last_hard = now ^ ((now ^ tables->last_hard) & is_absent);
    return false;
}

bool tl_predict_taken(tl_core *core, tl_block_state *block, uint32_t key, uint32_t block_clock)
{
    return predict(&core->directions, block, key, true, block_clock);
}

bool tl_predict_not_taken(tl_core *core, tl_block_state *block, uint32_t key, uint32_t block_clock)
{
    return predict(&core->directions, block, key, false, block_clock);
}

void tl_predictor_forget(tl_core *core)
{
    tl_block_restart_keys();
    memset(&core->directions, 0, sizeof core->directions);
    memset(core->target_guesses, 0, sizeof core->target_guesses);
}

/* Numbers from 1, or 0 once the table is too full for more. */
static uint16_t number_target(tl_core *core, tl_block_state *block, uint64_t address)
{
    uint32_t branch = (uint32_t)(block - core->blocks);
    for (uint64_t at = (address + ((uint64_t)branch << 20)) * TL_MIXER >> 40;; at++) {
        tl_branch_target *target = &core->targets[at % TL_TARGET_SLOTS];
        if (!target->number && core->target_count < TL_TARGET_SLOTS * 3 / 4) {
            core->target_count++;
            *target = (tl_branch_target){address, branch, ++block->target_count};
        }
        if (!target->number || (target->address == address && target->branch == branch))
            return (uint16_t)target->number;
    }
}

/* A branch with several targets goes where it last did after the same recent history, or else
 * where it last went. A guess is a tag, and then the target's number. */
bool tl_predict_target(tl_core *core, tl_block_state *block, uint32_t key, uint64_t target)
{
    uint16_t number = number_target(core, block, target), predicted = block->last_target;
    block->only_target = block->target_count > 1 ? 0 : target;
    block->is_first_outcome = !predicted;
    block->last_target = number;

    uint64_t hash = ((core->directions.history & TARGET_HISTORY) ^ (uint64_t)key << 12) * TL_MIXER;
    uint32_t *guess =
        &core->target_guesses[((key >> 8) + ((hash >> 48) * TL_GUESSES_PER_BRANCH >> 16)) %
                              TL_TARGET_GUESSES];
    uint32_t tag = (uint32_t)(hash >> 16) & 0xffff0000;
    bool has_guess = (*guess & 0xffff0000) == tag;
    if (has_guess)
        predicted = (uint16_t)*guess;
    if (has_guess || predicted != number)
        *guess = tag | number;
    core->directions.history = core->directions.history << 2 ^ (key + number) * TL_MIXER >> 56;
    return predicted != number;
}
