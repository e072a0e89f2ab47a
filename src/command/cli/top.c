/* tally top */
#include "command/cli/commands.h"
#include "command/top/launch.h"
#include "command/top/screen.h"
#include "core/base/format.h"
#include "measure/child/signals.h"

#define USUAL_INTERVAL 0.5

typedef struct top_options {
    const char *metrics, *out;
    double interval;
} top_options;

static const tl_flag flags[] = {
    TL_FLAG(top_options, "interval", SECONDS, interval, "SECONDS",
            "for a command: between snapshots (0.5)"),
    TL_FLAG(top_options, "metrics", TEXT, metrics, "LIST", "for a command: what its spans measure"),
    TL_FLAG(top_options, "out", TEXT, out, "FILE", "for a command: keep its run there"),
    {0},
};

static int show_command(const top_options *options, char **command, tl_watch *watch,
                        tally_error *err)
{
    tl_launch launch;
    int status = tl_screen_check(err);
    if (status)
        return status;
    tl_format(watch->path, sizeof watch->path, "%s", options->out ? options->out : "");
    tl_watch_look(watch);
    status = tl_launch_start(&launch, command, options->out, options->metrics,
                             options->interval > 0 ? options->interval : USUAL_INTERVAL, err);
    tl_format(watch->path, sizeof watch->path, "%s", launch.path);
    watch->pid = launch.pid;
    watch->is_child = true;
    status = status ? status : tl_screen_run(watch, err);
    tl_launch_end(&launch);
    return status;
}

static int show_run(const top_options *options, const char *word, tl_watch *watch, tally_error *err)
{
    if (options->interval > 0 || options->metrics || options->out)
        return tl_fail(err, EINVAL,
                       "--interval, --metrics and --out go with `-- COMMAND`; leave them out");
    int status = tl_live_locate(word, watch->path, &watch->pid, err);
    if (!status && !tl_watch_poll(watch) && watch->trouble.code) {
        *err = watch->trouble;
        return err->code;
    }
    if (status || (status = tl_screen_check(err)))
        return status;
    return tl_screen_run(watch, err);
}

static int top(void *options, const tl_arguments *arguments, tally_error *err)
{
    tl_watch watch = {0};
    bool has_command = arguments->command && *arguments->command;
    int status = has_command == (arguments->words.count != 0)
                     ? tl_fail(err, EINVAL, "give one of a file, a pid and `-- COMMAND`")
                 : has_command ? show_command(options, arguments->command, &watch, err)
                               : show_run(options, arguments->words.items[0], &watch, err);
    if (watch.interruption) /* so that a shell loop around us stops too */
        tl_signals_die_of(watch.interruption);
    tl_watch_free(&watch);
    return status;
}

const tl_command tl_top_command = {
    .name = "top",
    .summary = "Watch a running program, or browse a saved run",
    .usage = "FILE|PID\n[FLAGS] -- COMMAND...",
    .details =
        "To watch any program by its file or pid, use `tally record --interval`.\n"
        "One that has spans needs only TALLY_OUT=FILE and TALLY_INTERVAL=SECONDS.\n"
        "A command is ended when you quit, and its output is printed then. ? lists the keys.",
    .flags = flags,
    .options_size = sizeof(top_options),
    .most_words = 1,
    .run = top};
