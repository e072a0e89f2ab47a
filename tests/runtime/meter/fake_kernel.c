#include "runtime/meter/fake_kernel.h"

#include "core/base/file.h"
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
    if (kernel.paranoid && strstr(path, "perf_event_paranoid"))
        return snprintf(out, size, "%s", kernel.paranoid) < 0;
    return __real_tl_file_read_line(redirect(path, (char[512]){0}), out, size);
}

bool __real_tl_directory_next(tl_directory *directory);
bool __wrap_tl_directory_next(tl_directory *directory)
{
    const char *path = directory->path;
    directory->path = redirect(path, (char[512]){0});
    bool more = __real_tl_directory_next(directory);
    directory->path = path;
    return more;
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

static bool is_running(const fake_event *event)
{
    return event->leader->enabled && (!event->pmu || event->pmu == kernel.here);
}

/* The multiplier stays 0, so `time_offset` alone says how old the page's times are. */
static void write_page(fake_event *event)
{
    struct perf_event_mmap_page *page = &event->page;
    page->lock += 2;
    page->index = kernel.user_reads && event->pmu && is_running(event)
                      ? (uint32_t)(event - kernel.events) + 1
                      : 0;
    page->offset = (int64_t)event->value;
    page->time_enabled = event->time_enabled;
    page->time_running = event->time_running;
    page->time_offset = 0;
    page->cap_user_time = !kernel.hides_clock;
}

void fake_run(uint64_t ns)
{
    for (fake_event *event = kernel.events; event < kernel.events + TL_COUNT(kernel.events);
         event++) {
        if (!event->open || !event->leader->enabled)
            continue;
        event->time_enabled += ns;
        event->page.time_offset += ns;
        event->time_running += is_running(event) ? ns : 0;
        event->value += is_running(event) ? ns : 0;
    }
}

void fake_switch_to(uint32_t pmu)
{
    uint32_t left = kernel.here;
    kernel.here = pmu;
    for (fake_event *event = kernel.events; event < kernel.events + TL_COUNT(kernel.events);
         event++)
        if (event->open && (event->pmu == pmu || event->pmu == left))
            write_page(event);
}

/* The type of the PMU that takes a hardware event, or the refusal. */
static int64_t choose_pmu(const struct perf_event_attr *attr, const fake_event *leader)
{
    enum { L1D_READ_MISS = 0x10000, SLOTS = 0x400, FIRST_SHARE = 0x8000, LAST_SHARE = 0x8700 };
    bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    uint32_t pmu = generic ? (uint32_t)(attr->config >> 32) : attr->type;
    if (generic && pmu && kernel.refuses_extended_type)
        return -ENOENT;
    pmu = pmu ? pmu : kernel.pmus[0];
    if (attr->type == PERF_TYPE_HW_CACHE && (uint32_t)attr->config == L1D_READ_MISS &&
        pmu == kernel.lacks_l1d_misses)
        return -ENOENT;
    if (kernel.needs_exclude_guest && !attr->exclude_guest)
        return -EOPNOTSUPP;
    bool is_share =
        attr->type == PERF_TYPE_RAW && attr->config >= FIRST_SHARE && attr->config <= LAST_SHARE;
    if (is_share && (!leader || leader->attr.config != SLOTS))
        return -EINVAL;
    return leader && leader->pmu && leader->pmu != pmu ? -EINVAL : (int64_t)pmu;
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
    int64_t pmu =
        hardware && kernel.here ? choose_pmu(attr, leader < 0 ? NULL : &kernel.events[leader]) : 0;
    if (pmu < 0)
        return (int)pmu;
    for (unsigned fd = 0; fd < kernel.descriptors; fd++) {
        fake_event *event = &kernel.events[fd];
        if (!event->open) {
            *event = (fake_event){true, .attr = *attr, .id = ++kernel.opened, .pmu = (uint32_t)pmu};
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
    if (!event->open)
        return -EBADF;
    if (request == PERF_EVENT_IOC_ID) {
        *(uint64_t *)argument = event->id;
        return 0;
    }
    assert_true(request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE);
    event->enabled = request == PERF_EVENT_IOC_ENABLE;
    if (kernel.here) {
        fake_switch_to(kernel.here);
        fake_run(1);
    } else if (event->enabled) {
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
    require(leader->open);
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
