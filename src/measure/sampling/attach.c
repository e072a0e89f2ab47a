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
} attachment;

static void note_process(pid_t pid, void *context)
{
    attachment *a = context;
    if (pid != getpid())
        TL_APPEND(&a->arena, &a->everyone, {pid, tl_process_parent(pid)});
}

static int attach_thread(attachment *a, pid_t pid, pid_t tid)
{
    uint64_t first_id;
    if (tl_tracked_find(a->tracker, tid) || tl_proc_has_ended(pid, tid))
        return 0;
    int status = tl_rings_watch(a->rings, tid, false, &first_id);
    if (!status)
        tl_tracker_add(a->tracker, pid, tid, first_id, false);
    return status && !tl_proc_has_ended(pid, tid) ? status : 0;
}

static int attach_process(attachment *a, pid_t pid)
{
    int status = 0;
    uint64_t tid;
    tl_directory threads = {.path = tl_arena_format(&a->arena, "/proc/%d/task", pid)};
    while (tl_directory_next(&threads))
        if (!status && tl_parse_u64(threads.name, &tid))
            status = attach_thread(a, pid, (pid_t)tid);
    return status;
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
    char line[8];
    /* CAP_PERFMON alone would give samples, but not the code that they lie in. */
    int status =
        tl_file_read_line(tl_arena_format(&a.arena, "/proc/%d/maps", pid), line, sizeof line);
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
