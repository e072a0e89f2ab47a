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

/* Start from {0}. */
typedef struct tl_live_levels {
    tl_arena arena;
    tl_index by_stack, by_module;
    TL_LIST(struct tl_stack_series *) series;
    TL_LIST(struct tl_series_module *) modules;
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
