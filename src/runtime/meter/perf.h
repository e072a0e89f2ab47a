/* The perf source's state, shared by perf_open.c and perf_read.c. */
#ifndef TL_RUNTIME_METER_PERF_H
#define TL_RUNTIME_METER_PERF_H

#include "runtime/meter/perf_plan.h"

enum { TL_EVERY_TURN = -1 };

/* An event set's group on one thread and one type of core. */
typedef struct tl_open_group {
    tl_group group;
    int turn;
    bool counts_enabled; /* core types share one enabled time, so only the first adds it */
    bool on_hybrid;      /* it runs only while the thread is on its type of core */
    bool stalled;        /* the latest reading failed */
    uint64_t idle;       /* enabled - running, at the latest reading */
    uint64_t idle_seen;  /* the running time when `idle` last grew */
    uint64_t lapses;
} tl_open_group;

typedef struct tl_perf {
    const tl_counter *direct; /* every metric's counter, in order, if user space can read all */
    TL_LIST(tl_open_group) groups;
    int turns, turn;
    uint64_t reopenings;
    bool closed_by_host; /* a read has found one of the descriptors gone */
    bool has_scales;
    tl_arena arena; /* of the open groups */
    tl_plan plan;
    uint64_t words[TL_GROUP_WORDS];
} tl_perf;

tl_sample_fn tl_perf_sample;

/* Opens the groups anew after the host has closed them, if this thread is in a position to. */
bool tl_perf_recover(tally_meter *meter);

#endif
