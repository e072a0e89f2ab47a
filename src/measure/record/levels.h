/* The live bytes of each allocation stack over time, summed over a command's processes.
 *
 * They come from looking at the heaps' journals now and then, so they cost the program nothing.
 * Memory is bounded: there are at most TL_MOST_LEVELS intervals, which double in length when they
 * are used up, and beyond a limit, new stacks are cut short and pooled. Nothing here locks. */
#ifndef TL_MEASURE_RECORD_LEVELS_H
#define TL_MEASURE_RECORD_LEVELS_H

#include "core/run/run.h"
#include "core/stats/rise.h"
#include "runtime/journal/reader.h"
#include "runtime/stacks/names.h"

typedef struct tl_stack_series {
    /* These never change, so they may be read during later looks. A frame is as in a journal, but
     * its module is a place in `modules` plus one, or 0 for code that is in none. */
    uint64_t *frames;
    uint32_t depth;
    bool truncated;
    const char *span, *pool;
    uint64_t site; /* a hash of its inner frames, its span and its pool */

    double now;      /* summed during a look */
    double variance; /* of its estimate, for each byte; 0 until it has freed a sampled block */
    /* The least and the mean that the looks in each interval saw. */
    float lows[TL_MOST_LEVELS], means[TL_MOST_LEVELS];
} tl_stack_series;

/* Start from {0}. */
typedef struct tl_live_levels {
    tl_arena arena;
    tl_index modules; /* by path and stamp */
    tl_index by_stack;
    TL_LIST(tl_stack_series *) series;
    uint64_t interval; /* in ns */
    size_t count;      /* of the intervals so far */
    uint32_t looks[TL_MOST_LEVELS];
} tl_live_levels;

/* One look: give it each heap's journal, then end it with its time in ns since the first look. */
void tl_levels_add(tl_live_levels *levels, tl_journal_view heap);
void tl_levels_end_look(tl_live_levels *levels, uint64_t time);

/* What the looks so far come to. It is kept apart from naming, which is slow, so that further looks
 * need not wait for that. */
typedef struct tl_level_verdict {
    TL_LIST(struct tl_judged_stack) stacks; /* those that grow, or are worth a chart */
    const tl_index_key *modules;
    tl_reals total;
    double interval;
    bool is_too_short;
} tl_level_verdict;

tl_level_verdict tl_levels_judge(const tl_live_levels *levels, bool has_ended, tl_arena *arena);

/* Gives a heap and its sites their growth and their series. The first look was `start` ns after the
 * command began. The sites are left unsettled. */
void tl_level_verdict_apply(const tl_level_verdict *verdict, double start, tl_namer *namer,
                            tl_arena *arena, tl_run_heap *heap);

#endif
