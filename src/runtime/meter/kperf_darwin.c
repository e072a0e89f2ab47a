#include "runtime/meter/kperf_darwin.h"

#include "core/base/library.h"
#include "runtime/meter/heap.h"
#include <pthread.h>
#include <unistd.h>

#define FRAMEWORK(name) "/System/Library/PrivateFrameworks/" name ".framework/" name

enum { MOST_COUNTERS = 32, USER_SPACE_ONLY = 1 };

/* Apple's processors, then Intel's. The fixed counters are left alone, as they count the kernel
 * too. Instructions come first, since on an M1 only one counter can take them. */
static const char *const event_names[TL_COUNTS][3] = {
    [TL_INSTRUCTIONS] = {"INST_ALL", "INST_RETIRED.ANY_P"},
    [TL_CYCLES] = {"CORE_ACTIVE_CYCLE", "CPU_CLK_UNHALTED.THREAD_P"},
    [TL_BRANCHES] = {"INST_BRANCH", "BR_INST_RETIRED.ALL_BRANCHES"},
    [TL_BRANCH_MISSES] = {"BRANCH_MISPRED_NONSPEC", "BRANCH_MISPREDICT",
                          "BR_MISP_RETIRED.ALL_BRANCHES"},
};

/* All return 0 on success. */
static struct {
    int (*force_all_ctrs_set)(int forced);
    int (*set_config)(uint32_t classes, uint64_t *registers);
    int (*set_counting)(uint32_t classes);
    int (*set_thread_counting)(uint32_t classes);
    int (*get_thread_counters)(uint32_t thread, uint32_t count, uint64_t *counters);
} kpc;

typedef struct kpep {
    int (*db_create)(const char *name, void **database);
    void (*db_free)(void *database);
    int (*db_event)(void *database, const char *name, void **event);
    int (*config_create)(void *database, void **config);
    void (*config_free)(void *config);
    int (*config_force_counters)(void *config);
    int (*config_add_event)(void *config, void **event, uint32_t flags, uint32_t *conflicts);
    int (*config_kpc_classes)(void *config, uint32_t *classes);
    int (*config_kpc_map)(void *config, size_t *counters, size_t size);
    int (*config_kpc)(void *config, uint64_t *registers, size_t size);
} kpep;

/* Settled once. */
static struct {
    const char *why_not;
    uint32_t classes;
    uint64_t registers[MOST_COUNTERS];
    bool has[TL_COUNTS];
    size_t counter[TL_COUNTS];
} plan;

static pthread_mutex_t ownership = PTHREAD_MUTEX_INITIALIZER;
static unsigned users;
static _Atomic pid_t owner;

static bool load(kpep *api)
{
#define KPC(name)               \
    {                           \
        "kpc_" #name, &kpc.name \
    }
#define KPEP(name)                \
    {                             \
        "kpep_" #name, &api->name \
    }
    const tl_symbol control[] = {KPC(force_all_ctrs_set), KPC(set_config), KPC(set_counting),
                                 KPC(set_thread_counting), KPC(get_thread_counters)};
    const tl_symbol data[] = {KPEP(db_create),        KPEP(db_free),
                              KPEP(db_event),         KPEP(config_create),
                              KPEP(config_free),      KPEP(config_force_counters),
                              KPEP(config_add_event), KPEP(config_kpc_classes),
                              KPEP(config_kpc_map),   KPEP(config_kpc)};
    return tl_library_load(FRAMEWORK("kperf"), "", control, TL_COUNT(control), NULL) == 0 &&
           tl_library_load(FRAMEWORK("kperfdata"), "", data, TL_COUNT(data), NULL) == 0;
}

static bool add_event(const kpep *api, void *database, void *config, tl_count count)
{
    for (size_t i = 0; i < TL_COUNT(event_names[count]) && event_names[count][i]; i++) {
        void *event = NULL;
        if (api->db_event(database, event_names[count][i], &event) == 0)
            return api->config_add_event(config, &event, USER_SPACE_ONLY, NULL) == 0;
    }
    return false;
}

static bool place_events(const kpep *api, void *database, void *config)
{
    size_t counters[MOST_COUNTERS] = {0}, added = 0;
    if (api->config_force_counters(config) != 0)
        return false;
    for (tl_count count = 0; count < TL_COUNTS; count++)
        plan.has[count] = add_event(api, database, config, count);
    if (api->config_kpc_classes(config, &plan.classes) != 0 ||
        api->config_kpc_map(config, counters, sizeof counters) != 0 ||
        api->config_kpc(config, plan.registers, sizeof plan.registers) != 0)
        return false;
    for (tl_count count = 0; count < TL_COUNTS; count++) {
        plan.counter[count] = plan.has[count] ? counters[added++] : 0;
        if (plan.counter[count] >= MOST_COUNTERS)
            return false;
    }
    return added > 0;
}

static bool make_plan(const kpep *api)
{
    void *database = NULL, *config = NULL;
    if (api->db_create(NULL, &database) != 0)
        return false;
    bool placed = api->config_create(database, &config) == 0 && place_events(api, database, config);
    if (config)
        api->config_free(config);
    api->db_free(database);
    return placed;
}

/* The counters stay the parent's. */
static void in_child(void)
{
    ownership = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    users = 0;
    owner = 0;
}

static void prepare(void)
{
    kpep api;
    tl_heap_ignore(true);
    if (!load(&api))
        plan.why_not =
            "this macOS lacks the private kperf interface that tally knows; use a newer tally";
    else if (!make_plan(&api))
        plan.why_not =
            "kperf knows no events of this processor; run natively, outside a virtual machine";
    pthread_atfork(NULL, NULL, in_child);
    tl_heap_ignore(false);
}

/* The kernel would give the counters up at our exit, but would leave them running. */
__attribute__((destructor)) static void stop(void)
{
    TL_KEEP_ERRNO;
    pid_t self = getpid();
    if (!atomic_compare_exchange_strong(&owner, &self, 0))
        return;
    kpc.set_thread_counting(0);
    kpc.set_counting(0);
    kpc.force_all_ctrs_set(0);
}

static const char *start(void)
{
    static const char refused[] =
        "the kernel refused kperf; close other profilers, and run outside a virtual machine";
    if (!users) {
        if (kpc.force_all_ctrs_set(1) != 0)
            return errno == EACCES || errno == EBUSY
                       ? "another process has kperf's counters; let it end, or close Instruments"
                       : refused;
        owner = getpid();
        if (kpc.set_config(plan.classes, plan.registers) != 0 ||
            kpc.set_counting(plan.classes) != 0)
            return refused;
    }
    /* Asking again gives this thread its totals now, rather than when it is next switched. */
    uint64_t counts[TL_COUNTS];
    return kpc.set_thread_counting(plan.classes) == 0 && tl_kperf_read(counts) ? NULL : refused;
}

const char *tl_kperf_acquire(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (geteuid() != 0) /* which spares everyone else the loading of the frameworks */
        return "kperf's counters need root; run it with sudo";
    pthread_once(&once, prepare);
    if (plan.why_not)
        return plan.why_not;
    pthread_mutex_lock(&ownership);
    const char *why = start();
    if (!why)
        users++;
    else if (!users)
        stop();
    pthread_mutex_unlock(&ownership);
    return why;
}

void tl_kperf_release(void)
{
    pthread_mutex_lock(&ownership);
    if (users && !--users)
        stop();
    pthread_mutex_unlock(&ownership);
}

bool tl_kperf_has(tl_count count)
{
    return plan.has[count];
}

bool tl_kperf_read(uint64_t counts[TL_COUNTS])
{
    uint64_t counters[MOST_COUNTERS];
    if (!owner || kpc.get_thread_counters(0, MOST_COUNTERS, counters) != 0)
        return false;
    for (tl_count count = 0; count < TL_COUNTS; count++)
        counts[count] = counters[plan.counter[count]];
    return true;
}
