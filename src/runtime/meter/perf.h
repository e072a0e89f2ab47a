/* The perf source's state, shared by perf_open.c and perf_read.c. */
#ifndef TL_RUNTIME_METER_PERF_H
#define TL_RUNTIME_METER_PERF_H

#include "runtime/meter/perf_plan.h"

enum { TL_EVERY_TURN = -1 };

/* A team's group on one thread and one type of core. */
typedef struct tl_station {
    tl_group group;
    int turn;
    bool counts_enabled; /* core types share one enabled time, so only the first adds it */
    bool stalled;        /* the latest reading failed */
    uint64_t idle;       /* enabled - running, at the latest precise reading */
    uint64_t lapses;
} tl_station;

typedef struct tl_perf {
    const tl_counter
        *direct; /* every metric's counter, in order, if user space can read them all */
    tl_plan plan;
    TL_LIST(tl_station) stations;
    int turns, turn;
    uint64_t forks;
} tl_perf;

tl_sample_fn tl_perf_sample;

#endif
