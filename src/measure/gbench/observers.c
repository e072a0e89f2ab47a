/* A program's MemoryManager and ProfilerManager. They keep what they find in the program's own
 * memory, so the calls that they watch are made in this process, and not in a worker. */
#include "measure/gbench/rows.h"
#include "runtime/bench/worker.h"

enum { MEMORY_STEPS = 16 };

static tally_gbench_observer observers[TALLY_GBENCH_OBSERVERS];

void tally_gbench_observe(int role, tally_gbench_observer observer)
{
    if (role >= 0 && role < TALLY_GBENCH_OBSERVERS)
        observers[role] = observer;
}

/* Returns how many steps each thread took. */
static uint64_t observe(const tally_gbench_observer *observer, const tl_trial *trial,
                        uint64_t steps, tally_gbench_memory *memory, tl_arena *arena)
{
    tl_worker_reply reply;
    tl_worker_request open = {
        .command = TL_OPEN_METER, .metrics = TL_METRIC_TIME, .pass = TL_NO_PASS};
    tl_worker_answer(&open, &reply, arena);
    tl_worker_request request = {.command = TL_RUN_BATCHES, .name = trial->name};
    TL_APPEND(arena, &request.orders, {.steps = steps});
    observer->before(observer->ctx);
    tl_worker_answer(&request, &reply, arena);
    observer->after(observer->ctx, memory);
    return reply.call ? reply.call->steps : 0;
}

void tl_observers_run(tl_instance_rows *rows, const tl_trial *trial, tl_arena *arena)
{
    if (!tl_trial_is_live(trial) || !trial->calls.count)
        return;
    const tally_gbench_observer *manager = &observers[TALLY_GBENCH_MEMORY_MANAGER];
    uint64_t steps = trial->calls.items[0].steps;
    tally_gbench_memory memory = {0};
    uint64_t watched =
        manager->ctx ? observe(manager, trial, TL_MIN(steps, MEMORY_STEPS), &memory, arena) : 0;
    for (size_t i = 0; watched && i < rows->repetitions.count; i++) {
        tally_gbench_row *row = &rows->repetitions.items[i];
        row->has_memory = true;
        row->memory = memory;
        row->allocs_per_iteration = (double)memory.allocs / (double)watched / (double)row->threads;
    }
    if (observers[TALLY_GBENCH_PROFILER].ctx)
        observe(&observers[TALLY_GBENCH_PROFILER], trial, steps, &memory, arena);
}
