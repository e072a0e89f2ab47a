#include "measure/sampling/rings.h"

#include "core/base/memory.h"
#include "core/base/monotonic.h"
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGEST_RING = 8 << 20,
    SMALLEST_RING = 128 << 10,
    ALL_RINGS = 128 << 20,
    SAMPLES_IN_RING = 128, /* where the bounds on the copy of the stack allow */
    SMALLEST_COPY = 16 << 10,
    LARGEST_COPY = 63 << 10,   /* a record's size has 16 bits */
    SAMPLE_RING_RATIO = 4,     /* to the size of the other ring */
    SAMPLE_OVERHEAD = 1 << 10, /* all but the copy of the stack */
    WAKE_AT_PART = 4,
    HURRY = 8, /* times the rate */
    SHORTEST_PERIOD_NS = 100000,
    HURRIED_COPY = 8 << 10,
};

typedef struct perf_ring {
    /* An event of our own that never runs. It holds the ring, since any thread that we watch may
     * end, and its descriptor would then always be ready. */
    int owner, cpu;
    bool has_samples;
    struct perf_event_mmap_page *control;
    const char *data;
    size_t size;
    uint64_t head, tail;
    uint64_t old_head;   /* at the previous reading */
    tl_perf_record next; /* the one at `tail`, if that is before `head` */
    uint64_t *unwrapped; /* holds a record that lies across the ring's end */
} perf_ring;

typedef enum event_role { FOR_THREADS, FOR_SAMPLES, FOR_HURRIED_SAMPLES } event_role;

typedef struct open_perf_event {
    int fd;
    event_role role;
} open_perf_event;

struct tl_rings {
    tl_arena arena;
    struct perf_event_attr of_samples;
    TL_LIST(perf_ring) all;
    TL_LIST(open_perf_event) events;
    bool hurries;
    struct pollfd *polled;
};

static int open_event(struct perf_event_attr *attr, pid_t thread, int cpu)
{
    long fd = syscall(SYS_perf_event_open, attr, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static int add_ring(tl_rings *rings, int cpu, size_t size, bool has_samples)
{
    size = TL_MAX(size, page_size());
    struct perf_event_attr attr = tl_records_of_threads();
    attr.disabled = attr.watermark = 1;
    attr.wakeup_watermark = (uint32_t)(size / WAKE_AT_PART);
    int owner = open_event(&attr, 0, cpu);
    if (owner < 0)
        return owner == -ENODEV ? 0 : owner; /* that processor is offline */
    char *pages = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, owner, 0);
    uint64_t *unwrapped = tl_arena_alloc(&rings->arena, 1, UINT16_MAX);
    perf_ring *ring = pages != MAP_FAILED && unwrapped ? TL_PUSH(&rings->arena, &rings->all) : NULL;
    if (!ring) {
        if (pages != MAP_FAILED)
            munmap(pages, page_size() + size);
        close(owner);
        return -ENOBUFS;
    }
    *ring = (perf_ring){
        owner, cpu, has_samples, (void *)pages, pages + page_size(), size, .unwrapped = unwrapped};
    return 0;
}

static void remove_rings(tl_rings *rings)
{
    TL_EACH(ring, &rings->all) {
        munmap(ring->control, page_size() + ring->size);
        close(ring->owner);
    }
    rings->all.count = 0;
}

static int add_rings_of(tl_rings *rings, int cpus, size_t for_samples, size_t for_others)
{
    int status = 0;
    remove_rings(rings);
    for (int cpu = 0; cpu < cpus && !status; cpu++) {
        status = add_ring(rings, cpu, for_samples, true);
        status = status ? status : add_ring(rings, cpu, for_others, false);
    }
    return status || rings->all.count ? status : -ENODEV;
}

/* An ordinary user may lock only so much memory, so the rings shrink until they fit. */
static int add_rings(tl_rings *rings, size_t *size)
{
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    for (*size = LARGEST_RING; *size > SMALLEST_RING && *size * (size_t)cpus > ALL_RINGS;)
        *size /= 2;
    for (;; *size /= 2) {
        int status = add_rings_of(rings, cpus, *size, *size / SAMPLE_RING_RATIO);
        if (status == -ENOBUFS && *size > LARGEST_RING / 4)
            status = add_rings_of(rings, cpus, *size, *size / SAMPLE_RING_RATIO / 4);
        if (status != -ENOBUFS || *size == SMALLEST_RING)
            return status;
    }
}

static int try_event(const tl_rings *rings, struct perf_event_attr attr)
{
    attr.disabled = 1;
    int fd = open_event(&attr, 0, rings->all.items[0].cpu);
    return fd < 0 ? fd : close(fd);
}

int tl_rings_open(tl_rings **opened, uint64_t period)
{
    tl_rings *rings = TL_CAN_UNWIND ? tl_map(sizeof *rings) : NULL;
    *opened = NULL;
    if (!rings)
        return TL_CAN_UNWIND ? -ENOMEM : -ENOTSUP;
    size_t size;
    int status = add_rings(rings, &size);
    uint32_t copy = (uint32_t)TL_MIN(TL_MAX(size / SAMPLES_IN_RING, SMALLEST_COPY), LARGEST_COPY);
    rings->of_samples = tl_records_of_samples(period, copy, true);
    if (!status && try_event(rings, rings->of_samples) != 0) {
        rings->of_samples = tl_records_of_samples(period, copy, false);
        status = try_event(rings, rings->of_samples);
    }
    rings->polled = tl_arena_alloc(&rings->arena, rings->all.count + 1, sizeof *rings->polled);
    status = status || rings->polled ? status : -ENOMEM;
    if (status)
        tl_rings_close(rings);
    else
        *opened = rings;
    return status;
}

static void close_events(tl_rings *rings, size_t kept)
{
    while (rings->events.count > kept)
        close(rings->events.items[--rings->events.count].fd);
}

void tl_rings_close(tl_rings *rings)
{
    if (!rings)
        return;
    close_events(rings, 0);
    remove_rings(rings);
    tl_arena_free(&rings->arena);
    tl_unmap(rings, sizeof *rings);
}

bool tl_rings_see_kernel(const tl_rings *rings)
{
    return !rings->of_samples.exclude_kernel;
}

static int add_event(tl_rings *rings, const perf_ring *ring, event_role role, pid_t thread,
                     bool from_exec)
{
    struct perf_event_attr attr = ring->has_samples ? rings->of_samples : tl_records_of_threads();
    attr.inherit = 1;
    attr.disabled = attr.enable_on_exec = from_exec;
    if (role == FOR_HURRIED_SAMPLES) {
        attr.sample_period =
            TL_MAX(attr.sample_period / HURRY, TL_MIN(attr.sample_period, SHORTEST_PERIOD_NS));
        attr.sample_stack_user = HURRIED_COPY;
        attr.disabled = 1;
        attr.enable_on_exec = 0;
    }
    int fd = open_event(&attr, thread, ring->cpu);
    if (fd < 0)
        return fd;
    TL_APPEND(&rings->arena, &rings->events, {fd, role});
    if (rings->arena.failed) {
        close(fd);
        return -ENOMEM;
    }
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->owner) == 0 ? 0 : -errno;
}

int tl_rings_watch(tl_rings *rings, pid_t thread, bool from_exec, uint64_t *first_id)
{
    size_t first = rings->events.count;
    int status = 0;
    for (size_t i = 0; i < rings->all.count && !status; i++) {
        const perf_ring *ring = &rings->all.items[i];
        status = add_event(rings, ring, ring->has_samples ? FOR_SAMPLES : FOR_THREADS, thread,
                           from_exec);
        if (!status && ring->has_samples)
            status = add_event(rings, ring, FOR_HURRIED_SAMPLES, thread, from_exec);
    }
    /* musl's ioctl takes an int, which this request does not fit. */
    if (!status &&
        syscall(SYS_ioctl, rings->events.items[first].fd, PERF_EVENT_IOC_ID, first_id) != 0)
        status = -errno;
    if (status)
        close_events(rings, first);
    return status;
}

/* A change of period would reach only threads that start later. This reaches all that inherit. */
void tl_rings_hurry(tl_rings *rings, bool hurries)
{
    if (hurries == rings->hurries)
        return;
    rings->hurries = hurries;
    event_role wanted = hurries ? FOR_HURRIED_SAMPLES : FOR_SAMPLES;
    TL_EACH(event, &rings->events)
        if (event->role != FOR_THREADS)
            ioctl(event->fd, event->role == wanted ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
                  0);
}

void tl_rings_sleep(tl_rings *rings, uint64_t ns, int wake)
{
    size_t count = rings->all.count;
    for (size_t i = 0; i < count; i++)
        rings->polled[i] = (struct pollfd){rings->all.items[i].owner, .events = POLLIN};
    rings->polled[count] = (struct pollfd){wake, .events = POLLIN};
    struct timespec limit = tl_timespec_of(ns);
    ppoll(rings->polled, count + 1, &limit, NULL);
}

bool tl_rings_have_overflowed(const tl_rings *rings)
{
    TL_EACH(ring, &rings->all) {
        uint64_t used = __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) - ring->tail;
        if (ring->has_samples &&
            used + rings->of_samples.sample_stack_user + SAMPLE_OVERHEAD > ring->size)
            return true;
    }
    return false;
}

/* A header is one word, and so never lies across the end. */
static const struct perf_event_header *header_at_tail(const perf_ring *ring)
{
    return (const void *)(ring->data + (ring->tail & (ring->size - 1)));
}

static void decode_next(perf_ring *ring)
{
    if (ring->tail == ring->head)
        return;
    const struct perf_event_header *header = header_at_tail(ring);
    size_t before_end = (size_t)(ring->data + ring->size - (const char *)header);
    if (header->size > before_end) {
        memcpy(ring->unwrapped, header, before_end);
        memcpy((char *)ring->unwrapped + before_end, ring->data, header->size - before_end);
        header = (const void *)ring->unwrapped;
    }
    ring->next = tl_record_decode(header, ring->has_samples);
}

/* A record that was there at the previous reading is due whatever its time says. In a time
 * namespace, the kernel's clock is not ours. */
static perf_ring *earliest(tl_rings *rings, uint64_t until)
{
    perf_ring *found = NULL;
    TL_EACH(ring, &rings->all)
        if (ring->tail < ring->head && (ring->next.time <= until || ring->tail < ring->old_head) &&
            (!found || ring->next.time < found->next.time))
            found = ring;
    return found;
}

/* Whatever caused a record was written before that record's time, so stopping at a time that was
 * past before any head was read keeps causes before effects, across processors. */
void tl_rings_read(tl_rings *rings, uint64_t until,
                   void (*visit)(const tl_perf_record *record, void *context), void *context)
{
    TL_EACH(ring, &rings->all) {
        ring->old_head = ring->head;
        /* Pairs with the kernel's barrier between writing a record and moving the head. */
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
        decode_next(ring);
    }
    for (perf_ring *ring; (ring = earliest(rings, until));) {
        ring->next.time = TL_MIN(ring->next.time, until);
        visit(&ring->next, context);
        ring->tail += header_at_tail(ring)->size;
        /* The kernel may overwrite the record as soon as it sees this. */
        __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
        decode_next(ring);
    }
}
