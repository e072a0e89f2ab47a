/* The PMUs that the kernel describes in sysfs, and their events. */
#ifndef TL_RUNTIME_METER_PMU_H
#define TL_RUNTIME_METER_PMU_H

#include "core/base/platform.h"
#include "runtime/meter/metric.h"

#define TL_PMU_DIRECTORY "/sys/bus/event_source/devices"
#define TL_NO_OWN_EVENTS TL_NEEDS_LINUX("counting a processor's own events")

/* The PMUs of the processor's cores. A hybrid processor has one for each type of core. */
typedef struct tl_core_pmus {
    unsigned count;
    uint32_t types[TL_MOST_CORE_TYPES];
    char names[TL_MOST_CORE_TYPES][48];
} tl_core_pmus;

tl_core_pmus tl_core_pmus_find(void);

/* The place among them of the PMU with this type, or -1. */
int tl_core_pmu_of(const tl_core_pmus *cores, uint32_t type);

/* Encodes "pmu/term=value,name/". A PMU that this machine lacks makes the metric missing. */
int tl_pmu_encode(const char *text, tl_metric *metric, tally_error *err);

/* Looks a bare name up among every PMU's events. */
bool tl_pmu_find_event(const char *name, tl_metric *metric);

/* Finds the code under which a PMU lists the equivalent of a generic event, if it does. */
bool tl_pmu_find_generic(const char *pmu, const tl_event *generic, tl_event_code *code);

/* Writes the "PMU/slots/" that must lead a top-down event. */
void tl_pmu_name_slots(const tl_event *event, char *name, size_t size);

/* Calls `visit` with the "pmu/name/" of every event. */
void tl_pmu_each_event(void (*visit)(const char *name, void *ctx), void *ctx);

#endif
