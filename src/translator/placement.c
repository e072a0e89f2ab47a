#include "translator/placement.h"

#include "translator/assemble.h"

static uint64_t mix(uint64_t hash, uint64_t value)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return (hash ^ hash >> 32 ^ value) * golden_ratio;
}

/* The offset follows from the seed and the instructions, and not from any address. So with one
 * seed, the code that two programs share lies alike in both, and its luck cancels. */
void tl_place_block(const tl_block_plan *plan)
{
    if (!tl_randomises_placement() || tl_cache.blocks[tl_cache.block_count - 1].falls_through)
        return;
    uint64_t hash = mix(0, tl_process.appendix->placement_seed);
    for (size_t i = 0; i < plan->block.weight.instructions; i++)
        hash = mix(mix(hash, plan->instructions[i].opcode), plan->instructions[i].length);
    uint64_t offset = mix(hash, 0) >> (64 - __builtin_ctzl(TL_HOST_LINE));
    tl_cursor += (offset - (uintptr_t)tl_cursor) % TL_HOST_LINE;
}
