#include "command/top/watch.h"

#include "command/load/read.h"
#include "core/base/platform.h"
#include "core/base/process.h"
#include <sys/wait.h>

static uint64_t pid_of(const tl_run *run)
{
    return run->profile.flow.process ? run->profile.flow.process->pid : 0;
}

bool tl_watch_look(tl_watch *watch)
{
    struct stat now, before = watch->seen;
    if (stat(watch->path, &now) != 0 || !S_ISREG(now.st_mode))
        return false;
    watch->seen = now;
    return now.st_ino != before.st_ino || now.st_size != before.st_size ||
           TL_MODIFIED(now).tv_sec != TL_MODIFIED(before).tv_sec ||
           TL_MODIFIED(now).tv_nsec != TL_MODIFIED(before).tv_nsec;
}

bool tl_watch_poll(tl_watch *watch)
{
    if (!tl_watch_look(watch))
        return false;
    tl_run run;
    watch->trouble.code = 0;
    if (tl_run_load(watch->path, &run, &watch->trouble) != 0) {
        tl_run_free(&run);
        return false;
    }
    bool follows =
        pid_of(&run) == pid_of(&watch->latest) &&
        tl_run_total(&run, TL_METRIC_TIME) > tl_run_total(&watch->latest, TL_METRIC_TIME);
    tl_run_free(&watch->earlier);
    if (!follows) /* it was restarted, or reset */
        tl_run_free(&watch->latest);
    watch->earlier = follows ? watch->latest : (tl_run){0};
    watch->latest = run;
    return true;
}

const char *tl_watch_state(tl_arena *arena, const tl_watch *watch)
{
    const tl_run_process *process = watch->latest.profile.flow.process;
    siginfo_t end = {0};
    if (watch->is_child &&
        waitid(P_PID, (id_t)watch->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid &&
        !tl_run_is_live(&watch->latest))
        return tl_arena_format(
            arena, end.si_code == CLD_EXITED ? "ended with status %d" : "ended by signal %d",
            end.si_status);
    if (!watch->latest.format)
        return !watch->pid || tl_process_is_alive(watch->pid) ? "starting" : "ended";
    if (tl_run_is_live(&watch->latest))
        return "live";
    if (process && process->running)
        return "ended; this is its last snapshot";
    return watch->pid || watch->earlier.format ? "ended" : "saved run";
}

void tl_watch_free(tl_watch *watch)
{
    tl_run_free(&watch->latest);
    tl_run_free(&watch->earlier);
}
