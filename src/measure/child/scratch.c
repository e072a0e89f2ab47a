#include "measure/child/scratch.h"

#include "core/base/format.h"
#include "core/base/thread.h"
#include "core/base/variables.h"
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A build may leave folders read-only, and a process that outlives us may still be adding files.
 * The path comes in a variable, so that `pkill -f tally` passes the shell by. */
static const char script[] = "trap '' HUP INT QUIT TERM; read -r _; for try in 1 2 3 4 5; do "
                             "[ -e \"$FOLDER\" ] || exit; "
                             "chmod -R u+rwX \"$FOLDER\"; rm -rf \"$FOLDER\"; done";

enum { PATIENCE_MS = 600000, OPEN_FOLDERS = 16 };

static tl_scratch *volatile newest;

/* On a system without a shell there is no cleaner, and only tl_scratch_remove removes it. */
static void start_cleaner(tl_scratch *scratch)
{
    char folder[PATH_MAX + sizeof "FOLDER="], search[PATH_MAX];
    const char *usual = getenv("PATH");
    tl_format(folder, sizeof folder, "FOLDER=%s", scratch->path);
    tl_format(search, sizeof search, "PATH=/usr/bin:/bin:%s", usual ? usual : "/usr/local/bin");
    scratch->cleaner = (tl_child){.command = TL_WORDS("/bin/sh", "-c", script, "scratch-cleaner"),
                                  .environment = (char *const[]){folder, search, NULL},
                                  .role = TL_CHILD_SPARED,
                                  .input = TL_STREAM_PIPE,
                                  .output = TL_STREAM_NULL,
                                  .errors = TL_STREAM_NULL,
                                  .own_group = true};
    tl_child_start(&scratch->cleaner, NULL);
    scratch->cleaner.command = scratch->cleaner.environment = NULL;
}

/* Returns 0 or an errno. */
static int make_folder(tl_scratch *scratch, const char *parent, const char *job)
{
    char absolute[PATH_MAX];
    if (!realpath(parent, absolute))
        return errno;
    if (tl_format(scratch->path, PATH_MAX, "%s/tally-%s-XXXXXX", absolute, job) >= PATH_MAX)
        return ENAMETOOLONG;
    return mkdtemp(scratch->path) ? 0 : errno;
}

int tl_scratch_make(tl_scratch *scratch, const char *job, tally_error *err)
{
    const char *parent = tl_variable_get(TL_TMPDIR);
    parent = parent ? parent : "/tmp";
    sigset_t mask = tl_signals_block(); /* an interruption must find no folder without a cleaner */
    int code = make_folder(scratch, parent, job);
    if (!code) {
        start_cleaner(scratch);
        scratch->next = newest;
        newest = scratch;
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (!code)
        return 0;
    scratch->path[0] = '\0';
    return tl_fail(err, code, "cannot make a folder in %s: %s; set TMPDIR to a place you can write",
                   parent, tl_strerror(code));
}

static void await_cleaner(tl_scratch *scratch)
{
    int pipe = scratch->cleaner.to_input;
    scratch->cleaner.to_input = -1;
    if (pipe >= 0)
        close(pipe);
    tl_child_stop(&scratch->cleaner, 0, PATIENCE_MS);
}

static int remove_entry(const char *path, TL_UNUSED const struct stat *about, TL_UNUSED int kind,
                        TL_UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

void tl_scratch_remove(tl_scratch *scratch)
{
    if (!scratch->path[0])
        return;
    nftw(scratch->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    await_cleaner(scratch);
    tl_scratch *volatile *link = &newest;
    while (*link != scratch)
        link = &(*link)->next;
    *link = scratch->next;
    scratch->path[0] = '\0';
}

void tl_scratch_remove_all(void)
{
    for (tl_scratch *scratch = newest; scratch; scratch = scratch->next)
        await_cleaner(scratch);
}
