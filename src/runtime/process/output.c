#include "runtime/process/output.h"

#include "core/base/file.h"
#include "core/base/variables.h"
#include "core/exact/client.h"
#include "core/view/text.h"
#include "runtime/process/baseline.h"
#include "runtime/process/lifetime.h"
#include "runtime/process/lock.h"
#include "runtime/process/settings.h"
#include "runtime/process/usage.h"
#include "runtime/process/warnings.h"
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool muted, complained;
static bool finished;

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
    run->machine = tl_machine_describe(&run->arena);
    run->program = tl_program_describe(&run->arena, NULL);
}

/* A stderr that nobody reads must not keep the program from ending. */
static int write_patiently(const tl_text *text)
{
    enum { PATIENCE_MS = 2000 };
    int status = text->failed ? -ENOMEM : 0;
    for (size_t at = 0; !status && at < text->length; at += PIPE_BUF) {
        if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, PATIENCE_MS) == 0)
            return -EAGAIN;
        status = tl_write_all(STDERR_FILENO, text->bytes + at, TL_MIN(text->length - at, PIPE_BUF));
    }
    return status;
}

static int print(const tl_run *run, tally_error *err)
{
    tl_page page = tl_page_for(STDERR_FILENO);
    if (!run->arena.failed)
        tl_report_text(&page, run, &tl_settings_get()->view);
    int code = run->arena.failed || page.scratch.failed ? ENOMEM : -write_patiently(&page.text);
    tl_page_free(&page);
    if (code == ENOMEM)
        tl_complain("there is not enough memory to report the spans");
    return code ? tl_fail(err, code, "cannot print the spans: %s", tl_strerror(code)) : 0;
}

static void complain_once(const tally_error *failure)
{
    if (!atomic_exchange(&complained, true))
        tl_complain("TALLY_OUT: %s. The table will go to stderr.", failure->message);
}

/* A live snapshot may sit in a shared place for a long time, so it is its owner's alone. */
static int deliver(const tl_run *run, tl_occasion occasion, tally_error *err)
{
    char path[PATH_MAX];
    tally_error failure;
    if (!tl_settings_path(path))
        return print(run, err);
    int status = tl_run_save(run, path, occasion == TL_AT_INTERVAL ? 0600 : 0666, &failure);
    if (!status)
        return 0;
    complain_once(&failure);
    if (occasion != TL_AT_INTERVAL)
        print(run, NULL);
    return tl_fail(err, -status, "%s", failure.message);
}

int tl_output(const char *path, tl_occasion occasion, tally_error *err)
{
    TL_KEEP_ERRNO;
    TL_NO_CANCEL;
    TL_HOLD(&writing);
    if (!path && (muted || finished))
        return 0;
    finished |= is_last(occasion);
    tl_exact_suspend();
    if (is_last(occasion) && tl_process_has_begun())
        tl_baseline_probe();
    tl_run run;
    make_run(&run, occasion);
    int status = path ? tl_run_save(&run, path, 0666, err) : deliver(&run, occasion, err);
    tl_run_free(&run);
    tl_exact_resume();
    return status;
}

void tl_output_announce(void)
{
    char path[PATH_MAX];
    if (!tl_variable_get(TL_TALLY_RECORD) || !tl_settings_path(path))
        return;
    TL_KEEP_ERRNO;
    TL_NO_CANCEL;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
}

void tl_output_check(void)
{
    char path[PATH_MAX];
    tally_error failure;
    /* A recording's folder is gone once its command has ended. */
    if (tl_variable_get(TL_TALLY_RECORD))
        return;
    if (tl_settings_path(path) && tl_file_check_writable(path, &failure) != 0)
        complain_once(&failure);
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
    writing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    finished = false;
}
