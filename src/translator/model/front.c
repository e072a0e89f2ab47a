/* The front end: the instruction cache and the branch predictors. Nothing here looks at an address
 * of code, so moving code changes nothing. */
#include "translator/model/charge.h"
#include "translator/model/compile.h"

/* Each level holds the blocks that entered it last, up to its size in bytes. */
void tl_fetch_missed(tl_core *core, uint32_t operation, uint64_t site, uint32_t bytes)
{
    uint64_t *fetched = core->sites[site].fetched, *clocks = core->fetch_clocks;
    uint32_t ticks = bytes * TL_CYCLE / TL_FETCH_L2_BYTES_PER_CYCLE;
    tl_charge(core, operation, TL_SIM_L1I_MISSES, (clocks[0] % TL_SIM_LINE + bytes) / TL_SIM_LINE);
    fetched[0] = clocks[0];
    clocks[0] += bytes;
    core->fetch_threshold = clocks[0] - tl_processor->caches[TL_SIM_L1I].bytes;
    if (clocks[1] - fetched[1] > tl_processor->caches[TL_SIM_L2].bytes) {
        fetched[1] = clocks[1];
        clocks[1] += bytes;
        ticks = bytes * TL_CYCLE / TL_FETCH_LLC_BYTES_PER_CYCLE;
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

/* A direction is predicted as in TAGE: by an entry for the last 64 branches, or else one for the
 * last 7, or else the branch's own counter. A miss makes an entry for each longer history. An
 * entry is a tag and a counter of three bits, whose top bit says taken. */
enum { COUNTER = 7, WEAKLY_TAKEN = 4, WEAKLY_NOT_TAKEN = 3, TAG = 0xfff8 };
enum { SHORT_HISTORY = 0x7f, TARGET_HISTORY = 0xfff };

enum { SETTLED_RUN = 128, ENTRIES_PER_LINE = 32 };

#define MIXER 0x9e3779b97f4a7c15U

static TL_NOINLINE bool leave_one_way(tl_site_state *site, bool is_taken)
{
    if (site->behaviour == TL_UNSEEN) {
        site->behaviour = is_taken ? TL_ALWAYS_TAKEN : TL_NEVER_TAKEN;
        return is_taken;
    }
    site->behaviour = TL_VARIES;
    site->runs[0] = site->runs[1] = 0;
    site->counter = is_taken ? WEAKLY_NOT_TAKEN - 1 : WEAKLY_TAKEN + 1;
    return true;
}

/* A real predictor learns a repeated input whole up to some size, and hardly at all beyond it. So
 * the long table is large enough to have few collisions, and what limits it is that each new entry
 * clears the next few slots. An input that needs more entries than one sweep makes keeps none.
 * A slot that is taken is left alone, so the sweep comes to rest once an input is learnt. */
TL_INLINE void make_long_entry(tl_core *core, uint16_t *slot, uint16_t entry)
{
    enum { SLOTS = 1 << TL_LONG_ENTRY_BITS, CLEARED = SLOTS / TL_LONG_ENTRIES };
    if (*slot)
        return;
    core->cleared_to = (core->cleared_to + CLEARED) % (SLOTS - CLEARED);
    __builtin_memset(&core->long_entries[core->cleared_to], 0, CLEARED * sizeof entry);
    *slot = entry;
}

TL_INLINE bool predict(tl_core *core, tl_site_state *site, uint32_t key, bool is_taken)
{
    if (TL_UNLIKELY(site->behaviour != TL_VARIES))
        return leave_one_way(site, is_taken);
    site->runs[!is_taken] = 0;
    if (TL_UNLIKELY(++site->runs[is_taken] == SETTLED_RUN))
        site->behaviour = is_taken ? TL_ALWAYS_TAKEN : TL_NEVER_TAKEN;
    /* The low bits of the history depend only on as many of the latest branches. All of the key
     * goes in, since a few of its bits would often cancel the outcome that led here. */
    uint64_t history = core->history, hash = (history + key) * MIXER;
    uint32_t index = (uint32_t)(hash >> (64 - TL_LONG_ENTRY_BITS));
    core->history = history << 1 ^ (key & ~1U) ^ is_taken;

    uint16_t *short_entry =
        &core->short_entries[(history & SHORT_HISTORY) ^ key >> (32 - TL_SHORT_ENTRY_BITS)];
    /* Each branch chooses the line of the table for the next, so that it can be fetched in time. */
    uint16_t *long_entry = &core->long_entries[core->next_long_line + index % ENTRIES_PER_LINE];
    core->next_long_line = index - index % ENTRIES_PER_LINE;
    __builtin_prefetch(&core->long_entries[core->next_long_line]);
    uint16_t short_tag = key & TAG, long_tag = hash >> 31 & TAG, *provider = &site->counter;
    provider = (uint16_t)(*short_entry - short_tag) <= COUNTER ? short_entry : provider;
    __asm__("" : "+r"(provider)); /* keeps both choices free of branches */
    provider = (uint16_t)(*long_entry - long_tag) <= COUNTER ? long_entry : provider;
    __asm__("" : "+r"(provider));

    unsigned counter = *provider & COUNTER;
    *provider = (uint16_t)(is_taken ? *provider + (counter < COUNTER) : *provider - (counter > 0));
    if (TL_LIKELY((counter >= WEAKLY_TAKEN) == is_taken))
        return false;
    uint16_t weakly = is_taken ? WEAKLY_TAKEN : WEAKLY_NOT_TAKEN;
    if (provider == &site->counter)
        *short_entry = short_tag | weakly;
    if (provider != long_entry)
        make_long_entry(core, long_entry, long_tag | weakly);
    return true;
}

bool tl_predict_taken(tl_core *core, tl_site_state *site, uint32_t key)
{
    return predict(core, site, key, true);
}

bool tl_predict_not_taken(tl_core *core, tl_site_state *site, uint32_t key)
{
    return predict(core, site, key, false);
}

void tl_predictor_forget(tl_core *core)
{
    tl_compile_restart_keys();
    core->history = core->cleared_to = core->next_long_line = 0;
    memset(core->short_entries, 0, sizeof core->short_entries);
    memset(core->long_entries, 0, sizeof core->long_entries);
    memset(core->target_guesses, 0, sizeof core->target_guesses);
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
    uint16_t number = number_target(core, site, target), predicted = site->last_target;
    site->only_target = site->target_count > 1 ? 0 : target;
    site->last_target = number;

    uint64_t hash = ((core->history & TARGET_HISTORY) ^ (uint64_t)key << 12) * MIXER;
    uint32_t *guess = &core->target_guesses[(hash >> 48) % TL_TARGET_GUESSES];
    uint32_t tag = (uint32_t)(hash >> 16) & 0xffff0000;
    bool has_guess = (*guess & 0xffff0000) == tag;
    if (has_guess)
        predicted = (uint16_t)*guess;
    if (has_guess || predicted != number)
        *guess = tag | number;
    core->history = core->history << 2 ^ (key + number) * MIXER >> 56;
    return predicted != number;
}
