#include "measure/record/outside.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "measure/child/signals.h"
#include "measure/record/target.h"
#include "measure/record/watcher.h"
#include <unistd.h>

/* A command that runs for longer than this did work of its own, and a daemon that it leaves behind,
 * such as a build's cache server, is not what the user came to see. */
#define LONGEST_LAUNCH_NS 5e9

/* timeout(1) signals its command and then the whole group, so one request to end can come twice. */
#define SAME_REQUEST_NS UINT64_C(2000000000)

enum {
    PAUSE_NS = 5000000,
    PAUSES_TO_DETACH = 20, /* a daemon leaves its session only after its parent has gone */
    PAUSES_WHEN_BUSY = 400,
    LONGEST_COMMAND_LINE = 1 << 20,
};

static void add_program(pid_t pid, tl_recording *recording)
{
    char path[32];
    tl_text words = {0};
    tl_format(path, sizeof path, "/proc/%d/cmdline", pid);
    tl_file_read(path, LONGEST_COMMAND_LINE, &words);
    tl_arena *arena = &recording->arena;
    for (size_t at = 0; at < words.length; at += strlen(words.bytes + at) + 1)
        if (words.bytes[at]) /* a server that sets its title pads it with zeros */
            TL_APPEND(arena, &recording->attached, tl_arena_copy(arena, words.bytes + at));
    if (!recording->attached.count)
        TL_APPEND_FORMAT(arena, &recording->attached, "process %d", pid);
    TL_APPEND(arena, &recording->attached, NULL);
    tl_text_free(&words);
}

void tl_outside_snapshot(const tl_recording *recording, tl_run *run)
{
    if (recording->sampling)
        tl_sampling_snapshot(recording->sampling, run);
    if (!recording->pid)
        return;
    run->program = tl_program_describe(&run->arena, (char *const *)recording->attached.items);
    if (run->program)
        run->program->pid = (uint64_t)recording->pid;
}

int tl_outside_choose(tl_recording *recording, tl_sampling_options wanted, const char *command,
                      tally_error *err)
{
    if (!wanted.cpu && !wanted.wall)
        return 0;
    bool needs_outside = wanted.wall || !command;
    /* Under the translator, a program's own code never runs where its tables say. */
    bool prefers_inside = !needs_outside && (recording->cpu_timer || recording->exact ||
                                             tl_target_has_spans(command));
    tally_error why;
    wanted.delay = recording->delay;
    wanted.duration = recording->duration;
    if (!prefers_inside && tl_sampling_open(&recording->sampling, wanted, &why) == 0)
        return 0;
    if (needs_outside)
        return tl_fail(err, why.code,
                       "%s needs perf events: %s. Without them, use --cpu -- COMMAND",
                       wanted.wall ? "--wall" : "--pid", why.message);
    recording->cpu_period = wanted.period;
    return 0;
}

static const int requests[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction usual_actions[TL_COUNT(requests)];
static _Atomic uint64_t interrupted_at; /* 0 until then */

static void restore_actions(void)
{
    for (size_t i = 0; i < TL_COUNT(requests); i++)
        sigaction(requests[i], &usual_actions[i], NULL);
}

static void note_interruption(int number)
{
    TL_KEEP_ERRNO;
    uint64_t now = tl_monotonic_ns();
    if (!interrupted_at) {
        interrupted_at = now;
    } else if (now > interrupted_at + SAME_REQUEST_NS) {
        restore_actions();
        raise(number);
    }
}

/* The first request to end only ends the recording, so that there is a report. `note` is for a user
 * who may not know that. */
static void await_end(tl_sampling *sampling, const char *note)
{
    const struct sigaction noting = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < TL_COUNT(requests); i++) {
        /* A shell's background jobs ignore SIGINT, yet a script may well send it. nohup holds. */
        sigaction(requests[i], NULL, &usual_actions[i]);
        if (usual_actions[i].sa_handler != SIG_IGN || requests[i] == SIGINT)
            sigaction(requests[i], &noting, NULL);
    }
    if (note)
        tl_complain("%s; Ctrl-C stops, and leaves it running", note);
    while (!interrupted_at && !tl_sampling_is_over(sampling))
        nanosleep(&(struct timespec){.tv_nsec = 4L * PAUSE_NS}, NULL);
    if (!interrupted_at)
        restore_actions();
}

int tl_outside_attach(tl_recording *recording, tl_run *run, tally_error *err)
{
    add_program(recording->pid, recording);
    int status = recording->arena.failed ? tl_no_memory(err)
                                         : tl_scratch_make(&recording->scratch, "record", err);
    status = status ? status
                    : tl_sampling_attach(recording->sampling, recording->pid,
                                         recording->scratch.path, err);
    status = status ? status : tl_watcher_start(recording, err);
    if (status)
        return status;
    char note[64];
    tl_format(note, sizeof note, "recording process %d", recording->pid);
    await_end(recording->sampling, recording->duration ? NULL : note);
    tl_sampling_stop(recording->sampling, 0);
    tl_watcher_stop(recording);
    tl_outside_snapshot(recording, run);
    return 0;
}

int tl_outside_begin(tl_recording *recording, tally_error *err)
{
    tl_child *child = recording->child;
    if (!recording->sampling)
        return 0;
    int status = tl_child_fork(child, err);
    if (!status && (status = tl_sampling_follow(recording->sampling, child->pid,
                                                recording->scratch.path, err)))
        tl_child_cancel(child);
    return status;
}

static pid_t await_daemon(tl_sampling *sampling)
{
    for (int i = 0;; i++) {
        tl_survivors survivors = tl_sampling_survivors(sampling);
        if (!survivors.any || survivors.daemon ||
            i >= (survivors.are_starting ? PAUSES_WHEN_BUSY : PAUSES_TO_DETACH))
            return survivors.daemon;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
}

/* Returns whether it went on sampling what the command left running. */
static bool follow_survivors(tl_recording *recording, const tl_run *run)
{
    pid_t daemon = 0;
    if (tl_signals_request_to_end() || !tl_sampling_survivors(recording->sampling).any)
        return false;
    if (!recording->duration && (!(tl_run_total(run, TL_METRIC_TIME) < LONGEST_LAUNCH_NS) ||
                                 !(daemon = await_daemon(recording->sampling))))
        return false;
    char note[96];
    tl_format(note, sizeof note, "recording the daemon %d, which the command started", daemon);
    await_end(recording->sampling, recording->duration ? NULL : note);
    return true;
}

void tl_outside_end(tl_recording *recording, tl_run *run)
{
    if (!recording->sampling)
        return;
    bool went_on = follow_survivors(recording, run);
    if (went_on) /* they were the launcher's, and the samples have better ones */
        run->totals.count = run->metrics.count = 0;
    else if (!tl_recording_preloads(recording) && tl_sampling_survivors(recording->sampling).any)
        TL_WARN(run, "some processes outlived the command, and were sampled only until its end; "
                     "to go on, add --duration");
    bool is_whole = !went_on && !recording->delay && !recording->duration;
    tl_sampling_stop(recording->sampling, is_whole ? recording->census.cpu_time : 0);
}
