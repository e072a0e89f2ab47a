#include "measure/record/watcher.h"

#include "core/base/cpus.h"
#include "core/base/file.h"
#include "core/base/monotonic.h"
#include "core/base/signpost.h"
#include "core/base/strings.h"
#include "core/base/thread.h"
#include "core/symbols/copies.h"
#include "measure/record/outside.h"
#include "measure/record/watcher_state.h"
#include "measure/record/window.h"
#include "runtime/stacks/object.h"
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_STATUS = 1 << 20,
    LOAD_NAMES_AFTER_NS = 30 * TL_NS_PER_MS, /* a command that is over sooner is left in peace */
    SHORTEST_SWEEP_NS = 100 * TL_NS_PER_MS,
    REST_PER_SWEEP = 10, /* times the CPU time that the sweep took */
};

static void add_findings(tl_watcher *watcher, tl_journal_set *set, tl_journal_reading reading)
{
    if (watcher->recording->delay && reading.takes_figures)
        tl_window_subtract(set, &watcher->at_open);
    reading.set = set;
    reading.namer = &watcher->recording->namer;
    reading.folder = watcher->recording->folder;
    tl_findings_add(&watcher->findings, &reading);
}

static tl_census census_now(const tl_watcher *watcher, tl_arena *arena, uint64_t now)
{
    tl_census census = {arena, watcher->census.root, now, .is_running = true};
    tl_census_inherit(&census, &watcher->census);
    return census;
}

/* Once the window has closed, the figures of every process are among the findings. */
static void take_closed_window(tl_watcher *watcher, tl_window_state window)
{
    tl_journal_set *set = &watcher->at_close;
    if (window != TL_WINDOW_CLOSED || !set->time)
        return;
    tl_census census = census_now(watcher, &set->arena, set->time);
    tl_census_take(&census, set);
    set->losses = (tl_journal_losses){0}; /* they are still in the folder, and are counted there */
    add_findings(watcher, set, (tl_journal_reading){.census = &census, .takes_figures = true});
    tl_arena_free(&set->arena);
    *set = (tl_journal_set){0};
}

static void sweep(tl_watcher *watcher)
{
    tl_journal_set ended = {0};
    tl_census *census = &watcher->census;
    pthread_mutex_lock(&watcher->lock);
    tl_window_state window = watcher->window;
    tl_retirement_sweep(&watcher->retirement, &ended);
    pthread_mutex_unlock(&watcher->lock);
    take_closed_window(watcher, window);
    census->ended = tl_monotonic_ns();
    tl_census_take(census, &ended);
    if (ended.copies.count || ended.losses.unreadable)
        add_findings(watcher, &ended,
                     (tl_journal_reading){.census = census,
                                          .takes_spans = true,
                                          .takes_figures = window == TL_WINDOW_OPEN,
                                          .is_retired = true});
    tl_census_settle(census, &watcher->retirement.remaining);
    tl_arena_free(&ended.arena);
}

/* Adds all that there is so far to `run`. The census must have the command's own figures. */
static void collect(tl_watcher *watcher, const char *command, tl_census *census, tl_run *run)
{
    tl_recording *recording = watcher->recording;
    tl_journal_set set = {0};
    pthread_mutex_lock(&watcher->lock);
    tl_window_state window = watcher->window;
    bool has_ended = !census->is_running && window == TL_WINDOW_OPEN;
    tl_level_verdict verdict = tl_levels_judge(&watcher->levels, has_ended, &run->arena);
    tl_journal_set_take(&set, recording->folder);
    pthread_mutex_unlock(&watcher->lock);
    take_closed_window(watcher, window);
    if (census->is_running)
        tl_journal_set_mark_running(&set);
    if (recording->delay)
        tl_window_subtract(&set, &watcher->at_open);
    tl_collect(
        &(tl_collection){recording, command, &set, census, &watcher->findings, &verdict, window},
        run);
    tl_arena_free(&set.arena);
}

/* A line of /proc/PID/status that is in KiB, as bytes; or NaN. */
static double size_in(const tl_text *status, const char *key)
{
    const char *kib = tl_past(tl_text_string(status), key);
    return kib ? 1024 * strtod(kib, NULL) : NAN;
}

/* With these, `tally top` and the page know that there is more to come. */
static void describe_snapshot(const tl_watcher *watcher, tl_run *run)
{
    const tl_child *child = watcher->recording->child;
    run->label = watcher->recording->label;
    run->machine = tl_machine_describe(&run->arena);
    if (child)
        run->program = tl_program_describe(&run->arena, child->command);
    tl_run_process **place = &run->profile.flow.process;
    if (!*place && !(*place = tl_shape_new(&tl_process_shape, &run->arena)))
        return;
    tl_run_process *process = *place;
    process->pid = child ? watcher->census.root : (uint64_t)watcher->recording->pid;
    process->running = true;
    tl_text status = {0};
    tl_file_read(tl_arena_format(&run->arena, "/proc/%d/status", (int)process->pid), LARGEST_STATUS,
                 &status);
    if (status.length) {
        process->rss = size_in(&status, "\nVmRSS:");
        process->peak_rss = size_in(&status, "\nVmHWM:");
    }
    tl_text_free(&status);
}

/* Rates are worked out from the difference of two snapshots' times. */
static void add_time(tl_run *run, uint64_t ns)
{
    tl_run_metric *time = tl_run_add_total(run, TL_METRIC_TIME, (double)ns);
    if (time)
        time->unit = "ns";
}

static void save_snapshot(tl_watcher *watcher)
{
    const tl_recording *recording = watcher->recording;
    tally_error err;
    tl_run run;
    tl_run_init(&run);
    uint64_t now = tl_monotonic_ns();
    if (recording->child) {
        tl_census census = census_now(watcher, &run.arena, now);
        add_time(&run, now - watcher->started);
        collect(watcher, recording->child->command[0], &census, &run);
    }
    tl_outside_snapshot(recording, &run);
    add_time(&run, now - watcher->started);
    describe_snapshot(watcher, &run);
    if (tl_run_save(&run, recording->out, 0666, &err) != 0 && !watcher->has_complained) {
        tl_complain("%s. The recording goes on", err.message);
        watcher->has_complained = true;
    }
    tl_run_free(&run);
}

/* Nearly every stack needs libc's names, and where it has debug information, unpacking that takes
 * longer than all the rest of the report. So it is done on another core while the command runs. */
static void load_libcs_names(tl_namer *namer)
{
    tl_object libc;
    if (tl_object_find((uintptr_t)qsort, &libc))
        tl_namer_frames(namer, tl_namer_module(namer, libc.name, tl_file_stamp(libc.name)),
                        (uintptr_t)qsort - libc.bias);
}

static bool has_second_core(void)
{
    tl_cpus cpus = {0};
    size_t count = 0;
    tl_cpus_allowed(&cpus);
    for (size_t i = 0; i < TL_MOST_CPUS; i++)
        count += tl_cpus_have(&cpus, i);
    return count > 1;
}

/* A snapshot that takes longer than the interval is followed by a rest as long as itself. */
static void *read_and_save(void *context)
{
    tl_watcher *watcher = context;
    const tl_child *child = watcher->recording->child;
    uint64_t interval = watcher->recording->interval;
    uint64_t sweeps = watcher->retires ? watcher->started + SHORTEST_SWEEP_NS : UINT64_MAX;
    uint64_t saves = interval ? watcher->started + interval : UINT64_MAX;
    if (watcher->loads_names &&
        tl_watcher_rest_until(watcher, watcher->started + LOAD_NAMES_AFTER_NS))
        load_libcs_names(&watcher->recording->namer);
    while (tl_watcher_rest_until(watcher, TL_MIN(sweeps, saves))) {
        uint64_t now = tl_monotonic_ns(), cpu = tl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        if (child)
            watcher->census.root = (uint64_t)__atomic_load_n(&child->pid, __ATOMIC_RELAXED);
        if (now >= sweeps) {
            if (watcher->census.root)
                sweep(watcher);
            uint64_t rest = TL_MIN(REST_PER_SWEEP * (tl_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu),
                                   TL_LONGEST_REST_NS);
            sweeps = now + TL_MAX(rest, SHORTEST_SWEEP_NS);
        } else {
            if (watcher->census.root || !child)
                save_snapshot(watcher);
            saves = TL_MAX(saves + interval,
                           tl_monotonic_ns() + (tl_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu));
        }
    }
    return NULL;
}

static int start_thread(tl_watcher *watcher, void *(*work)(void *))
{
    int code = -tl_thread_start(&watcher->threads[watcher->thread_count], work, watcher);
    watcher->thread_count += !code;
    return code;
}

static bool can_be_replaced(const char *path)
{
    struct stat file;
    return tl_descriptor_named(path) < 0 && (stat(path, &file) != 0 || S_ISREG(file.st_mode));
}

static tl_watcher *new_watcher(tl_recording *recording)
{
    tl_watcher *watcher = tl_arena_alloc(&recording->arena, 1, sizeof *watcher);
    if (!watcher)
        return NULL;
    watcher->recording = recording;
    watcher->started = tl_monotonic_ns();
    watcher->stop[0] = watcher->stop[1] = -1;
    pthread_mutex_init(&watcher->lock, NULL);
    watcher->window =
        recording->delay && tl_recording_preloads(recording) ? TL_WINDOW_DUE : TL_WINDOW_OPEN;
    watcher->census = (tl_census){.arena = &watcher->arena, .is_running = true};
    watcher->retirement = (tl_retirement){.folder = recording->folder, .census = &watcher->census};
    return recording->watcher = watcher;
}

int tl_watcher_start(tl_recording *recording, tally_error *err)
{
    const tl_child *child = recording->child;
    if (recording->interval && !can_be_replaced(recording->out))
        return tl_fail(err, EINVAL,
                       "--interval replaces --out each time, and %s is no plain file; name one",
                       recording->out);
    tl_watcher *watcher = new_watcher(recording);
    if (!watcher)
        return tl_no_memory(err);
    /* A command and all that it starts are this process's descendants. */
    if (recording->interval)
        tl_signpost_put(recording->out, TL_SIGN_OF_RECORDING, child ? getpid() : recording->pid);
    watcher->loads_names = (recording->heap_one_in || recording->cpu_period) && has_second_core();
    watcher->retires = child && tl_retirement_start(&watcher->retirement);
    bool has_window = tl_recording_preloads(recording) && (recording->delay || recording->duration);
    int code = -tl_child_pipe(watcher->stop);
    if (!code && child && (recording->heap_one_in || has_window))
        code = start_thread(watcher, tl_watcher_keep_time);
    if (!code && (watcher->loads_names || watcher->retires || recording->interval))
        code = start_thread(watcher, read_and_save);
    /* Without the threads, a plain recording only takes more room, and has no trend. */
    if (code && (has_window || recording->interval))
        return tl_fail(err, code,
                       "cannot start a thread to keep time: %s; raise the limits in `ulimit -a`",
                       tl_strerror(code));
    return 0;
}

void tl_watcher_stop(tl_recording *recording)
{
    tl_watcher *watcher = recording->watcher;
    if (!watcher || watcher->stop[1] < 0)
        return;
    watcher->should_stop = true;
    close(watcher->stop[1]);
    while (watcher->thread_count)
        pthread_join(watcher->threads[--watcher->thread_count], NULL);
    close(watcher->stop[0]);
    watcher->stop[1] = -1;
}

void tl_recording_collect(tl_recording *recording, const char *command, tl_run *run)
{
    tl_watcher_stop(recording);
    tl_watcher *watcher = recording->watcher;
    run->arena.failed |= watcher->arena.failed;
    watcher->census.root = recording->census.root;
    tl_census_inherit(&recording->census, &watcher->census);
    collect(watcher, command, &recording->census, run);
}

void tl_watcher_free(tl_recording *recording)
{
    tl_watcher_stop(recording);
    tl_watcher *watcher = recording->watcher;
    if (!watcher)
        return;
    tl_run_free(&watcher->findings.run);
    tl_arena_free(&watcher->retirement.arena);
    tl_arena_free(&watcher->levels.arena);
    tl_arena_free(&watcher->at_open.arena);
    tl_arena_free(&watcher->at_close.arena);
    tl_arena_free(&watcher->arena);
    pthread_mutex_destroy(&watcher->lock);
    recording->watcher = NULL;
}
