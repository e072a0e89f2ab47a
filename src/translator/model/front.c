/* The front end: the instruction cache and the branch predictors. Nothing here looks at an address
 * of code, so moving code changes nothing. */
#include "translator/model/charge.h"

/* Each level holds the blocks that entered it last, up to its size in bytes. */
void tl_fetch_missed(tl_core *core, uint32_t operation, uint64_t site, uint32_t bytes)
{
    uint64_t *fetched = core->sites[site].fetched, *clocks = core->fetch_clocks;
    uint32_t ticks = bytes * TL_FETCH_L2_TICKS_PER_BYTE;
    tl_charge(core, operation, TL_SIM_L1I_MISSES, (clocks[0] % TL_SIM_LINE + bytes) / TL_SIM_LINE);
    fetched[0] = clocks[0];
    clocks[0] += bytes;
    core->fetch_threshold = clocks[0] - tl_processor->caches[TL_SIM_L1I].bytes;
    if (clocks[1] - fetched[1] > tl_processor->caches[TL_SIM_L2].bytes) {
        fetched[1] = clocks[1];
        clocks[1] += bytes;
        ticks = bytes * TL_FETCH_LLC_TICKS_PER_BYTE;
    }
    tl_moment *front = &core->at.registers[TL_XMM_FRONT];
    tl_stall(core, operation, TL_SIM_MEMORY_CYCLES, *front, *front + ticks);
    *front += ticks;
}

void tl_mispredicted(tl_core *core, uint32_t operation)
{
    tl_moment *registers = core->at.registers;
    tl_moment resolved = TL_MAX(registers[TL_XMM_ISSUE], registers[TL_XMM_FRONT]) + TL_CYCLE;
    registers[TL_XMM_FRONT] = resolved + TL_MISPREDICT_TICKS;
    tl_charge(core, operation, TL_SIM_BRANCH_MISSES, 1);
    tl_stall(core, operation, TL_SIM_BRANCH_CYCLES, resolved, registers[TL_XMM_FRONT]);
}

/* A direction is predicted as in TAGE: by the longest history that has an entry, or else by the
 * branch's own counter. An entry is a tag and a counter of three bits, whose top bit says taken. */
enum { COUNTER = 7, WEAKLY_TAKEN = 4, WEAKLY_NOT_TAKEN = 3, TAG = 0xfff8 };

#define MIXER 0x9e3779b97f4a7c15U

static const uint8_t history_lengths[TL_TAGGED_TABLES] = {8, 22, 64};
static const uint8_t index_bits[TL_TAGGED_TABLES] = {12, 13, 14};
static const uint8_t trained[2][COUNTER + 1] = {{0, 0, 1, 2, 3, 4, 5, 6}, {1, 2, 3, 4, 5, 6, 7, 7}};

/* The low bits depend only on the last `length` branches. */
TL_INLINE uint64_t hash_history(uint64_t history, unsigned length, uint32_t key)
{
    uint64_t recent = length < 64 ? history & ((1ULL << length) - 1) : history ^ history >> 29;
    return (recent ^ (uint64_t)key << 32) * MIXER;
}

static TL_NOINLINE bool leave_one_way(tl_site_state *site, bool is_taken)
{
    if (site->behaviour == TL_UNSEEN) {
        site->behaviour = is_taken ? TL_ALWAYS_TAKEN : TL_NEVER_TAKEN;
        return is_taken;
    }
    site->behaviour = TL_VARIES;
    site->counter = is_taken ? WEAKLY_NOT_TAKEN - 1 : WEAKLY_TAKEN + 1;
    return true;
}

bool tl_predict_direction(tl_core *core, tl_site_state *site, uint32_t key, bool is_taken)
{
    if (TL_UNLIKELY(site->behaviour != TL_VARIES))
        return leave_one_way(site, is_taken);
    uint64_t history = core->history;
    core->history = history << 1 ^ (key & 0xe) ^ is_taken;

    /* The counter is in an entry's first byte. */
    uint8_t *provider = &site->counter;
    uint16_t *entries[TL_TAGGED_TABLES], tags[TL_TAGGED_TABLES];
    size_t longer = 0;
#pragma GCC unroll 3
    for (size_t i = 0; i < TL_TAGGED_TABLES; i++) {
        uint64_t hash = hash_history(history, history_lengths[i], key);
        entries[i] = &core->tagged[i][hash >> (64 - index_bits[i])];
        tags[i] = (uint16_t)(hash >> 34 & TAG);
        bool matches = (*entries[i] ^ tags[i]) <= COUNTER;
        provider = matches ? (uint8_t *)entries[i] : provider;
        longer = matches ? i + 1 : longer;
    }
    unsigned counter = *provider & COUNTER;
    *provider = (uint8_t)(*provider - counter + trained[is_taken][counter]);
    if (TL_LIKELY((counter >= WEAKLY_TAKEN) == is_taken))
        return false;
    if (longer < TL_TAGGED_TABLES)
        *entries[longer] = tags[longer] | (is_taken ? WEAKLY_TAKEN : WEAKLY_NOT_TAKEN);
    return true;
}

/* Numbers from 1, or 0 once the table is too full for more. */
static uint16_t number_target(tl_core *core, tl_site_state *site, uint64_t address)
{
    uint32_t number = (uint32_t)(site - core->sites);
    for (uint64_t at = (address + ((uint64_t)number << 20)) * MIXER >> 40;; at++) {
        tl_branch_target *target = &core->targets[at % TL_TARGET_SLOTS];
        if (!target->number && core->target_count < TL_TARGET_SLOTS * 3 / 4) {
            core->target_count++;
            *target = (tl_branch_target){address, number, ++site->target_count};
        }
        if (!target->number || (target->address == address && target->site == number))
            return (uint16_t)target->number;
    }
}

/* A branch with several targets goes where it last did after the same recent history, or else
 * where it last went. A guess is a tag, and then the target's number. */
bool tl_predict_target(tl_core *core, tl_site_state *site, uint32_t key, uint64_t target)
{
    enum { HISTORY_LENGTH = 12 };
    uint16_t number = number_target(core, site, target), predicted = site->last_target;
    site->only_target = site->target_count > 1 ? 0 : target;
    site->last_target = number;

    uint64_t hash = hash_history(core->history, HISTORY_LENGTH, key);
    uint32_t *guess = &core->target_guesses[(hash >> 48) % TL_TARGET_GUESSES];
    uint32_t tag = (uint32_t)(hash >> 16) & 0xffff0000;
    bool has_guess = (*guess & 0xffff0000) == tag;
    if (has_guess)
        predicted = (uint16_t)*guess;
    if (has_guess || predicted != number)
        *guess = tag | number;
    core->history = core->history << 3 ^ (key + number) * MIXER >> 56;
    return predicted != number;
}
