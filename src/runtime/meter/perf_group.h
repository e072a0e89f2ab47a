/* One group of perf events on one thread. The kernel runs all of a group or none of it. */
#ifndef TL_RUNTIME_METER_PERF_GROUP_H
#define TL_RUNTIME_METER_PERF_GROUP_H

#include "core/base/descriptor.h"
#include "core/base/perf_kernel.h"
#include "runtime/meter/metric.h"

/* Metrics that share a group. The group is opened once for each thread and each type of core. */
typedef struct tl_event_set {
    unsigned count;
    tl_metric *members[TALLY_MAX_METRICS]; /* the first leads */
    bool on_cores;                         /* it competes for the processor's counters */
    bool any_core; /* its events are not those of one core type's PMU, so it runs wherever we do */
    unsigned core_types; /* on a hybrid processor, a bit for each type to open it on; else 0 */
} tl_event_set;

enum { TL_ANY_CORE_TYPE = -1 };

/* Our own refusal to open an event, where the program's seccomp filter might kill it for that. */
enum { TL_PERF_SANDBOXED = -ECANCELED };

typedef struct tl_placement {
    pid_t thread;  /* 0 for the caller */
    int core_type; /* which of each event's `on_core` codes to use, or TL_ANY_CORE_TYPE */
    bool pinned, later_threads, later_processes, from_exec, user_reads;
} tl_placement;

typedef struct tl_counter {
    const tl_perf_page *page;
    unsigned metric;
    tl_raw latest;
    tl_descriptor descriptor;
} tl_counter;

/* read() gives the number of members, the times enabled and running, and then the counts. */
enum { TL_GROUP_HEADER_WORDS = 3, TL_GROUP_WORDS = TL_GROUP_HEADER_WORDS + TALLY_MAX_METRICS };

typedef struct tl_group {
    tl_counter *counters; /* the caller's room for one for each member */
    unsigned count;
} tl_group;

/* Opens the group, disabled. On failure `count` is the index of the member that was refused, and
 * nothing is left open. */
int tl_group_open(tl_group *group, const tl_event_set *set, const tl_placement *where);

/* These give -EBADF if the host has closed any of the group's descriptors that they need. */
int tl_group_enable(tl_group *group, bool enabled);

/* Updates each counter's `latest` through read(). -EAGAIN: a pinned group lost its counters. The
 * caller lends `words`, which would be too much for the host's stack. */
int tl_group_read(tl_group *group, uint64_t words[TL_GROUP_WORDS]);

/* In a forked child, the pages do not exist and their addresses may have been reused. */
void tl_group_close(tl_group *group, bool same_process);

/* Opens one event on the calling thread and closes it again. Returns 0 or the kernel's refusal. */
int tl_event_try(const tl_event *event, int core_type);

/* The core types that a set is opened on, one after another; start from TL_BEFORE_CORE_TYPES. */
enum { TL_BEFORE_CORE_TYPES = -2 };
bool tl_next_core_type(const tl_event_set *set, int *core_type);

/* Loses a metric, saying why the kernel refused it and what to do about that. `status` is a
 * negative errno; -EAGAIN stands for an event that opened but never ran. */
void tl_perf_explain(tl_metric *metric, int status);

#endif
