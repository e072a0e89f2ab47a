#include "runtime/meter/pfm.h"

#include "core/base/library.h"
#include "core/base/strings.h"
#include "runtime/meter/heap.h"
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>

static struct {
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_strerror) *strerror;
    __typeof__(pfm_get_os_event_encoding) *encode;
    __typeof__(pfm_get_pmu_info) *pmu_info;
    __typeof__(pfm_get_event_info) *event_info;
    __typeof__(pfm_get_event_next) *next_event;
    tally_error failure;
} pfm;

static void load(void)
{
    const tl_symbol symbols[] = {
        {"pfm_initialize", &pfm.initialize},        {"pfm_strerror", &pfm.strerror},
        {"pfm_get_os_event_encoding", &pfm.encode}, {"pfm_get_pmu_info", &pfm.pmu_info},
        {"pfm_get_event_info", &pfm.event_info},    {"pfm_get_event_next", &pfm.next_event}};
    if (tl_library_load("libpfm.so.4", "libpfm4", symbols, TL_COUNT(symbols), &pfm.failure) == 0 &&
        pfm.initialize() != PFM_SUCCESS)
        tl_error_set(&pfm.failure, ENOTSUP, "libpfm4 does not know this processor; use raw codes");
}

static int ready(tally_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (pfm.failure.code && err)
        *err = pfm.failure;
    return pfm.failure.code;
}

static void each_event(bool present, void (*visit)(const char *, const char *, void *), void *ctx)
{
    /* The installed library may know more PMUs than the header that we were built with. */
    for (int id = 0; id < 2 * PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm.pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS || pmu.type != PFM_PMU_TYPE_CORE ||
            (bool)pmu.is_present != present)
            continue;
        for (int index = pmu.first_event; index >= 0; index = pfm.next_event(index)) {
            pfm_event_info_t event = {.size = sizeof event};
            if (pfm.event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS)
                visit(event.name, event.desc, ctx);
        }
    }
}

typedef struct pfm_search {
    const char *name;
    size_t length;
    bool found;
} pfm_search;

static void compare(const char *name, TL_UNUSED const char *meaning, void *ctx)
{
    pfm_search *s = ctx;
    s->found |= strlen(name) == s->length && strncasecmp(name, s->name, s->length) == 0;
}

/* A full name is PMU::EVENT:MASK. */
static bool belongs_to_another_processor(const char *name)
{
    const char *event = tl_past(name, "::");
    pfm_search s = {.name = event ? event : name};
    s.length = strcspn(s.name, ":.");
    each_event(false, compare, &s);
    return s.found;
}

static bool encode(const char *name, tl_metric *metric, tally_error *err)
{
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};
    int status = pfm.encode(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (status == PFM_SUCCESS) {
        metric->event.type = attr.type;
        metric->event.names_pmu = attr.type >= PERF_TYPE_RAW;
        metric->event.config[0] = attr.config;
        metric->event.config[1] = attr.config1;
        metric->event.config[2] = attr.config2;
        return true;
    }
    if (status != PFM_ERR_NOTFOUND) {
        tl_error_set(err, EINVAL, "libpfm4 says: %s", pfm.strerror(status));
        return false;
    }
    if (!belongs_to_another_processor(name))
        return false;
    tl_metric_lose(metric, "libpfm4 knows this event only on other processors; "
                           "`tally events --all` lists this one's");
    return true;
}

bool tl_pfm_encode(const char *name, tl_metric *metric, tally_error *err)
{
    tl_heap_ignore(true);
    bool known = ready(err) == 0 && encode(name, metric, err);
    tl_heap_ignore(false);
    return known;
}

int tl_pfm_each_event(void (*visit)(const char *name, const char *meaning, void *ctx), void *ctx,
                      tally_error *err)
{
    int status = ready(err);
    if (!status)
        each_event(true, visit, ctx);
    return status;
}
