/* A choice of metrics. It never changes once made, and is never freed. */
#ifndef TL_RUNTIME_SPAN_SETUP_H
#define TL_RUNTIME_SPAN_SETUP_H

#include "runtime/span/state.h"

/* A metric that nodes keep. Column 0 is time, which spans read for themselves. */
typedef struct tl_setup_column {
    const char *name;
    unsigned index; /* in the meter */
    bool peak, level;
    bool disturbed; /* our own work moves it, so that must be taken out */
} tl_setup_column;

typedef tl_overhead tl_overheads[TL_MOST_COLUMNS][TL_FORMS][TL_ROUTES];

typedef struct tl_calibration {
    _Atomic bool started, done;
    int64_t bracket[TL_MOST_COLUMNS]; /* the part of our own work that its two readings miss */
    tl_overheads costs;
} tl_calibration;

typedef struct tl_setup {
    const char *asked; /* the list as it was given */
    const char *list;  /* for the meter: without the metrics that only spans have */
    uint32_t period;   /* one tree in this many is measured */
    unsigned columns;
    tl_setup_column column[TL_MOST_COLUMNS];
    bool has_peak, has_exact;
    unsigned off_cpu; /* the column that is time less CPU time, or 0 if there is none */
    unsigned on_cpu;  /* the column of CPU time, if there is that one */
    bool wants_waits[TL_WAIT_KINDS]; /* even in a program with no probes */
    tl_calibration *calibration;
    tl_metrics metrics;
} tl_setup;

/* NULL on error. */
const tl_setup *tl_setup_make(const char *asked, uint32_t period, tally_error *err);

/* Whether the quick path can serve the calls that it would be given. */
bool tl_setup_is_quick(const tl_setup *setup);

/* Whether it also serves the calls that are measured, since they read only the timer. */
bool tl_setup_is_timed_quickly(const tl_setup *setup);

/* Measures what a span costs, the first time. The calling thread must be shut out of spans, and
 * suspended from exact counting. Other threads that call meanwhile wait for nothing, and get
 * figures of their own in `spare`. */
const tl_calibration *tl_calibrate(const tl_setup *setup, tl_calibration *spare);

#endif
