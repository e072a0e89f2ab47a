#include "measure/sampling/sampling.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "core/base/thread.h"
#include "measure/sampling/attach.h"
#include "measure/sampling/snapshot.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* A program may be deleted soon after it starts, and a deep stack read on only while it lasts.
     */
    READING_NS = 10000000,
    SHORTEST_CATCHING_NS = 1000000,
    SPARE_DESCRIPTORS = 64,
};

struct tl_sampling {
    tl_sampling_options options;
    tl_rings *rings; /* NULL once the reader has finished */
    pthread_t reader;
    bool has_reader;
    int wake;
    atomic_bool should_stop, is_over;
    uint64_t due;      /* when the recording is to start */
    uint64_t left_out; /* descendants that we may not watch */
    uint64_t random;
    pthread_mutex_t lock; /* of the tracker */
    tl_tracker tracker;
    tl_arena names;
    tl_namer namer;
};

static int explain_refusal(int status, tally_error *err)
{
    char level[16] = "unknown";
    switch (-status) {
    case EACCES:
        tl_file_read_line("/proc/sys/kernel/perf_event_paranoid", level, sizeof level);
        return tl_fail(err, EACCES,
                       "they are not permitted, as perf_event_paranoid is %s; run as root, "
                       "or after `sudo sysctl kernel.perf_event_paranoid=2`",
                       level);
    case EPERM:
    case ENOSYS:
        return tl_fail(err, EPERM,
                       "perf_event_open is blocked, probably by seccomp; in Docker, add --cap-add "
                       "PERFMON or a profile that allows it");
    case ENOBUFS:
        return tl_fail(err, ENOBUFS,
                       "the buffers of perf events cannot be locked in memory; raise ulimit -l, or "
                       "kernel.perf_event_mlock_kb");
    case ENOTSUP:
        return tl_fail(err, ENOTSUP, "stacks can be walked only on x86-64 and arm64");
    default:
        return tl_fail(err, -status, "perf_event_open failed: %s; see `tally doctor`",
                       tl_strerror(-status));
    }
}

int tl_sampling_open(tl_sampling **opened, tl_sampling_options options, tally_error *err)
{
    tl_sampling *sampling = tl_map(sizeof *sampling);
    *opened = NULL;
    if (!sampling)
        return tl_no_memory(err);
    sampling->options = options;
    sampling->namer.arena = &sampling->names;
    pthread_mutex_init(&sampling->lock, NULL);
    sampling->wake = eventfd(0, EFD_CLOEXEC);
    int status = sampling->wake < 0 ? -errno : tl_rings_open(&sampling->rings, options.period);
    if (status) {
        tl_sampling_close(sampling);
        return explain_refusal(status, err);
    }
    tl_tracker *tracker = &sampling->tracker;
    tracker->sees_kernel = tl_rings_see_kernel(sampling->rings);
    tracker->accounting.rest_is_kernel = !tracker->sees_kernel;
    tracker->accounting.period = options.period;
    tracker->accounting.has_waits = options.wall;
    *opened = sampling;
    return 0;
}

void tl_sampling_close(tl_sampling *sampling)
{
    if (!sampling)
        return;
    tl_sampling_stop(sampling, 0);
    tl_rings_close(sampling->rings);
    tl_namer_close(&sampling->namer);
    tl_tracker_free(&sampling->tracker);
    tl_arena_free(&sampling->names);
    if (sampling->wake >= 0)
        close(sampling->wake);
    pthread_mutex_destroy(&sampling->lock);
    tl_unmap(sampling, sizeof *sampling);
}

/* The pauses between looks at blocked threads vary, so that they keep step with no loop. */
static uint64_t choose_pause(tl_sampling *sampling)
{
    if (!sampling->options.wall || !sampling->tracker.start)
        return READING_NS;
    uint64_t mean = TL_MIN(TL_MAX(sampling->options.period, SHORTEST_CATCHING_NS), READING_NS);
    sampling->random = sampling->random * UINT64_C(6364136223846793005) + 1;
    return mean / 2 + (sampling->random >> 32) % mean;
}

static uint64_t end_of(const tl_sampling *sampling)
{
    uint64_t start = sampling->tracker.start, duration = sampling->options.duration;
    return start && duration ? start + duration : UINT64_MAX;
}

/* Returns the time that it has read to, which is no later than the end. */
static uint64_t read_until_now(tl_sampling *sampling)
{
    uint64_t now = tl_monotonic_ns();
    now = TL_MIN(now, end_of(sampling));
    if (tl_rings_have_overflowed(sampling->rings))
        tl_tracker_read(&(tl_perf_record){.kind = TL_RECORD_LOST_SAMPLES}, &sampling->tracker);
    tl_rings_read(sampling->rings, now, tl_tracker_read, &sampling->tracker);
    return now;
}

/* Does all that is due. Returns how long to sleep, or 0 at the end. */
static uint64_t take_turn(tl_sampling *sampling, uint64_t *next_settlement)
{
    tl_tracker *tracker = &sampling->tracker;
    bool is_last = sampling->should_stop;
    uint64_t now = read_until_now(sampling), end = end_of(sampling);
    is_last |= now == end || !tracker->threads.count;
    if (!tracker->start && now >= sampling->due && !is_last)
        tl_tracker_start(tracker, now);
    if (is_last || now >= *next_settlement) {
        tl_tracker_settle(tracker, now, is_last);
        *next_settlement = now + TL_FIRST_BUCKET_NS - (now - tracker->start) % TL_FIRST_BUCKET_NS;
    }
    if (is_last)
        return 0;
    tl_rings_hurry(sampling->rings, tl_tracker_sees_brief_threads(tracker, now));
    if (sampling->options.wall && tracker->start)
        tl_tracker_catch_waits(tracker);
    uint64_t next = TL_MIN(*next_settlement, tracker->start ? end : sampling->due);
    uint64_t pause = choose_pause(sampling);
    return TL_MIN(pause, next - now);
}

static void *read_records(void *context)
{
    tl_sampling *sampling = context;
    for (uint64_t next_settlement = 0;;) {
        pthread_mutex_lock(&sampling->lock);
        uint64_t pause = take_turn(sampling, &next_settlement);
        sampling->is_over = !pause;
        pthread_mutex_unlock(&sampling->lock);
        if (!pause)
            break;
        tl_rings_sleep(sampling->rings, pause, sampling->wake);
    }
    tl_rings_close(sampling->rings);
    sampling->rings = NULL;
    return NULL;
}

/* The command has been forked by now, so it keeps the limit on descriptors that it was given. */
static int prepare(tl_sampling *sampling, const char *folder, tally_error *err)
{
    struct rlimit limit = {0};
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    uint64_t for_images = limit.rlim_cur / 2 - TL_MIN(limit.rlim_cur / 4, SPARE_DESCRIPTORS);
    folder = sampling->namer.folder = tl_arena_format(&sampling->names, "%s/sampled", folder);
    mkdir(folder, 0700); /* without it, only replaced files lose their names */
    sampling->tracker.walker = tl_walker_create();
    sampling->due = tl_monotonic_ns() + sampling->options.delay;
    return sampling->tracker.walker && tl_images_open(&sampling->tracker.images, folder, for_images)
               ? 0
               : tl_no_memory(err);
}

static int start_reader(tl_sampling *sampling, tally_error *err)
{
    read_until_now(sampling); /* attaching may have taken long enough to fill the rings */
    if (!sampling->options.delay)
        tl_tracker_start(&sampling->tracker, tl_monotonic_ns());
    int code = -tl_thread_start(&sampling->reader, read_records, sampling);
    sampling->has_reader = !code;
    return code ? tl_fail(err, code, "cannot start a thread: %s; raise the limits in `ulimit -a`",
                          tl_strerror(code))
                : 0;
}

int tl_sampling_follow(tl_sampling *sampling, pid_t held, const char *folder, tally_error *err)
{
    uint64_t first_id;
    int status = prepare(sampling, folder, err);
    if (status)
        return status;
    status = tl_rings_watch(sampling->rings, held, true, &first_id);
    if (status)
        return explain_refusal(status, err);
    tl_tracker_add(&sampling->tracker, held, held, first_id, true);
    return start_reader(sampling, err);
}

int tl_sampling_attach(tl_sampling *sampling, pid_t pid, const char *folder, tally_error *err)
{
    pid_t process = tl_proc_identity(pid).pid;
    if (!process)
        return tl_fail(err, ESRCH, "there is no process %d; find its id with `pgrep NAME`", pid);
    if (process != pid)
        return tl_fail(err, EINVAL,
                       "%d is a thread; record --pid %d, and then report with --thread %d", pid,
                       process, pid);
    int status = prepare(sampling, folder, err);
    status = status ? status
                    : tl_attach(sampling->rings, &sampling->tracker, pid, &sampling->left_out, err);
    return status ? status : start_reader(sampling, err);
}

bool tl_sampling_is_over(tl_sampling *sampling)
{
    return sampling->is_over;
}

tl_survivors tl_sampling_survivors(tl_sampling *sampling)
{
    tl_survivors survivors = {0};
    pthread_mutex_lock(&sampling->lock);
    if (!sampling->is_over) {
        read_until_now(sampling);
        survivors = tl_tracker_survivors(&sampling->tracker);
    }
    pthread_mutex_unlock(&sampling->lock);
    return survivors;
}

static void charge_unseen(tl_tracker *tracker, uint64_t cpu_time)
{
    tl_store *store = &tracker->accounting.store;
    uint64_t seen = tl_store_cpu_time(store);
    cpu_time -= TL_MIN(cpu_time, seen);
    tl_activity unseen = {tl_store_add_marker(store, TL_MARK_NOT_SAMPLED), TL_REST_OF_CPU_TIME};
    unsigned row = tracker->thread_total == 1 ? TL_FIRST_THREAD_ROW : TL_SHARED_ROW;
    tl_store_charge(store, row, unseen, (tl_time_range){0, tracker->accounting.settled}, cpu_time,
                    0);
}

void tl_sampling_stop(tl_sampling *sampling, uint64_t cpu_time)
{
    if (!sampling->has_reader)
        return;
    sampling->should_stop = true;
    eventfd_write(sampling->wake, 1);
    pthread_join(sampling->reader, NULL);
    sampling->has_reader = false;
    pthread_mutex_lock(&sampling->lock);
    if (cpu_time && sampling->tracker.start)
        charge_unseen(&sampling->tracker, cpu_time);
    pthread_mutex_unlock(&sampling->lock);
}

static void add_total(tl_run *run, const char *name, uint64_t ns)
{
    tl_run_metric *metric = tl_run_add_total(run, name, (double)ns);
    if (!metric)
        return;
    metric->unit = "ns";
    metric->scope = "the process and its children, while they were sampled";
    metric->source = "the scheduler";
}

static tl_run_cpu *missing_profile(tl_run *run, const char *why)
{
    tl_run_cpu *profile = tl_shape_new(&tl_cpu_shape, &run->arena);
    if (profile)
        profile->missing = why;
    return profile;
}

void tl_sampling_snapshot(tl_sampling *sampling, tl_run *run)
{
    tl_sampled sampled;
    pthread_mutex_lock(&sampling->lock);
    const char *why = sampling->tracker.start ? NULL : "the delay had not run out; shorten --delay";
    if (sampling->is_over && !sampling->tracker.has_run)
        why = TL_DETACHED_BY_LINUX;
    if (!why)
        tl_sampled_take(&sampled, &sampling->tracker);
    pthread_mutex_unlock(&sampling->lock);
    if (why) {
        run->stacks.cpu = sampling->options.cpu ? missing_profile(run, why) : run->stacks.cpu;
        run->stacks.wall = sampling->options.wall ? missing_profile(run, why) : NULL;
        return;
    }
    add_total(run, TL_METRIC_TIME, sampled.duration);
    add_total(run, TL_METRIC_CPU_TIME, sampled.cpu_time);
    tl_sampled_add_to_run(&sampled, &sampling->namer, sampling->options.cpu, run);
    if (sampling->left_out)
        TL_WARN(run,
                "%llu child processes are left out, which this user may not watch; run as root",
                (unsigned long long)sampling->left_out);
}
