#include "runtime/meter/perf_group.h"

enum { HEADER_WORDS = 3 }; /* the number of members, time enabled, time running */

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
    bool generic = event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
    if (where->core_type && generic)
        attr.config |= (uint64_t)where->core_type << 32;
    else if (where->core_type && event->type == PERF_TYPE_RAW)
        attr.type = where->core_type;
#ifdef __aarch64__
    if (where->user_reads && tl_event_is_hardware(event))
        attr.config1 |= 2; /* asks for access from user space */
#endif
    return attr;
}

int tl_group_open(tl_group *group, const tl_team *team, const tl_placement *where)
{
    for (group->count = 0; group->count < team->count; group->count++) {
        unsigned at = group->count;
        struct perf_event_attr attr = describe(&team->members[at]->event, where, at == 0);
        int fd = tl_perf_open(&attr, where->thread, at ? group->counters[0].fd : -1);
        if (fd < 0) {
            tl_group_close(group, true);
            group->count = at;
            return fd;
        }
        group->counters[at] = (tl_counter){.fd = fd, .metric = team->members[at]->index};
        tl_perf_control(fd, PERF_EVENT_IOC_ID, &group->counters[at].id);
    }
    return 0;
}

int tl_group_enable(const tl_group *group, bool enabled)
{
    unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    return tl_perf_control(group->counters[0].fd, request, NULL);
}

int tl_group_read(tl_group *group)
{
    uint64_t words[HEADER_WORDS + TALLY_MAX_METRICS];
    long got = tl_perf_read(group->counters[0].fd, words, HEADER_WORDS + group->count);
    if (got <= 0)
        return got ? (int)got : -EAGAIN;
    if (got != HEADER_WORDS + group->count || words[0] != group->count)
        return -EBADF;
    for (unsigned i = 0; i < group->count; i++)
        group->counters[i].latest =
            (tl_raw){.value = words[HEADER_WORDS + i], .enabled = words[1], .running = words[2]};
    return 0;
}

void tl_group_close(tl_group *group, bool same_process)
{
    while (group->count) {
        const tl_counter *counter = &group->counters[--group->count];
        if (counter->page && same_process)
            tl_perf_unmap(counter->page);
        /* A daemon closes every descriptor, and this number may now be one of its own. */
        uint64_t id = 0;
        if (tl_perf_control(counter->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == counter->id)
            tl_perf_close(counter->fd);
    }
}
