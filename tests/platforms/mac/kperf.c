/* The private kperf and kperfdata frameworks, and xnu's kpc beneath them. A call that is out of
 * order fails, and a counter that was not set up for user space alone includes the kernel. */
#include "fake_mac.h"
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { FIXED = 2, COUNTERS = 10, CONFIGURABLE_CLASS = 2, USER_ONLY = 1 << 16 };
enum { NO_SUCH_EVENT = 7, CONFLICT = 12 };

typedef struct event {
    const char *name, *model;
    uint64_t per_hundred; /* which also serves as its selector */
    unsigned counters;    /* that can count it */
} event;

static const event events[] = {
    {"INST_ALL", "m1", 100, 0x80},
    {"CORE_ACTIVE_CYCLE", "m1", 200, 0x3fc},
    {"INST_BRANCH", "m1", 20, 0xe0},
    {"BRANCH_MISPREDICT", "m1", 2, 0xe0},
    {"INST_ALL", "m4", 100, 0x3fc},
    {"CORE_ACTIVE_CYCLE", "m4", 200, 0x3fc},
    {"INST_BRANCH", "m4", 20, 0xfc},
    {"BRANCH_MISPRED_NONSPEC", "m4", 2, 0xfc},
    {"INST_RETIRED.ANY_P", "intel", 100, 0x1c},
    {"CPU_CLK_UNHALTED.THREAD_P", "intel", 200, 0x1c},
    {"BR_INST_RETIRED.ALL_BRANCHES", "intel", 20, 0x1c},
    {"BR_MISP_RETIRED.ALL_BRANCHES", "intel", 2, 0x1c}, /* there is no room for this one */
};

static struct config {
    uint64_t registers[COUNTERS - FIXED];
    size_t counters[COUNTERS], count;
} config;

static struct {
    pid_t forced_by;
    uint64_t registers[COUNTERS - FIXED];
    uint32_t counting, thread_counting;
} kernel;

uid_t geteuid(void)
{
    return fake_mac_is("root") ? 0 : 501;
}

void *dlopen(const char *file, int mode)
{
    static const char frameworks[] = "/System/Library/PrivateFrameworks/";
    bool ours = file && !strncmp(file, frameworks, sizeof frameworks - 1) &&
                (!strcmp(file + sizeof frameworks - 1, "kperf.framework/kperf") ||
                 !strcmp(file + sizeof frameworks - 1, "kperfdata.framework/kperfdata"));
    return FAKE_NEXT(dlopen)(ours ? NULL : file, mode);
}

int kpep_db_create(const char *name, const void **database)
{
    *database = fake_mac_is("m4") ? "m4" : fake_mac_is("intel") ? "intel" : "m1";
    return name || fake_mac_is("vm");
}

int kpep_db_event(const char *database, const char *name, const event **found)
{
    for (*found = events; *found < events + sizeof events / sizeof *events; ++*found)
        if (!strcmp((*found)->model, database) && !strcmp((*found)->name, name))
            return 0;
    *found = NULL;
    return NO_SUCH_EVENT;
}

int kpep_config_create(const void *database, struct config **made)
{
    *made = &config;
    return !database;
}

int kpep_config_force_counters(struct config *made)
{
    return made != &config;
}

/* It takes the highest counter that is free, and never moves an earlier event. */
int kpep_config_add_event(struct config *to, const event **added, uint32_t flags,
                          uint32_t *conflicts)
{
    for (size_t counter = COUNTERS - 1; counter >= FIXED; counter--)
        if ((*added)->counters >> counter & 1 && !to->registers[counter - FIXED]) {
            to->registers[counter - FIXED] = (*added)->per_hundred | (flags & 1 ? USER_ONLY : 0);
            to->counters[to->count++] = counter - FIXED;
            return 0;
        }
    if (conflicts)
        *conflicts = ~0U;
    return CONFLICT;
}

int kpep_config_kpc_classes(struct config *of, uint32_t *classes)
{
    *classes = of->count ? CONFIGURABLE_CLASS : 0;
    return 0;
}

/* These two take sizes in bytes. */
int kpep_config_kpc_map(struct config *of, size_t *counters, size_t size)
{
    if (size < of->count * sizeof *counters)
        return 1;
    memcpy(counters, of->counters, of->count * sizeof *counters);
    return 0;
}

int kpep_config_kpc(struct config *of, uint64_t *registers, size_t size)
{
    if (size < sizeof of->registers)
        return 1;
    memcpy(registers, of->registers, sizeof of->registers);
    return 0;
}

void kpep_config_free(struct config *made)
{
    *made = (struct config){0};
}

void kpep_db_free(__attribute__((unused)) void *database)
{
}

static int check(bool allowed, int code)
{
    if (!allowed)
        errno = code;
    return allowed ? 0 : -1;
}

int kpc_force_all_ctrs_set(int forced)
{
    bool taken = fake_mac_is("busy") || (kernel.forced_by && kernel.forced_by != getpid());
    if (check(geteuid() == 0, EPERM) || check(!taken, EACCES))
        return -1;
    kernel.forced_by = forced ? getpid() : 0;
    return 0;
}

int kpc_set_config(uint32_t classes, uint64_t *registers)
{
    if (check(kernel.forced_by == getpid() && classes == CONFIGURABLE_CLASS, EPERM))
        return -1;
    memcpy(kernel.registers, registers, sizeof kernel.registers);
    return 0;
}

int kpc_set_counting(uint32_t classes)
{
    kernel.counting = classes;
    return check(kernel.forced_by == getpid(), EPERM);
}

int kpc_set_thread_counting(uint32_t classes)
{
    kernel.thread_counting = classes & kernel.counting;
    return check(kernel.forced_by == getpid(), EPERM);
}

/* `count` is in counters, not bytes, and only the calling thread (0) can be asked about. */
int kpc_get_thread_counters(uint32_t thread, uint32_t count, uint64_t *counters)
{
    if (check(!thread && kernel.thread_counting && count >= COUNTERS - FIXED && count <= 32,
              EINVAL))
        return -1;
    for (size_t i = 0; i < COUNTERS - FIXED; i++) {
        uint64_t user = fake_mac_user_instructions() * (kernel.registers[i] & 0xff) / 100;
        counters[i] = kernel.registers[i] & USER_ONLY ? user : user * 11 / 10;
    }
    return 0;
}

bool fake_mac_holds_counters(void)
{
    return kernel.forced_by || kernel.counting || kernel.thread_counting;
}
