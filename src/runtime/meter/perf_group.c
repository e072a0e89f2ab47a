#include "runtime/meter/perf_group.h"

#include "core/base/sandbox.h"

static struct perf_event_attr describe(const tl_event *event, const tl_placement *where, bool leads)
{
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = event->type,
        .config = event->config[0],
        .config1 = event->config[1],
        .config2 = event->config[2],
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leads,
        .pinned = leads && where->pinned,
        .enable_on_exec = leads && where->from_exec,
        .inherit = where->later_threads,
        .inherit_thread = where->later_threads && !where->later_processes,
        .exclude_user = event->privilege == TL_KERNEL_ONLY,
        .exclude_kernel = event->privilege <= TL_USER_ONLY,
        .exclude_hv = event->privilege != TL_USER_AND_KERNEL,
    };
    if (where->core_type != TL_ANY_CORE_TYPE && event->core_types) {
        attr.type = event->on_core[where->core_type].type;
        attr.config = event->on_core[where->core_type].config;
    }
#ifdef __aarch64__
    if (where->user_reads && tl_event_is_hardware(event))
        attr.config1 |= 2; /* asks for access from user space */
#endif
    return attr;
}

static int open_event(const tl_event *event, const tl_placement *where, int leader)
{
    if (!tl_sandbox_allows_perf())
        return tl_sandbox_is_new() ? TL_PERF_SANDBOXED : -EPERM;
    struct perf_event_attr attr = describe(event, where, leader < 0);
    int fd = tl_perf_open(&attr, where->thread, leader);
    if (fd != -EOPNOTSUPP || !tl_event_is_hardware(event))
        return fd;
    attr.exclude_guest = 1; /* Apple's PMU cannot count in a guest, and wants to be told so. */
    return tl_perf_open(&attr, where->thread, leader);
}

int tl_event_try(const tl_event *event, int core_type)
{
    int fd = open_event(event, &(tl_placement){.core_type = core_type}, -1);
    if (fd < 0)
        return fd;
    tl_perf_close(fd);
    return 0;
}

int tl_group_open(tl_group *group, const tl_event_set *set, const tl_placement *where)
{
    int leader = -1;
    for (group->count = 0; group->count < set->count; group->count++) {
        unsigned at = group->count;
        tl_counter *counter = &group->counters[at];
        *counter = (tl_counter){.metric = set->members[at]->index};
        int fd = open_event(&set->members[at]->event, where, leader);
        int status = fd < 0 ? fd : tl_descriptor_keep_event(&counter->descriptor, fd);
        if (status) {
            tl_group_close(group, true);
            group->count = at;
            return status;
        }
        if (where->user_reads)
            counter->page = tl_perf_map(fd);
        if (at == 0)
            leader = fd;
    }
    return 0;
}

int tl_group_enable(tl_group *group, bool enabled)
{
    int fd = tl_descriptor_get(&group->counters[0].descriptor);
    unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    return fd < 0 ? fd : tl_perf_control(fd, request, NULL);
}

int tl_group_read(tl_group *group, uint64_t words[TL_GROUP_WORDS])
{
    int fd = tl_descriptor_get(&group->counters[0].descriptor);
    long got = fd < 0 ? fd : tl_perf_read(fd, words, TL_GROUP_HEADER_WORDS + group->count);
    if (got <= 0)
        return got ? (int)got : -EAGAIN;
    if (got != TL_GROUP_HEADER_WORDS + group->count || words[0] != group->count)
        return -EBADF; /* A member leaves the group when it is closed. */
    for (unsigned i = 0; i < group->count; i++)
        group->counters[i].latest = (tl_raw){
            .value = words[TL_GROUP_HEADER_WORDS + i], .enabled = words[1], .running = words[2]};
    return 0;
}

void tl_group_close(tl_group *group, bool same_process)
{
    while (group->count) {
        tl_counter *counter = &group->counters[--group->count];
        if (counter->page && same_process)
            tl_perf_unmap(counter->page);
        tl_descriptor_close(&counter->descriptor);
    }
}

bool tl_next_core_type(const tl_event_set *set, int *core_type)
{
    if (!set->core_types)
        return ++*core_type == TL_ANY_CORE_TYPE;
    while (++*core_type < TL_MOST_CORE_TYPES)
        if (*core_type >= 0 && set->core_types >> *core_type & 1)
            return true;
    return false;
}
