/* One group of perf events on one thread. The kernel runs all of a group or none of it. */
#ifndef TL_RUNTIME_METER_PERF_GROUP_H
#define TL_RUNTIME_METER_PERF_GROUP_H

#include "runtime/meter/metric.h"
#include "runtime/meter/perf_kernel.h"

/* Metrics that share a group. It is opened once for each thread and each type of core. */
typedef struct tl_team {
    unsigned count;
    tl_metric *members[TALLY_MAX_METRICS];
    bool on_cores; /* it competes for the processor's counters */
    bool portable; /* its events exist on every type of core */
} tl_team;

typedef struct tl_placement {
    pid_t thread;       /* 0 for the caller */
    uint32_t core_type; /* on a hybrid processor, the PMU to use; else 0 */
    bool pinned, later_threads, later_processes, from_exec, user_reads;
} tl_placement;

typedef struct tl_counter {
    const tl_perf_page *page;
    int fd;
    unsigned metric;
    uint64_t id;
    tl_raw latest;
} tl_counter;

typedef struct tl_group {
    tl_counter *counters; /* the caller's room for one for each member */
    unsigned count;
} tl_group;

/* Opens the group, disabled. On failure `count` is the index of the member that was refused, and
 * nothing is left open. */
int tl_group_open(tl_group *group, const tl_team *team, const tl_placement *where);
int tl_group_enable(const tl_group *group, bool enabled);

/* Updates each counter's `latest` through read(). -EAGAIN: a pinned group lost its counters. */
int tl_group_read(tl_group *group);

/* In a forked child, the pages do not exist and their addresses may have been reused. */
void tl_group_close(tl_group *group, bool same_process);

#endif
