/* Whether a metric really counts here, found by reading it around some work. */
#ifndef TL_COMMAND_CLI_PROBE_H
#define TL_COMMAND_CLI_PROBE_H

#include "core/base/memory.h"

typedef struct tl_probe {
    const char *why; /* NULL if it counts */
    const char *how, *scope;
    double value;
} tl_probe;

tl_probe tl_probe_metric(const char *name, unsigned flags, tl_arena *arena);

#endif
