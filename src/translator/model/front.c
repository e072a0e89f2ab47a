/* The front end: the instruction cache, and the price of a mispredicted branch. Nothing here looks
 * at an address of code, so moving code changes nothing. */
#include "translator/model/charge.h"

/* Each level holds the blocks that entered it last, up to its size in bytes. */
void tl_fetch_missed(tl_core *core, uint32_t operation, uint64_t block, uint32_t bytes)
{
    enum { GUESSED_BYTES_PER_CYCLE = 8 };
    uint64_t *fetched = core->blocks[block].fetched, *clocks = core->fetch_clocks;
    tl_stall_cause cause = TL_NEAR_CODE;
    if (!fetched[0]) /* It may run in a gap before it is ever timed. */
        core->blocks[block].estimate.mean =
            (bytes * TL_CYCLE << TL_MEAN_BITS) / GUESSED_BYTES_PER_CYCLE;
    uint32_t ticks = bytes * TL_CYCLE / TL_FETCH_L2_BYTES_PER_CYCLE;
    tl_charge(core, operation, TL_SIM_L1I_MISSES, (clocks[0] % TL_SIM_LINE + bytes) / TL_SIM_LINE);
    fetched[0] = clocks[0];
    clocks[0] += bytes;
    core->fetch_threshold = clocks[0] - tl_processor->caches[TL_SIM_L1I].bytes;
    if (clocks[1] - fetched[1] > tl_processor->caches[TL_SIM_L2].bytes) {
        fetched[1] = clocks[1];
        clocks[1] += bytes;
        ticks = bytes * TL_CYCLE / TL_FETCH_LLC_BYTES_PER_CYCLE;
        cause = TL_FAR_CODE;
    }
    if (core->is_in_gap) {
        if (tl_estimate_stalls(core, operation, cause, 1))
            tl_sampling_end_gap(core);
        return;
    }
    tl_moment *front = &core->at.registers[TL_XMM_FRONT];
    tl_stall(core, operation, cause, *front, *front + ticks);
    *front += ticks;
}

void tl_mispredicted(tl_core *core, uint32_t operation, tl_block_state *block)
{
    tl_charge(core, operation, TL_SIM_BRANCH_MISSES, 1);
    block->misses += !block->is_first_outcome; /* which says nothing of its later runs */
    block->is_first_outcome = false;
    tl_moment *registers = core->at.registers;
    tl_moment resolved = TL_MAX(registers[TL_XMM_ISSUE], registers[TL_XMM_FRONT]) + TL_CYCLE;
    registers[TL_XMM_FRONT] = resolved + TL_MISPREDICT_TICKS;
    tl_stall(core, operation, TL_WRONG_BRANCH, resolved, registers[TL_XMM_FRONT]);
}
