#include "translator/model/model.h"

#include "translator/model/compile.h"
#include "translator/model/core.h"
#include "translator/model/costs.h"
#include "translator/model/replay.h"
#include "translator/model/trace.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/runtime.h"

#include <sys/mman.h>

/* Moments start at ORIGIN, and are moved back there once they pass LATEST. */
enum { LONG_AGO = 1 << 24, ORIGIN = 1 << 26, LATEST = 1 << 30 };

const tl_sim_processor *tl_processor;

bool tl_model_start(void)
{
    static tl_sim_processor processor;
    if (!tl_is_simulating())
        return true;
    processor = tl_process.appendix->processor;
    tl_processor = &processor;
    tl_times_everything = !processor.samples;
    tl_process.appendix->model_version = TL_SIM_VERSION;
    return tl_compile_start() && tl_costs_start() && tl_model_start_thread(tl_threads);
}

static size_t tags_size(size_t level)
{
    return tl_page_up(tl_processor->caches[level].bytes / TL_SIM_LINE * sizeof(uint32_t));
}

/* One reservation holds the last level's tags, L2's, the core, and then the trace. */
static tl_core *allocate_core(size_t tags)
{
    char *memory = tl_reserve(tags + sizeof(tl_core) + TL_TRACE_ALIGNMENT + TL_TRACE_ROOM);
    if (!memory)
        return NULL;
    tl_core *core = (tl_core *)(memory + tags);
    uint64_t aligned =
        ((uint64_t)(core + 1) + TL_TRACE_ALIGNMENT - 1) & -(uint64_t)TL_TRACE_ALIGNMENT;
    core->trace = (uint8_t *)aligned;
    return core;
}

bool tl_model_start_thread(tl_thread *thread)
{
    if (!tl_is_simulating())
        return true;
    size_t tags = tags_size(TL_SIM_L2) + tags_size(TL_SIM_LLC);
    if (thread->core) {
        tl_model_replay(thread);
        tl_syscall(SYS_madvise, (char *)thread->core - tags, tags + offsetof(tl_core, lock),
                   MADV_DONTNEED);
    } else {
        thread->core = allocate_core(tags);
    }
    tl_core *core = thread->core;
    if (!core)
        return false;
    core->outer_tags[0] = (uint32_t *)((char *)core - tags_size(TL_SIM_L2));
    core->outer_tags[1] = (uint32_t *)((char *)core - tags);
    for (tl_moment *at = (tl_moment *)&core->at; at < (tl_moment *)(&core->at + 1); at++)
        *at = ORIGIN;
    core->counted_to = ORIGIN;
    core->block_clock = 1;
    core->fetch_threshold = 1;
    core->fetch_clocks[0] = tl_processor->caches[TL_SIM_L1I].bytes + 1;
    core->fetch_clocks[1] = tl_processor->caches[TL_SIM_L2].bytes + 1;
    core->inherited = core->accounted = core->totals;
    core->account = NULL;
    thread->trace_cursor = core->replayed = core->trace;
    tl_memory_start(core);
    tl_sampling_restart(core);
    return true;
}

static void move_back(tl_moment *moment, uint32_t ticks)
{
    if (*moment)
        *moment = *moment > LONG_AGO + ticks ? *moment - ticks : LONG_AGO;
}

static void move_all_back(tl_core *core)
{
    uint32_t ticks = core->counted_to - ORIGIN;
    for (tl_moment *at = (tl_moment *)&core->at; at < (tl_moment *)(&core->at + 1); at++)
        move_back(at, ticks);
    for (size_t i = 0; i < TL_COUNT(core->stored); i++)
        move_back(&core->stored[i], ticks);
    for (size_t i = 0; i < TL_COUNT(core->line_ready); i++)
        move_back(&core->line_ready[i], ticks);
    core->counted_to = ORIGIN;
}

/* Brings the totals and the present account up to date. */
static void update_totals(tl_core *core)
{
    tl_memory_catch_up(core);
    int64_t *total = core->totals.value;
    tl_moment retired = core->at.registers[TL_XMM_RETIRED];
    total[TL_SIM_CYCLES] += retired - core->counted_to;
    core->counted_to = retired;
    if (core->is_in_gap) {
        total[TL_SIM_CYCLES] += (int64_t)(core->block_ticks >> TL_MEAN_BITS);
        core->block_ticks %= 1 << TL_MEAN_BITS;
    }
    total[TL_SIM_COMPUTE_CYCLES] = total[TL_SIM_CYCLES] - total[TL_SIM_MEMORY_CYCLES] -
                                   total[TL_SIM_BRANCH_CYCLES] - total[TL_SIM_KERNEL_CYCLES];
    for (size_t i = TL_SIM_COMPUTE_CYCLES; i < TL_SIM_COUNTS; i++) {
        int64_t added = total[i] - core->accounted.value[i];
        core->accounted.value[i] += added;
        if (core->account)
            core->account->value[i] += added * tl_profile_weight;
    }
}

void tl_account_changed(tl_core *core, TL_UNUSED uint32_t unused, tl_sim_costs *next)
{
    update_totals(core);
    core->account = next;
    /* A profile must not move the timed intervals. */
    core->sampling.position -= TL_ACCOUNT_RECORD_SIZE;
    core->stop_at += TL_ACCOUNT_RECORD_SIZE;
}

/* The caller holds the core's lock. This writes a last record at `end`. */
static void run(tl_core *core, const uint8_t *records, uint8_t *end)
{
    if (records == end)
        return;
    *(uint32_t *)end = (uint32_t)(uintptr_t)tl_replay_stop;
    while (records != end) {
        if (!core->is_in_gap)
            core->block_ticks = core->at.registers[TL_XMM_RETIRED];
        tl_sampling_set_stop(core, records);
        tl_replay_end stop = tl_replay_run(core, records);
        core->sampling.position += (uint64_t)(stop.record - records);
        records = stop.record;
        update_totals(core);
        if (records != end && !(stop.lacks_code && tl_compile_warming(records)))
            tl_sampling_choose(core);
    }
    if (core->counted_to > LATEST)
        move_all_back(core);
    tl_memory_rewind_clock(core);
}

void tl_model_replay(tl_thread *thread)
{
    tl_core *core = thread->core;
    if (!core)
        return;
    tl_mutex_lock(&core->lock);
    run(core, core->replayed, thread->trace_cursor);
    thread->trace_cursor = core->replayed = core->trace;
    tl_mutex_unlock(&core->lock);
}

/* The thread may be adding records meanwhile, so this replays a copy of the complete ones. */
static void replay_copy(tl_core *core, uint8_t *end)
{
    static _Alignas(8) uint8_t copy[TL_TRACE_ROOM];
    if (end <= core->replayed)
        return;
    size_t size = (size_t)(end - core->replayed);
    memcpy(copy, core->replayed, size);
    core->replayed = end;
    run(core, copy, copy + size);
}

void tl_model_set_account(tl_thread *thread, tl_sim_costs *account)
{
    if (!thread->core)
        return;
    if (thread->trace_cursor >= thread->core->trace + TL_TRACE_SIZE)
        tl_model_replay(thread);
    uint8_t *record = thread->trace_cursor;
    *(uint32_t *)record = (uint32_t)(uintptr_t)tl_replay_account;
    *(tl_sim_costs **)(record + TL_RECORD_HEADER) = account;
    /* Pairs with the load in tl_model_count_all. */
    __atomic_store_n(&thread->trace_cursor, record + TL_ACCOUNT_RECORD_SIZE, __ATOMIC_RELEASE);
}

/* Each kind is rounded down to whole cycles, and the total is their sum. */
static void convert(const tl_sim_costs *ticks, tl_sim_counts *counts)
{
    tl_sim_costs cycles = {0}, remainders = {0};
    tl_add_in_cycles(&cycles, ticks, &remainders);
    for (size_t i = TL_SIM_CYCLES; i < TL_SIM_COUNTS; i++)
        counts->value[i] = (uint64_t)cycles.value[i];
}

void tl_model_count_thread(tl_thread *thread, tl_sim_counts *counts)
{
    if (!thread->core)
        return;
    tl_sim_costs own = thread->core->totals;
    for (size_t i = TL_SIM_CYCLES; i < TL_SIM_COUNTS; i++)
        own.value[i] -= thread->core->inherited.value[i];
    convert(&own, counts);
}

void tl_model_count_all(tl_sim_counts *counts)
{
    tl_sim_costs sum = {0};
    for (const tl_thread *thread = tl_threads; thread && tl_processor; thread = thread->next) {
        if (!thread->core)
            continue;
        tl_mutex_lock(&thread->core->lock);
        /* Pairs with the store that ends each record, in trace.c. */
        replay_copy(thread->core, __atomic_load_n(&thread->trace_cursor, __ATOMIC_ACQUIRE));
        for (size_t i = TL_SIM_CYCLES; i < TL_SIM_COUNTS; i++)
            sum.value[i] += thread->core->totals.value[i];
        tl_mutex_unlock(&thread->core->lock);
    }
    convert(&sum, counts);
}

void tl_model_replay_all(void)
{
    tl_sim_counts unwanted = {0};
    tl_model_count_all(&unwanted);
}

void tl_model_fence(tl_thread *thread)
{
    tl_core *core = thread->core;
    if (!core)
        return;
    tl_model_replay(thread);
    core->at.registers[TL_XMM_FRONT] = core->at.registers[TL_XMM_RETIRED];
    tl_sampling_restart(core);
}

void tl_model_start_benchmark(tl_thread *thread)
{
    if (!thread->core)
        return;
    tl_compile_stop_sampling();
    tl_predictor_forget(thread->core);
}

void tl_model_count_atomic(tl_thread *thread)
{
    tl_model_replay(thread);
    thread->core->totals.value[TL_SIM_ATOMICS]++;
    update_totals(thread->core);
}

void tl_model_count_exec(tl_thread *thread)
{
    if (!thread->core)
        return;
    tl_model_replay(thread);
    tl_kernel_exec(thread->core);
    update_totals(thread->core);
}

/* Another thread may have been halfway through a replay. Its core is cleared before it is used. */
void tl_model_keep_only(const tl_thread *thread)
{
    for (tl_thread *other = tl_threads; other; other = other->next) {
        tl_core *core = other->core;
        if (other == thread || !core)
            continue;
        core->lock = 0;
        core->totals = core->accounted = (tl_sim_costs){0};
        other->trace_cursor = core->replayed = core->trace;
    }
}

void tl_model_map(tl_thread *thread, uint64_t start, uint64_t end, tl_mapping_kind kind)
{
    if (thread->core)
        tl_kernel_map(thread->core, start, end, kind);
}
