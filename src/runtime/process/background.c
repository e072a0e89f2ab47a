#include "runtime/process/background.h"

#include "core/base/file.h"
#include "core/base/monotonic.h"
#include "core/base/signpost.h"
#include "core/base/thread.h"
#include "runtime/meter/heap.h"
#include "runtime/process/baseline.h"
#include "runtime/process/copies.h"
#include "runtime/process/lock.h"
#include "runtime/process/output.h"
#include "runtime/process/settings.h"
#include "runtime/process/streams.h"
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { PROBE_EVERY_NS = 50000000, LONGEST_NAP_NS = 200000000 };

static _Atomic int own_id;
static pthread_t thread;
static _Atomic pid_t joinable_in; /* the process that has it, as a forked child does not */
static _Atomic bool stopping;

static void nap_until(uint64_t ns)
{
    uint64_t now = tl_monotonic_ns();
    if (ns > now)
        nanosleep(&(struct timespec){.tv_nsec = (long)TL_MIN(ns - now, LONGEST_NAP_NS)}, NULL);
}

/* Keeps to the schedule, but rests for at least half a period after work that ran late. */
static uint64_t next_time(uint64_t due, uint64_t period)
{
    uint64_t earliest = tl_monotonic_ns() + period / 2;
    return TL_MAX(due + period, earliest);
}

TL_NOINLINE static void show_path(void)
{
    char path[PATH_MAX];
    if (tl_settings_path(path) && tl_descriptor_named(path) < 0)
        tl_signpost_put(path, TL_SIGN_OF_OWN_RUN, getpid());
}

static void *work(TL_UNUSED void *unused)
{
    const tl_settings *settings = tl_settings_get();
    tl_thread_set_name(settings->keep_probing ? "tally-baseline" : "tally-report");
    tl_heap_ignore(true);
    own_id = tl_thread_id();
    if (settings->interval > 0)
        show_path();
    uint64_t now = tl_monotonic_ns(), interval = (uint64_t)(settings->interval * 1e9);
    uint64_t probe = settings->keep_probing ? now + PROBE_EVERY_NS : UINT64_MAX;
    uint64_t report = settings->interval > 0 ? now + interval : UINT64_MAX;
    /* After main calls pthread_exit, the process ends with its last thread. That must not be us. */
    while (!stopping && !tl_output_is_muted() && !tl_thread_may_be_last()) {
        nap_until(TL_MIN(probe, report));
        now = tl_monotonic_ns();
        if (now >= probe) {
            tl_baseline_probe();
            probe = next_time(probe, PROBE_EVERY_NS);
        }
        if (now >= report) {
            tl_output(NULL, TL_AT_INTERVAL, NULL);
            report = next_time(report, interval);
        }
    }
    return NULL;
}

void tl_background_start(void)
{
    const tl_settings *settings = tl_settings_get();
    if (!settings->keep_probing && settings->interval <= 0)
        return;
    int code = -tl_thread_start(&thread, work, NULL);
    if (code)
        tl_complain("cannot start a thread for TALLY_INTERVAL or TALLY_BASELINE: %s",
                    tl_strerror(code));
    else if (tl_copy_can_be_unloaded())
        joinable_in = getpid();
    else
        pthread_detach(thread);
}

void tl_background_stop(void)
{
    if (atomic_exchange(&joinable_in, 0) != getpid())
        return;
    TL_NO_CANCEL;
    stopping = true;
    tl_streams_hurry(true);
    pthread_join(thread, NULL);
    tl_streams_hurry(false);
}

int tl_background_id(void)
{
    return own_id;
}
