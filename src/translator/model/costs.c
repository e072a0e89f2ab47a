#include "translator/model/costs.h"

#include "translator/model/core.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/runtime.h"

enum { FIRST = TL_SIM_COMPUTE_CYCLES, COSTS = TL_SIM_COUNTS - FIRST };

typedef struct tl_operation_cost {
    uint64_t place;
    uint64_t share; /* of its block's compute cycles */
    int64_t value[COSTS];
} tl_operation_cost;

tl_operation_cost *tl_operation_costs;

static uint32_t first_operations[TL_MAX_REPLAYED + 1], block_count;

bool tl_costs_start(void)
{
    if (tl_is_profiling())
        tl_operation_costs = tl_reserve(TL_MAX_OPERATIONS * sizeof *tl_operation_costs);
    return !tl_is_profiling() || tl_operation_costs;
}

void tl_costs_add_block(uint32_t number, uint32_t first_operation, const tl_block_plan *plan)
{
    const tl_code_block *block = &plan->block;
    if (!tl_operation_costs)
        return;
    for (size_t i = 0; i < block->size.instructions; i++) {
        const tl_operation *operation = &plan->operations[i];
        tl_operation_cost *cost = &tl_operation_costs[first_operation + i];
        cost->place = tl_profile_place(block, plan->instructions[i].pc);
        cost->share =
            1U + operation->price.latency + operation->price.busy +
            TL_CYCLE * ((unsigned)operation->price.micro_operations + operation->access_count);
    }
    first_operations[number] = first_operation;
    first_operations[number + 1] = first_operation + block->size.instructions;
    block_count = number + 1;
}

void tl_costs_add(uint32_t operation, unsigned count, uint64_t amount)
{
    int64_t *value = &tl_operation_costs[operation].value[count - FIRST];
    if (tl_process.thread_count > 1)
        __atomic_fetch_add(value, (int64_t)amount * tl_profile_weight, __ATOMIC_RELAXED);
    else
        *value += (int64_t)amount * tl_profile_weight;
}

/* Whatever of a block's time was not a stall is shared among its instructions by their prices. */
static void share_compute(uint32_t number, tl_operation_cost *first, tl_operation_cost *end)
{
    int64_t ticks = 0, shares = 0;
    for (const tl_thread *thread = tl_threads; thread; thread = thread->next) {
        if (thread->core && thread->core->compute_ticks[number]) {
            ticks += thread->core->compute_ticks[number];
            thread->core->compute_ticks[number] = 0;
        }
    }
    for (const tl_operation_cost *cost = first; cost < end; cost++)
        shares += (int64_t)cost->share;
    for (tl_operation_cost *cost = first; cost < end && ticks; cost++) {
        int64_t part = ticks * (int64_t)cost->share / shares;
        cost->value[TL_SIM_COMPUTE_CYCLES - FIRST] += part;
        ticks -= part;
        shares -= (int64_t)cost->share;
    }
}

void tl_add_in_cycles(tl_sim_costs *sum, const tl_sim_costs *ticks, tl_sim_costs *remainders)
{
    for (size_t i = TL_SIM_COMPUTE_CYCLES; i < TL_SIM_COUNTS; i++) {
        int64_t value = ticks->value[i];
        if (i <= TL_SIM_KERNEL_CYCLES) {
            remainders->value[i] += value;
            value = remainders->value[i] / TL_CYCLE;
            remainders->value[i] %= TL_CYCLE;
            sum->value[TL_SIM_CYCLES] += value;
        }
        sum->value[i] += value;
    }
}

static void hand_in_cost(const tl_operation_cost *cost, tl_sim_costs *remainders)
{
    tl_sim_costs ticks = {0};
    tl_ledger_cost record = {.place = cost->place};
    memcpy(&ticks.value[FIRST], cost->value, sizeof cost->value);
    tl_add_in_cycles(&record.costs, &ticks, remainders);
    if (tl_are_zero(record.costs.value, TL_SIM_COUNTS))
        return;
    uint64_t at = tl_process.appendix->cost_count++;
    if (at < TL_LEDGER_COSTS)
        tl_process.appendix->profile->costs[at] = record;
}

void tl_costs_flush(bool hand_in)
{
    tl_sim_costs remainders = {0};
    for (uint32_t number = 0; number < block_count; number++) {
        tl_operation_cost *first = &tl_operation_costs[first_operations[number]];
        tl_operation_cost *end = &tl_operation_costs[first_operations[number + 1]];
        share_compute(number, first, end);
        for (tl_operation_cost *cost = first; cost < end; cost++) {
            /* Most are zero after a fork, and clearing them would copy their pages. */
            if (tl_are_zero(cost->value, COSTS))
                continue;
            if (hand_in)
                hand_in_cost(cost, &remainders);
            memset(cost->value, 0, sizeof cost->value);
        }
    }
}
