#include "runtime/meter/fake_kernel.h"

#include "runtime/meter/pmu.h"
#include "support/unit.h"
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

fake_kernel kernel;
static char sysfs[64];

int fake_reset(TL_UNUSED void **state)
{
    kernel = (fake_kernel){.counters = 6, .free_counters = 6, .descriptors = 128};
    snprintf(sysfs, sizeof sysfs, "/tmp/tally-sysfs-XXXXXX");
    return mkdtemp(sysfs) ? 0 : -1;
}

static int remove_entry(const char *path, TL_UNUSED const struct stat *about, TL_UNUSED int type,
                        TL_UNUSED struct FTW *where)
{
    return remove(path);
}

int fake_check(TL_UNUSED void **state)
{
    nftw(sysfs, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    for (size_t i = 0; i < TL_COUNT(kernel.events); i++)
        if (kernel.events[i].open)
            return -1;
    return 0;
}

void fake_sysfs(const char *path, const char *text)
{
    char whole[256];
    snprintf(whole, sizeof whole, "%s/%s", sysfs, path);
    for (char *slash = whole + strlen(sysfs); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(whole, 0700);
        *slash = '/';
    }
    FILE *file = fopen(whole, "w");
    require(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}

static const char *redirect(const char *path, char room[512])
{
    if (strncmp(path, TL_PMU_DIRECTORY, strlen(TL_PMU_DIRECTORY)) != 0)
        return path;
    snprintf(room, 512, "%s%s", sysfs, path + strlen(TL_PMU_DIRECTORY));
    return room;
}

int __real_tl_file_read_line(const char *path, char *out, size_t size);
int __wrap_tl_file_read_line(const char *path, char *out, size_t size)
{
    return __real_tl_file_read_line(redirect(path, (char[512]){0}), out, size);
}

int __real_tl_directory_each(const char *path, void (*visit)(const char *, void *), void *ctx);
int __wrap_tl_directory_each(const char *path, void (*visit)(const char *, void *), void *ctx)
{
    return __real_tl_directory_each(redirect(path, (char[512]){0}), visit, ctx);
}

fake_event *fake_find(uint64_t config)
{
    fake_event *found = NULL;
    for (size_t i = 0; i < TL_COUNT(kernel.events) && !found; i++)
        if (kernel.events[i].open && kernel.events[i].attr.config == config)
            found = &kernel.events[i];
    require(found);
    return found;
}

void fake_advance(uint64_t config, uint64_t value, uint64_t enabled, uint64_t running)
{
    fake_event *event = fake_find(config);
    event->value += value;
    event->time_enabled += enabled;
    event->time_running += running;
}

static unsigned hardware_members(const fake_event *leader)
{
    unsigned count = 0;
    for (size_t i = 0; i < TL_COUNT(kernel.events); i++)
        count += kernel.events[i].open && kernel.events[i].leader == leader &&
                 kernel.events[i].attr.type != PERF_TYPE_SOFTWARE;
    return count;
}

int tl_perf_open(struct perf_event_attr *attr, TL_UNUSED pid_t thread, int leader)
{
    bool hardware = attr->type != PERF_TYPE_SOFTWARE;
    if (kernel.refusal || (hardware && kernel.hardware_refusal))
        return kernel.refusal ? -kernel.refusal : -kernel.hardware_refusal;
    if (kernel.forbids_kernel && !attr->exclude_kernel)
        return -EACCES;
    if (leader >= 0 &&
        (attr->pinned || (hardware && hardware_members(&kernel.events[leader]) == kernel.counters)))
        return -EINVAL;
    for (unsigned fd = 0; fd < kernel.descriptors; fd++) {
        fake_event *event = &kernel.events[fd];
        if (!event->open) {
            *event = (fake_event){true, .attr = *attr};
            event->leader = leader < 0 ? event : &kernel.events[leader];
            event->page.cap_user_rdpmc = kernel.user_reads;
            event->page.index = kernel.user_reads ? fd + 1 : 0;
            event->page.pmc_width = 48;
            return (int)fd;
        }
    }
    return -EMFILE;
}

int tl_perf_control(int fd, unsigned long request, void *argument)
{
    fake_event *event = &kernel.events[fd];
    if (request == PERF_EVENT_IOC_ID) {
        *(uint64_t *)argument = 1000 + fd;
        return 0;
    }
    assert_true(request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE);
    event->enabled = request == PERF_EVENT_IOC_ENABLE;
    if (event->enabled) {
        bool runs = hardware_members(event) <= kernel.free_counters;
        event->lost = !runs && event->attr.pinned;
        event->time_enabled++;
        event->time_running += runs;
    }
    return 0;
}

long tl_perf_read(int fd, uint64_t *words, size_t count)
{
    const fake_event *leader = &kernel.events[fd];
    kernel.reads++;
    if (leader->lost)
        return 0;
    size_t used = 3;
    for (size_t i = 0; i < TL_COUNT(kernel.events); i++) {
        if (kernel.events[i].open && kernel.events[i].leader == leader) {
            require(used < count);
            words[used++] = kernel.events[i].value;
        }
    }
    words[0] = used - 3;
    words[1] = leader->time_enabled;
    words[2] = leader->time_running;
    return (long)used;
}

void tl_perf_close(int fd)
{
    kernel.events[fd].open = false;
}

const tl_perf_page *tl_perf_map(int fd)
{
    return kernel.forbids_mapping ? NULL : &kernel.events[fd].page;
}

void tl_perf_unmap(TL_UNUSED const tl_perf_page *page)
{
}
