#include "translator/model/charge.h"
#include "translator/process.h"

/* In bytes of trace, of which an instruction takes about 4. */
enum {
    WHOLE = 64 << 20, /* at a thread's start, and after each reading of the counts */
    PERIOD = 4096 << 10,
    INTERVAL = 192 << 10,
    EXTRA_INTERVAL = 32 << 10, /* for code that has been timed too little */
    LEAD_IN = 16 << 10         /* at the start of either */
};

_Static_assert(TL_MAX_REPLAYED + TL_STALL_CAUSES * (TL_STALL_SLOTS + 1) <= TL_MOST_ESTIMATES,
               "every estimate can change in one interval");

bool tl_times_everything;

void tl_estimate_changed(tl_core *core, const tl_estimate *estimate)
{
    tl_sampling *sampling = &core->sampling;
    sampling->changed[sampling->changed_count++] =
        (uint32_t)((const char *)estimate - (char *)core);
}

void tl_block_changed(tl_core *core, TL_UNUSED uint32_t unused, const tl_block_state *block)
{
    tl_estimate_changed(core, &block->estimate);
}

void tl_sampling_end_gap(tl_core *core)
{
    core->sampling.wants_interval = true;
    core->stop_at = 0;
}

/* Takes in the runs that the countdown has counted, and sets it to end at the next. */
static void take_countdown(tl_block_state *block)
{
    int32_t runs = block->counted_from - block->countdown;
    block->owed_misses += (uint32_t)runs * block->miss_rate;
    block->estimate.allowance -= runs;
    block->countdown = block->counted_from = 0;
}

/* The countdown lasts until a whole miss is owed, or the allowance is used. For speed, frequent
 * misses are charged several at a time. Their number varies, lest one caller always get them. */
static void start_countdown(tl_block_state *block, uint32_t clock)
{
    enum { FEWEST_RUNS = 32, MOST_RUNS = 1 << 20 };
    uint32_t runs = MOST_RUNS;
    if (block->miss_rate)
        runs = (TL_ONE_MISS - block->owed_misses % TL_ONE_MISS) / block->miss_rate;
    runs = TL_MAX(runs, FEWEST_RUNS + (uint32_t)(clock * TL_MIXER >> 32) % FEWEST_RUNS);
    block->countdown = block->counted_from =
        (int32_t)TL_MIN(runs, (int64_t)block->estimate.allowance + TL_RUNS_PER_TIMED_RUN);
}

void tl_countdown_ended(tl_core *core, uint32_t operation, tl_block_state *block)
{
    take_countdown(block);
    uint32_t misses = block->owed_misses / TL_ONE_MISS;
    block->owed_misses %= TL_ONE_MISS;
    if (misses) {
        tl_charge(core, operation, TL_SIM_BRANCH_MISSES, misses);
        if (tl_estimate_stalls(core, operation, TL_WRONG_BRANCH, misses))
            tl_sampling_end_gap(core);
    }
    if (tl_has_gone_stale(&block->estimate))
        tl_sampling_end_gap(core);
    start_countdown(block, core->block_clock);
}

/* The mean of the estimate's earlier runs and of its latest, which came to `sum`. */
static uint64_t blend(const tl_estimate *estimate, uint64_t mean, uint64_t sum)
{
    uint64_t runs = (uint64_t)estimate->weight + estimate->runs;
    return (mean * estimate->weight + sum + runs / 2) / runs;
}

/* A mean of many runs follows the latest interval, and one of few draws on earlier ones too. */
static void update(tl_estimate *estimate, tl_block_state *block)
{
    if (block) {
        take_countdown(block);
        block->owed_misses += estimate->weight ? 0 : TL_ONE_MISS / 2; /* to round to the nearest */
        block->miss_rate =
            (uint32_t)blend(estimate, block->miss_rate, (uint64_t)block->misses * TL_ONE_MISS);
    }
    estimate->mean = blend(estimate, estimate->mean, estimate->ticks << TL_MEAN_BITS);
    estimate->weight = TL_MIN(estimate->weight + estimate->runs, TL_FULL_WEIGHT);
    estimate->allowance = estimate->weight < TL_FULL_WEIGHT
                              ? (int32_t)estimate->weight * TL_RUNS_PER_TIMED_RUN
                              : INT32_MAX;
}

/* What a lead-in found is kept only where nothing better is known. */
static void end_interval(tl_core *core)
{
    tl_sampling *sampling = &core->sampling;
    while (sampling->changed_count) {
        size_t offset = sampling->changed[--sampling->changed_count];
        tl_estimate *estimate = (tl_estimate *)((char *)core + offset);
        size_t number = (offset - offsetof(tl_core, blocks)) / sizeof(tl_block_state);
        tl_block_state *block = number < TL_MAX_REPLAYED ? &core->blocks[number] : NULL;
        if (!sampling->is_leading_in || !estimate->weight)
            update(estimate, block);
        estimate->ticks = estimate->runs = 0;
        if (block)
            block->misses = 0;
    }
}

/* Each period has its interval in a different place, lest a loop keep step with them. */
static uint64_t interval_start(uint64_t period)
{
    uint64_t hash = period * TL_MIXER;
    return period * PERIOD + ((hash ^ hash >> 32) * TL_MIXER >> 32) % (PERIOD - INTERVAL);
}

static bool choose_gap(tl_sampling *sampling)
{
    uint64_t now = sampling->position, start = interval_start(now / PERIOD);
    if (tl_times_everything || now < sampling->timed_until) {
        sampling->next_choice = tl_times_everything ? now + WHOLE : sampling->timed_until;
        return false;
    }
    if (now >= start + INTERVAL)
        start = interval_start(now / PERIOD + 1);
    sampling->next_choice = now < start ? start : start + INTERVAL;
    return now < start;
}

void tl_sampling_choose(tl_core *core)
{
    tl_sampling *sampling = &core->sampling;
    if (sampling->wants_interval)
        sampling->timed_until = TL_MAX(sampling->timed_until, sampling->position + EXTRA_INTERVAL);
    sampling->wants_interval = false;
    end_interval(core);
    bool was_in_gap = core->is_in_gap;
    core->is_in_gap = choose_gap(sampling);
    if (core->is_in_gap)
        tl_process.appendix->is_sampled = true;
    sampling->is_leading_in = was_in_gap && !core->is_in_gap;
    if (sampling->is_leading_in)
        sampling->next_choice = sampling->position + LEAD_IN;
    core->block_ticks = 0;
}

void tl_sampling_restart(tl_core *core)
{
    core->sampling.timed_until = core->sampling.position + WHOLE;
    if (core->is_in_gap)
        tl_sampling_choose(core);
}

void tl_sampling_set_stop(tl_core *core, const uint8_t *record)
{
    const tl_sampling *sampling = &core->sampling;
    uint64_t left = sampling->next_choice - TL_MIN(sampling->next_choice, sampling->position);
    core->stop_at = sampling->wants_interval ? 0 : (uint64_t)record + left;
}
