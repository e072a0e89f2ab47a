/* A fake kernel beneath the real meter: it replaces core/base/perf_kernel_linux.c, and sysfs. Its
 * rules are those of Linux 6.12. */
#ifndef TESTS_METER_FAKE_KERNEL_H
#define TESTS_METER_FAKE_KERNEL_H

#include "core/base/perf_kernel.h"
#include <stdbool.h>

typedef struct fake_event {
    bool open, enabled;
    struct perf_event_attr attr;
    struct fake_event *leader;
    uint64_t value, time_enabled, time_running;
    uint64_t id;
    uint32_t pmu; /* the type of the PMU that took it; 0 for a software event */
    bool lost;    /* a pinned group that reads as empty until it is enabled again */
    struct perf_event_mmap_page page;
} fake_event;

typedef struct fake_kernel {
    int refusal;          /* the errno for every open */
    int hardware_refusal; /* the same, for hardware events alone */
    bool forbids_kernel, forbids_mapping, user_reads;
    unsigned counters;      /* a larger group gets EINVAL */
    unsigned free_counters; /* a larger group opens, and never runs */
    unsigned descriptors;
    /* The cores' PMUs, where a test describes them, and the one that the thread is on. */
    uint32_t pmus[4], here;
    uint32_t lacks_l1d_misses;  /* the type of a PMU that has no such event */
    bool refuses_extended_type; /* as Arm's PMUs did before Linux 6.6 */
    bool needs_exclude_guest;   /* as Apple's does */
    bool hides_clock;           /* pages lack cap_user_time, as in most guests */
    const char *paranoid;       /* the sysctl's value, or NULL for this machine's */
    unsigned reads, opened;
    fake_event events[128];
} fake_kernel;

extern fake_kernel kernel;

/* cmocka fixtures. The second fails if an event was left open. */
int fake_reset(void **state);
int fake_check(void **state);

#define FAKE(test) cmocka_unit_test_setup_teardown(test, fake_reset, fake_check)

/* The open event with this config. */
fake_event *fake_find(uint64_t config);
void fake_advance(uint64_t config, uint64_t value, uint64_t enabled, uint64_t running);

/* Runs the thread on its present core. Every event there counts one a nanosecond, and as in Linux,
 * the pages keep the times that they had when the thread was last switched in. */
void fake_run(uint64_t ns);

/* Switches the thread out, and in again on a core with this PMU. */
void fake_switch_to(uint32_t pmu);

/* Creates a file under the fake /sys/bus/event_source/devices. */
void fake_sysfs(const char *path, const char *text);

#endif
