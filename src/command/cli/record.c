/* tally record */
#include "command/cli/commands.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/run/simulator.h"
#include "measure/record/outside.h"
#include "runtime/heap/odds.h"
#include "runtime/journal/layout.h"
#include <string.h>
#include <unistd.h>

enum { USUAL_HZ = 1000, HIGHEST_HZ = 20000, LONGEST_SECONDS = 1000000000 };

typedef struct record_options {
    const char *heap, *simulate, *out, *label;
    bool locks, cpu, wall, cpu_timer, exact;
    uint64_t one_in, hz, pid, limit;
    double delay, duration, interval;
} record_options;

#define FLAG(...) TL_FLAG(record_options, __VA_ARGS__)
static const tl_flag flags[] = {
    FLAG("heap", MODE, heap, "[=all]", "find where it allocates: by sampling, or every block"),
    FLAG("one-in", COUNT, one_in, "N", "for --heap: take the stack of 1 small block in N (211)"),
    FLAG("locks", SWITCH, locks, NULL, "time the waits for, and holds of, pthread locks"),
    FLAG("cpu", SWITCH, cpu, NULL, "sample where every thread spends its CPU time"),
    FLAG("wall", SWITCH, wall, NULL, "find where every thread's elapsed time goes, waits included"),
    FLAG("hz", COUNT, hz, "N", "for those two: samples for each second of CPU time (1000)"),
    FLAG("cpu-timer", SWITCH, cpu_timer, NULL, "for --cpu: sample inside the process, by timers"),
    FLAG("exact", SWITCH, exact, NULL, "count instructions by function, under the translator"),
    FLAG("simulate", MODE, simulate, "[=CACHES]",
         "also simulate cycles and misses; CACHES is like l1d=48K,llc=8M"),
    FLAG("pid", COUNT, pid, "PID", "for --cpu and --wall: attach to a running process"),
    FLAG("delay", SECONDS, delay, "S", "start recording after this long"),
    FLAG("duration", SECONDS, duration, "S", "stop recording after this long"),
    FLAG("interval", SECONDS, interval, "S", "rewrite --out this often while it runs"),
    FLAG("out", TEXT, out, "FILE", "save the run"),
    FLAG("label", TEXT, label, "TEXT", "a note to keep with the results"),
    FLAG("limit", COUNT, limit, "N", "rows to show in each long list"),
    {0},
};

static uint64_t in_ns(double seconds)
{
    return (uint64_t)(TL_MIN(seconds, LONGEST_SECONDS) * 1e9);
}

static int choose_times(const record_options *options, tl_recording *recording, tally_error *err)
{
    recording->delay = in_ns(options->delay);
    recording->duration = in_ns(options->duration);
    recording->interval = in_ns(options->interval);
    recording->out = options->out;
    recording->label = options->label;
    if (recording->exact && (recording->delay || recording->duration || recording->interval))
        return tl_fail(err, EINVAL,
                       "--exact and --simulate count a whole command; leave out --delay, "
                       "--duration and --interval");
    if ((recording->delay || recording->duration) && !options->heap && !options->locks &&
        !options->cpu && !options->wall)
        return tl_fail(
            err, EINVAL,
            "--delay and --duration do not act on spans; add --cpu, --wall, --heap or --locks, or "
            "call tally_spans_reset in the program");
    if (recording->interval && !options->out)
        return tl_fail(err, EINVAL, "--interval rewrites a file; name it with --out");
    return 0;
}

static int choose_target(const record_options *options, bool has_command, tl_recording *recording,
                         tally_error *err)
{
    if (!options->pid && !has_command)
        return tl_fail(
            err, EINVAL,
            "too few arguments; usage: tally record [FLAGS] -- COMMAND..., or --pid PID");
    if (!options->pid)
        return 0;
    if (has_command)
        return tl_fail(err, EINVAL, "give either --pid or a command, not both");
    const struct {
        bool is_given;
        const char *flag;
    } inside[] = {{options->heap, "--heap"},
                  {options->locks, "--locks"},
                  {options->cpu_timer, "--cpu-timer"},
                  {options->simulate, "--simulate"},
                  {options->exact, "--exact"}};
    for (size_t i = 0; i < TL_COUNT(inside); i++)
        if (inside[i].is_given)
            return tl_fail(
                err, EINVAL,
                "%s works inside the program, so it needs a restart: `tally record %s -- "
                "COMMAND`. With --pid, use --cpu or --wall",
                inside[i].flag, inside[i].flag);
    if (!options->cpu && !options->wall)
        return tl_fail(err, EINVAL, "--pid goes with --cpu or --wall; add one or both");
    if (options->pid > INT_MAX)
        return tl_fail(err, ESRCH, "there is no process %llu; find its id with `pgrep NAME`",
                       (unsigned long long)options->pid);
    recording->pid = (pid_t)options->pid;
    return 0;
}

static int check_sampling(const record_options *options, tally_error *err)
{
    if (!options->cpu && options->cpu_timer)
        return tl_fail(err, EINVAL, "--cpu-timer goes with --cpu; add it");
    if (!options->cpu && !options->wall && options->hz)
        return tl_fail(err, EINVAL, "--hz goes with --cpu or --wall; add one");
    if (options->hz > HIGHEST_HZ)
        return tl_fail(err, EINVAL, "--hz is at most %d, or sampling would swamp the program",
                       HIGHEST_HZ);
    if (options->wall && (options->cpu_timer || options->exact || options->simulate))
        return tl_fail(err, EINVAL,
                       "--wall samples the program from outside, as it normally runs; leave out "
                       "--cpu-timer, --exact and --simulate");
    return 0;
}

static int choose(const record_options *options, tl_recording *recording, tally_error *err)
{
    if (options->one_in && (!options->heap || options->one_in > TL_SPARSEST))
        return tl_fail(err, EINVAL, "--one-in goes with --heap, and is at most %d", TL_SPARSEST);
    bool all = options->heap && *options->heap;
    if (all && (strcmp(options->heap, "all") != 0 || options->one_in))
        return tl_fail(err, EINVAL, "use --heap, --heap=all, or --heap --one-in N");
    uint64_t one_in = options->one_in ? options->one_in : TL_USUAL_ONE_IN;
    if (options->heap)
        recording->heap_one_in = all ? 1 : one_in;
    recording->cpu_timer = options->cpu_timer;
    recording->locks = options->locks;
    recording->exact = options->exact || options->simulate;
    recording->simulates = options->simulate;
    if (tl_simulator_choose(options->simulate, &recording->processor, err) != 0 ||
        choose_times(options, recording, err) != 0)
        return err->code;
    return options->out ? tl_file_check_writable(options->out, err) : 0;
}

static int record(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    const record_options *options = ctx;
    tl_recording recording = {0};
    const char *command = arguments->command ? *arguments->command : NULL;
    tl_child child = {.command = command ? arguments->command : NULL};
    tl_sampling_options samples = {1000000000 / (options->hz ? options->hz : USUAL_HZ),
                                   .cpu = options->cpu, .wall = options->wall};
    tl_run run;
    tl_run_init(&run);
    run.label = options->label;
    bool failed = choose_target(options, command, &recording, err) ||
                  check_sampling(options, err) || choose(options, &recording, err) ||
                  tl_outside_choose(&recording, samples, command, err) ||
                  (command ? tl_recording_run(&recording, &child, &run, err)
                           : tl_outside_attach(&recording, &run, err));
    tl_view view = {.limit = options->limit};
    int status = tl_cli_report_command(&child, &run, options->out, &view, failed ? err : NULL);
    tl_run_free(&run);
    tl_recording_close(&recording);
    return status;
}

const tl_command tl_record_command = {
    .name = "record",
    .summary = "Find where a command allocates, waits and spends its time",
    .usage = "[FLAGS] -- COMMAND...\n[--cpu] [--wall] [FLAGS] --pid PID",
    .details = "The flags combine, and the command's own spans are collected too. Child processes "
               "are followed.\nThe report goes to stderr. The exit status is the command's.",
    .flags = flags,
    .options_size = sizeof(record_options),
    .runs_command = true,
    .may_lack_command = true,
    .run = record};
