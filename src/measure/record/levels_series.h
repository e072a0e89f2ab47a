/* What levels.c keeps of each stack, and levels_verdict.c reads. */
#ifndef TL_MEASURE_RECORD_LEVELS_SERIES_H
#define TL_MEASURE_RECORD_LEVELS_SERIES_H

#include "measure/record/levels.h"

/* Stacks that agree in this many inner frames are taken to be one site's. */
enum { TL_SITE_DEPTH = 3 };

typedef struct tl_series_module {
    const char *path;
    uint64_t stamp;
} tl_series_module;

typedef struct tl_series_frame {
    const tl_series_module *module; /* NULL for code that is in none */
    uint64_t address;
} tl_series_frame;

typedef struct tl_stack_series {
    /* These never change, so they may be read during later looks. */
    tl_series_frame *frames;
    uint32_t depth;
    bool truncated;
    const char *span, *pool;
    uint64_t site; /* a hash of its first TL_SITE_DEPTH frames, its span and its pool */

    double now;      /* summed during a look */
    double variance; /* of its estimate, for each byte; 0 until it has freed a sampled block */
    /* The least and the mean that the looks in each interval saw. */
    float lows[TL_MOST_LEVELS], means[TL_MOST_LEVELS];
} tl_stack_series;

#endif
