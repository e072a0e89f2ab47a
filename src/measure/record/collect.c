/* From the files that a command's processes left, to one run. */
#include "command/load/read.h"
#include "core/base/file.h"
#include "core/base/monotonic.h"
#include "core/base/process.h"
#include "core/run/baseline.h"
#include "core/run/merge/runs.h"
#include "core/run/sites.h"
#include "measure/record/recording.h"
#include "measure/record/target.h"
#include "runtime/stacks/harvest.h"
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct collection {
    tl_recording *recording;
    tl_run *run;
    tl_strings files;
    TL_LIST(tl_run_stacks) found;
    uint64_t root, ended, lost, missed_threads, running, unreadable, silent;
    struct of_kind {
        uint64_t processes, latest_pid, blind;
        const char *why_blind;
        bool has_root, has_figures;
    } kinds[TL_JOURNAL_CPU + 1];
} collection;

#define WARN(c, ...) \
    TL_APPEND(&(c)->run->arena, &(c)->run->warnings, tl_arena_format(&(c)->run->arena, __VA_ARGS__))

static void add_journal(collection *c, const tl_journal_head *head, size_t size)
{
    struct of_kind *kind = &c->kinds[head->kind];
    tl_run_stacks stacks;
    tl_journal_harvest(head, size, head->pid == c->root ? c->ended : 0, &c->recording->namer,
                       &stacks);
    const char *missing = stacks.heap  ? stacks.heap->missing
                          : stacks.cpu ? stacks.cpu->missing
                                       : NULL;
    kind->has_root |= head->pid == c->root;
    if (missing) {
        kind->blind++;
        kind->why_blind = missing;
        return;
    }
    kind->has_figures = true;
    c->lost += head->lost;
    c->missed_threads += head->missed_threads;
    if (head->pid != kind->latest_pid) /* exec starts another journal */
        kind->processes++;
    kind->latest_pid = head->pid;
    TL_APPEND(&c->run->arena, &c->found, stacks);
}

/* Only the part in use is mapped: on a full tmpfs, even reading a hole raises SIGBUS. */
static size_t length_in_use(int fd)
{
    struct stat file;
    uint64_t used;
    if (fstat(fd, &file) != 0 ||
        pread(fd, &used, sizeof used, offsetof(tl_journal_head, used)) != sizeof used)
        return 0;
    return TL_MIN(used, (uint64_t)file.st_size);
}

static void read_journal(collection *c, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = fd >= 0 ? length_in_use(fd) : 0;
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (fd >= 0)
        close(fd);
    if (bytes != MAP_FAILED && tl_journal_is_sound(bytes, size))
        add_journal(c, bytes, size);
    else
        c->unreadable++;
    if (bytes != MAP_FAILED)
        munmap(bytes, size);
}

static void read_spans(collection *c, const char *path)
{
    tally_error err;
    struct stat file;
    if (stat(path, &file) == 0 && !file.st_size) { /* see tl_output_announce */
        c->silent++;
        return;
    }
    tl_run *part = TL_PUSH(&c->recording->arena, &c->recording->parts);
    if (part && tl_run_load(path, part, &err) != 0) {
        WARN(c, "the spans of one process are left out: %s", err.message);
        tl_run_free(part);
    }
}

static void note_file(const char *name, void *ctx)
{
    collection *c = ctx;
    TL_APPEND(&c->run->arena, &c->files, tl_arena_copy(&c->run->arena, name));
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Each name starts with a pid, so sorting brings a process's files together. */
static void read_files(collection *c)
{
    tl_arena *arena = &c->run->arena;
    tl_directory_each(c->recording->folder, note_file, c);
    if (c->files.count)
        qsort(c->files.items, c->files.count, sizeof *c->files.items, by_name);
    long latest = 0;
    TL_EACH(name, &c->files) {
        const char *path = tl_arena_format(arena, "%s/%s", c->recording->folder, *name);
        const char *extension = strrchr(*name, '.');
        long pid = strtol(*name, NULL, 10);
        c->running += pid && pid != latest && tl_process_is_alive((pid_t)pid);
        latest = pid;
        if (extension && strcmp(extension, ".journal") == 0)
            read_journal(c, path);
        else if (extension && strcmp(extension, ".json") == 0)
            read_spans(c, path);
    }
}

/* The totals stay those of the whole command. */
static void add_spans(const tl_recording *recording, tl_run *run)
{
    tl_run sum;
    tl_run_init(&sum);
    sum.arena = run->arena;
    tl_run_merge(&sum, recording->parts.items, recording->parts.count);
    run->arena = sum.arena;
    run->profile = sum.profile;
    TL_EACH(metric, &sum.metrics) {
        const tl_run_metric *known = TL_FIND(&run->metrics, metric->name);
        tl_run_metric *added = known ? NULL : tl_run_metric_get(run, metric->name);
        if (added)
            *added = *metric;
    }
    for (size_t i = 0; i < sum.warnings.count; i++)
        TL_APPEND(&run->arena, &run->warnings, sum.warnings.items[i]);
    const char *unsteady = tl_baseline_warning(&run->arena, &run->profile, NULL);
    if (unsteady)
        TL_APPEND(&run->arena, &run->warnings, unsteady);
}

/* Why there are no figures of this kind at all; if there are some, warns of what they lack. */
static const char *explain_gaps(collection *c, tl_journal_kind which, const char *command)
{
    const struct of_kind *kind = &c->kinds[which];
    const char *what = which == TL_JOURNAL_HEAP ? "the heap's figures" : "the CPU samples";
    const char *why = kind->has_root ? NULL : tl_target_diagnose(&c->run->arena, command);
    if (!kind->has_figures)
        return kind->why_blind ? kind->why_blind : why;
    if (why)
        WARN(c, "%s cover only the command's children, because %s", what, why);
    if (kind->blind)
        WARN(c, "%s leave out %llu of the processes, because %s", what,
             (unsigned long long)kind->blind, kind->why_blind);
    return NULL;
}

static void add_total(tl_run *run, const char *name, const char *unit, double value)
{
    tl_run_metric *metric = tl_run_metric_get(run, name);
    if (!metric)
        return;
    metric->unit = unit;
    metric->missing = NULL;
    metric->scope = "the command and its children";
    metric->source = "malloc hooks";
    TL_APPEND(&run->arena, &run->totals, {metric->name, value});
}

static void finish_heap(collection *c, const char *command)
{
    tl_run *run = c->run;
    const char *missing = explain_gaps(c, TL_JOURNAL_HEAP, command);
    if (missing && (run->stacks.heap = tl_shape_new(&tl_heap_shape, &run->arena)))
        run->stacks.heap->missing = missing;
    tl_run_heap *heap = run->stacks.heap;
    if (missing || !heap)
        return;
    heap->processes = c->kinds[TL_JOURNAL_HEAP].processes;
    add_total(run, "allocs", "count", heap->allocs);
    add_total(run, "alloc-bytes", "bytes", heap->bytes);
}

static void finish_cpu(collection *c, const char *command)
{
    tl_run *run = c->run;
    const char *missing = explain_gaps(c, TL_JOURNAL_CPU, command);
    if (run->stacks.cpu && !run->stacks.cpu->threads)
        missing = "both perf events and CPU timers were refused; allow perf_event_open or "
                  "timer_create in the sandbox";
    if (missing && (run->stacks.cpu = tl_shape_new(&tl_cpu_shape, &run->arena)))
        run->stacks.cpu->missing = missing;
    if (missing || !run->stacks.cpu)
        return;
    run->stacks.cpu->processes = c->kinds[TL_JOURNAL_CPU].processes;
    if (c->missed_threads)
        WARN(c, "%llu threads could not be sampled; raise ulimit -l and -i",
             (unsigned long long)c->missed_threads);
}

void tl_recording_collect(tl_recording *recording, const char *command, pid_t root, tl_run *run)
{
    collection c = {
        .recording = recording, .run = run, .root = (uint64_t)root, .ended = tl_monotonic_ns()};
    tl_warming_finish(&recording->warming);
    read_files(&c);
    add_spans(recording, run);
    tl_stacks_merge(&run->arena, &run->stacks, c.found.items, c.found.count);
    tl_stacks_finish(&run->arena, &run->stacks);
    if (recording->heap_one_in)
        finish_heap(&c, command);
    if (recording->cpu_period)
        finish_cpu(&c, command);
    tl_target_warn_of_escapes(&run->arena, recording->folder, &run->warnings);
    tl_journal_warn(c.lost, &recording->namer, &run->warnings);
    if (c.unreadable)
        WARN(&c,
             "the figures leave out %llu records of processes that were killed as they started, or "
             "found no room; check that TMPDIR has space",
             (unsigned long long)c.unreadable);
    if (c.silent)
        WARN(
            &c,
            "the spans and locks of %llu of the command's processes are missing, as after a crash, "
            "a kill or exec; TALLY_INTERVAL=1 keeps what came before",
            (unsigned long long)c.silent);
    recording->silent = c.silent;
    if (c.running)
        WARN(&c, "%llu of the command's processes outlived it, and are recorded only up to its end",
             (unsigned long long)c.running);
    run->arena.failed |= recording->names.failed || recording->arena.failed;
}
