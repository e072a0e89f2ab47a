/* What the environment asks of this process. A bad value is reported, and then ignored. */
#ifndef TL_RUNTIME_PROCESS_SETTINGS_H
#define TL_RUNTIME_PROCESS_SETTINGS_H

#include "core/view/view.h"
#include <limits.h>

typedef struct tl_settings {
    const char *metrics;
    uint32_t period;   /* one tree of spans in this many is measured */
    uint64_t timeline; /* how many events to keep; 0 for none */
    double interval;   /* in seconds; 0 for none */
    int signal;        /* 0 for none */
    bool no_handlers;  /* TALLY_SIGNAL=none */
    bool stopped;      /* TALLY_SPANS=off */
    bool keep_probing; /* TALLY_BASELINE=1 */
    tl_view view;
} tl_settings;

/* Reads the variables, the first time. */
const tl_settings *tl_settings_get(void);

/* Where this process saves its run; false if it prints a table. */
bool tl_settings_path(char path[PATH_MAX]);

#endif
