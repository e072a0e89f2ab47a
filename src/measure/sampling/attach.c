#include "measure/sampling/attach.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/process.h"
#include "measure/sampling/tracked.h"

/* A thread that starts while we attach may have inherited none of our events, or only some. So the
 * threads are listed again until there are no new ones, or a busy server has outrun us. */
enum { MOST_PASSES = 4 };

typedef struct parentage {
    pid_t pid, parent;
} parentage;

typedef struct attachment {
    tl_rings *rings;
    tl_tracker *tracker;
    tl_arena arena;
    TL_LIST(parentage) everyone;
    pid_t pid; /* the process whose threads are being listed */
    int status;
} attachment;

static void note_process(pid_t pid, void *context)
{
    attachment *a = context;
    if (pid != getpid())
        TL_APPEND(&a->arena, &a->everyone, {pid, tl_process_parent(pid)});
}

static void attach_thread(const char *name, void *context)
{
    attachment *a = context;
    uint64_t tid, first_id;
    if (a->status || !tl_parse_u64(name, &tid) || tl_tracked_find(a->tracker, (pid_t)tid) ||
        tl_proc_has_ended(a->pid, (pid_t)tid))
        return;
    int status = tl_rings_watch(a->rings, (pid_t)tid, false, &first_id);
    if (!status)
        tl_tracker_add(a->tracker, a->pid, (pid_t)tid, first_id, false);
    else if (!tl_proc_has_ended(a->pid, (pid_t)tid))
        a->status = status;
}

static int attach_process(attachment *a, pid_t pid)
{
    char path[32];
    tl_format(path, sizeof path, "/proc/%d/task", pid);
    a->pid = pid;
    a->status = 0;
    tl_directory_each(path, attach_thread, a);
    return a->status;
}

static bool is_refusal(int status)
{
    return status == -EACCES || status == -EPERM;
}

static int attach_family(attachment *a, pid_t root, uint64_t *left_out)
{
    TL_LIST(pid_t) family = {0};
    int status = attach_process(a, root);
    a->everyone.count = 0;
    *left_out = 0;
    tl_process_each(note_process, a);
    TL_APPEND(&a->arena, &family, root);
    for (size_t i = 0; i < family.count && !status; i++) {
        TL_EACH(process, &a->everyone) {
            if (status || process->parent != family.items[i])
                continue;
            process->parent = 0;
            TL_APPEND(&a->arena, &family, process->pid);
            status = attach_process(a, process->pid);
            *left_out += is_refusal(status);
            status = is_refusal(status) ? 0 : status;
        }
    }
    return a->arena.failed ? -ENOMEM : status;
}

static int explain(pid_t pid, int status, tally_error *err)
{
    if (is_refusal(status) && tl_proc_identity(pid).user != geteuid())
        return tl_fail(err, -status,
                       "not permitted to watch process %d, which is another user's; run tally as "
                       "root, or with CAP_PERFMON and CAP_SYS_PTRACE",
                       pid);
    if (is_refusal(status))
        return tl_fail(err, -status,
                       "not permitted to watch process %d, which has changed its user or forbids "
                       "tracing; run tally as root, or start the program under `tally record`",
                       pid);
    if (status == -EMFILE || status == -ENFILE)
        return tl_fail(err, -status,
                       "out of file descriptors: each thread of process %d takes three for each "
                       "processor; raise `ulimit -Hn`, or start the program under `tally record`",
                       pid);
    return tl_fail(err, -status, "cannot watch process %d: %s; see `tally doctor`", pid,
                   tl_strerror(-status));
}

int tl_attach(tl_rings *rings, tl_tracker *tracker, pid_t pid, uint64_t *left_out, tally_error *err)
{
    attachment a = {rings, .tracker = tracker};
    char path[32], line[8];
    /* CAP_PERFMON alone would give samples, but not the code that they lie in. */
    tl_format(path, sizeof path, "/proc/%d/maps", pid);
    int status = tl_file_read_line(path, line, sizeof line);
    status = is_refusal(status) ? status : 0;
    size_t known = SIZE_MAX;
    for (int pass = 0; pass < MOST_PASSES && !status && known != tracker->threads.count; pass++) {
        known = tracker->threads.count;
        status = attach_family(&a, pid, left_out);
    }
    tl_arena_free(&a.arena);
    if (!status && !tracker->threads.count)
        return tl_fail(err, ESRCH, "process %d has ended; find the new id with `pgrep NAME`", pid);
    return status ? explain(pid, status, err) : 0;
}
