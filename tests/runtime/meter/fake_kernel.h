/* A fake kernel beneath the real meter: it replaces meter/perf_kernel.c, and sysfs. */
#ifndef TESTS_METER_FAKE_KERNEL_H
#define TESTS_METER_FAKE_KERNEL_H

#include "runtime/meter/perf_kernel.h"
#include <stdbool.h>

typedef struct fake_event {
    bool open, enabled;
    struct perf_event_attr attr;
    struct fake_event *leader;
    uint64_t value, time_enabled, time_running;
    bool lost; /* a pinned group that reads as empty until it is enabled again */
    struct perf_event_mmap_page page;
} fake_event;

typedef struct fake_kernel {
    int refusal;          /* the errno for every open */
    int hardware_refusal; /* the same, for hardware events alone */
    bool forbids_kernel, forbids_mapping, user_reads;
    unsigned counters;      /* a larger group gets EINVAL */
    unsigned free_counters; /* a larger group opens, and never runs */
    unsigned descriptors;
    unsigned reads;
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

/* Creates a file under the fake /sys/bus/event_source/devices. */
void fake_sysfs(const char *path, const char *text);

#endif
