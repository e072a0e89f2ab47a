#include "runtime/process/output.h"

#include "core/base/file.h"
#include "core/base/sandbox.h"
#include "core/base/variables.h"
#include "core/exact/client.h"
#include "core/json/write.h"
#include "core/view/text.h"
#include "runtime/journal/handover.h"
#include "runtime/process/baseline.h"
#include "runtime/process/lifetime.h"
#include "runtime/process/lock.h"
#include "runtime/process/own_stack.h"
#include "runtime/process/settings.h"
#include "runtime/process/streams.h"
#include "runtime/process/usage.h"
#include "runtime/process/warnings.h"
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool muted, complained;
static bool is_recorded; /* by `tally record` */
static bool finished;    /* the last report has been made */

/* If TALLY_OUT names a descriptor, what that was as we loaded. */
static struct stat named_file;
static bool has_named_file;

static bool is_last(tl_occasion occasion)
{
    return occasion == TL_AT_DEATH || occasion == TL_AT_EXIT;
}

static void make_run(tl_run *run, tl_occasion occasion)
{
    tl_run_profile *profile = &run->profile;
    tl_run_init(run);
    tl_warnings_add_to_run(run);
    TL_EACH_CLIENT(client)
        if (client->add_to_run)
            client->add_to_run(run, occasion);
    tl_usage_add_rest(&run->arena, profile);
    if (profile->flow.process)
        profile->flow.process->running = !is_last(occasion);
    if (profile->threads.count == 1) /* its figures would only repeat the totals */
        profile->threads.items[0].spans = (tl_run_spans){0};
    tl_baseline_add_to_run(run);
    if (tl_sandbox_is_new())
        TL_APPEND(
            &run->arena, &run->warnings,
            "the program has set a seccomp filter, which might forbid opening files, so what "
            "/proc and /sys would tell of its threads, its memory and the machine is missing");
    else
        run->machine = tl_machine_describe(&run->arena);
    run->program = tl_program_describe(&run->arena, NULL);
}

TL_NOINLINE static void complain_of_memory(void)
{
    static char line[] = "tally: there is not enough memory to report the spans\n";
    TL_NO_CANCEL;
    tl_stderr_write(&(tl_text){.bytes = line, .length = sizeof line - 1});
}

static void complain_of_path(const tally_error *failure)
{
    if (atomic_exchange(&complained, true))
        return;
    tl_text line = {0};
    tl_text_put(&line, "tally: TALLY_OUT: ");
    tl_text_visible(&line, failure->message);
    tl_text_put(&line, ". The table will go to stderr.\n");
    if (tl_stderr_write(&line) == -ENOMEM)
        complain_of_memory();
    tl_text_free(&line);
}

static int print(const tl_run *run, tally_error *err)
{
    tl_printer printer = tl_printer_for(tl_stderr_get());
    if (!run->arena.failed)
        tl_report_text(&printer, run, &tl_settings_get()->view);
    int code =
        run->arena.failed || printer.scratch.failed ? ENOMEM : -tl_stderr_write(&printer.text);
    tl_printer_free(&printer);
    if (code == ENOMEM)
        complain_of_memory();
    return code ? tl_fail(err, code, "cannot print the spans: %s", tl_strerror(code)) : 0;
}

static int save(const tl_run *run, const char *path, unsigned mode, tally_error *err)
{
    if (tl_descriptor_named(path) < 0 && !tl_sandbox_allows_files())
        return tl_fail(err, EPERM,
                       "cannot write '%s': the program's seccomp filter forbids it; use "
                       "`tally record`, or a descriptor that is open already, such as /dev/fd/3",
                       path);
    if (run->arena.failed || !tl_is_stream(path))
        return tl_run_save(run, path, mode, err);
    tl_text json = {0};
    tl_json_write(&json, &tl_run_shape, run);
    int code = -tl_stream_write(path, &json);
    tl_text_free(&json);
    const char *cause = code == EAGAIN || code == ENXIO ? "nothing reads it" : tl_strerror(code);
    return code ? tl_fail(err, code, "cannot write '%s': %s; choose another path", path, cause) : 0;
}

/* Stdout is the host's to redirect. A higher number that has changed is a file of its own. */
static bool has_been_reused(const char *path)
{
    struct stat now;
    int fd = tl_descriptor_named(path);
    return fd > STDERR_FILENO && has_named_file &&
           (fstat(fd, &now) != 0 || now.st_dev != named_file.st_dev ||
            now.st_ino != named_file.st_ino);
}

/* A live snapshot may sit in a shared place for a long time, so it is its owner's alone. */
static int deliver(const tl_run *run, tl_occasion occasion, tally_error *err)
{
    char path[PATH_MAX];
    tally_error failure;
    /* Snapshots at an interval go to the file as well, where `tally top` reads them. */
    bool is_handed_over = tl_handover_save(run);
    if (is_handed_over && occasion != TL_AT_INTERVAL)
        return 0;
    if (!tl_settings_path(path))
        return is_handed_over ? 0 : print(run, err);
    int status = has_been_reused(path)
                     ? tl_fail(&failure, EBADF, "the program has closed %s; name a file", path)
                     : save(run, path, occasion == TL_AT_INTERVAL ? 0600 : 0666, &failure);
    if (!status || is_handed_over)
        return 0;
    if (is_recorded) /* the command will say that the run is missing */
        return tl_fail(err, -status, "%s", failure.message);
    complain_of_path(&failure);
    if (occasion != TL_AT_INTERVAL)
        print(run, NULL);
    return tl_fail(err, -status, "%s", failure.message);
}

typedef struct report_request {
    const char *path;
    tl_occasion occasion;
    tally_error *err;
    int status;
} report_request;

/* A handler, or an exit, must not wait long behind a report that nobody is reading. */
static tl_held wait_for_turn(tl_occasion occasion)
{
    bool is_urgent = occasion != TL_AT_INTERVAL && occasion != TL_ON_REQUEST;
    if (is_urgent)
        tl_streams_hurry(true);
    tl_held held = tl_lock(&writing);
    if (is_urgent)
        tl_streams_hurry(false);
    return held;
}

static void report(void *argument)
{
    TL_NO_CANCEL;
    report_request *request = argument;
    tl_occasion occasion = request->occasion;
    tl_held held __attribute__((cleanup(tl_unlock), unused)) = wait_for_turn(occasion);
    if (!request->path && (muted || finished))
        return;
    finished |= is_last(occasion);
    if (is_last(occasion) && tl_process_has_begun())
        tl_baseline_probe();
    bool in_handler = occasion == TL_ON_SIGNAL || occasion == TL_AT_DEATH;
    if (in_handler)
        tl_streams_hurry(true);
    tl_run run;
    make_run(&run, occasion);
    request->status = request->path ? save(&run, request->path, 0666, request->err)
                                    : deliver(&run, occasion, request->err);
    tl_run_free(&run);
    if (in_handler)
        tl_streams_hurry(false);
}

int tl_output(const char *path, tl_occasion occasion, tally_error *err)
{
    TL_KEEP_ERRNO;
    report_request request = {path, occasion, err, 0};
    tl_exact_suspend();
    bool ran = tl_on_largest_stack(report, &request);
    tl_exact_resume();
    if (!ran && !path && !muted && !is_recorded)
        complain_of_memory();
    return ran ? request.status : tl_no_memory(err);
}

void tl_output_load(void)
{
    char path[PATH_MAX];
    tally_error failure;
    bool has_path = tl_settings_path(path);
    is_recorded = tl_variable_get(TL_TALLY_RECORD) != NULL;
    tl_handover_load();
    /* Getting ready for a closed stderr calls malloc, too early to be kept out of a trace. */
    tl_stderr_load(!has_path && !tl_variable_get(TL_TALLY_HEAP));
    /* A recording's folder is gone once its command has ended. */
    if (!has_path || is_recorded)
        return;
    has_named_file = fstat(tl_descriptor_named(path), &named_file) == 0;
    if (tl_file_check_writable(path, &failure) != 0)
        complain_of_path(&failure);
}

void tl_output_begin(void)
{
    char path[PATH_MAX];
    TL_KEEP_ERRNO;
    tl_handover_announce();
    if (!tl_settings_path(path))
        tl_stderr_keep();
}

void tl_output_mute(void)
{
    muted = true;
}

bool tl_output_is_muted(void)
{
    return muted;
}

void tl_output_in_child(void)
{
    tl_lock_renew(&writing);
    finished = false;
}
