/* Which parts of a long run are timed, and what the rest is taken to cost.
 *
 * The caches see the whole trace, so their misses are exact. Predicting each branch and working out
 * when each instruction finishes cost more than that, and are done only in intervals. In the gaps
 * between them, each block costs what it did when last timed, and its branch misses as often. So
 * does each miss of each instruction.
 *
 * The intervals lie at fixed positions in the trace, so every run gives the same figures. */
#ifndef TL_TRANSLATOR_MODEL_SAMPLING_H
#define TL_TRANSLATOR_MODEL_SAMPLING_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TL_MEAN_BITS = 8,         /* of a mean, that are a fraction of a tick */
    TL_STALL_SLOTS = 1 << 15, /* instructions whose stalls are told apart */
    TL_MOST_ESTIMATES = 1 << 21,
    TL_ONE_MISS = 1 << 20,
    TL_FULL_WEIGHT = 256,      /* the most that earlier intervals count for, in runs */
    TL_RUNS_PER_TIMED_RUN = 32 /* how far a mean of less weight is trusted */
};

/* The first three are the levels that data comes from. */
typedef enum {
    TL_FROM_L2,
    TL_FROM_LLC,
    TL_FROM_MEMORY,
    TL_NEAR_CODE,
    TL_FAR_CODE,
    TL_WRONG_BRANCH,
    TL_STALL_CAUSES
} tl_stall_cause;

/* What one run of a block costs apart from its stalls, or what one stall does. */
typedef struct {
    uint64_t mean;
    uint64_t ticks; /* these two in the present interval */
    uint32_t runs;
    uint32_t weight;   /* the runs that the mean rests on */
    int32_t allowance; /* untimed runs to go, before it must be timed again */
    uint32_t fraction; /* of a tick, left over from estimated stalls */
} tl_estimate;

/* Whether it has gone well past its allowance, and should be timed again. It says so only once. */
static inline bool tl_has_gone_stale(tl_estimate *estimate)
{
    if (estimate->allowance >= -TL_RUNS_PER_TIMED_RUN)
        return false;
    estimate->allowance = 0;
    return true;
}

/* Positions are in bytes of trace. */
typedef struct {
    uint64_t position;
    uint64_t next_choice; /* where the present interval or gap ends */
    uint64_t timed_until; /* no gap starts before this */
    uint32_t changed_count;
    bool wants_interval;
    bool is_leading_in; /* after a gap, while the branch history and the prefetcher recover */
    tl_estimate all_stalls[TL_STALL_CAUSES];
    tl_estimate stalls[TL_STALL_CAUSES][TL_STALL_SLOTS];
    uint32_t changed[TL_MOST_ESTIMATES]; /* the offsets in the core of those that have `runs` */
} tl_sampling;

/* Once this is set, no new gap starts, and blocks are compiled without what gaps need. */
extern bool tl_times_everything;

struct tl_core;
struct tl_block_state;

/* Times the next stretch of the trace whole. */
void tl_sampling_restart(struct tl_core *core);

/* Sets the core's `stop_at` for a replay that starts with this record. */
void tl_sampling_set_stop(struct tl_core *core, const uint8_t *record);

/* Replay code has stopped at the present position. This chooses whether a gap follows. */
void tl_sampling_choose(struct tl_core *core);

/* Notes an estimate's first run in an interval. */
void tl_estimate_changed(struct tl_core *core, const tl_estimate *estimate);

/* Ends the gap as soon as it can. */
void tl_sampling_end_gap(struct tl_core *core);

/* Replay code calls these through replay.c: before a block's first run in an interval, and now and
 * then after one in a gap. */
void tl_block_changed(struct tl_core *core, uint32_t unused, const struct tl_block_state *block);
void tl_countdown_ended(struct tl_core *core, uint32_t operation, struct tl_block_state *block);

#endif
