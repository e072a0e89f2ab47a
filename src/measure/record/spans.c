#include "measure/record/spans.h"

#include "core/base/file.h"
#include "core/json/fill.h"
#include "core/run/baseline.h"
#include "core/run/merge/runs.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGEST_FILE = 512 << 20 };

/* A process that has a journal keeps its locks there, so those in its run would count twice. */
static void add_run(tl_recorded_spans *spans, const char *json, bool has_journal)
{
    tl_run *run = TL_PUSH(&spans->arena, &spans->runs);
    if (!run)
        return;
    tally_error err;
    tl_filler filler = {0};
    tl_scanner scanner = tl_scan_start(json);
    tl_run_init(run);
    if (tl_fill(&filler, "its run", &scanner, &tl_run_shape, run, &run->arena, &err) != 0) {
        TL_WARN(spans, "the spans of one process are left out: %s", err.message);
        tl_run_free(run);
        spans->runs.count--;
    } else if (has_journal) {
        run->profile.flow.locks.count = 0;
    }
    tl_filler_free(&filler);
    tl_text_free(&scanner.string);
}

void tl_recorded_spans_add(tl_recorded_spans *spans, tl_journal_view journal,
                           const tl_process_entry *process)
{
    const tl_run_entry *entry = tl_entry_at(journal, process->run, TL_ENTRY_RUN, sizeof *entry);
    if (!entry) {
        spans->lost += process->has_spans != 0;
        return;
    }
    tl_text json = {0}; /* a process that is still running may write over the entry */
    tl_text_add(&json, entry->json, entry->entry.size - sizeof *entry);
    add_run(spans, tl_text_string(&json), true);
    tl_text_free(&json);
}

/* A process makes its file empty at its first span, so that a loss will show. */
static void add_file(tl_recorded_spans *spans, const char *path, bool has_journal)
{
    tl_text json = {0};
    if (tl_file_read(path, LARGEST_FILE, &json) == 0 && json.length)
        add_run(spans, tl_text_string(&json), has_journal);
    else
        spans->lost++;
    tl_text_free(&json);
}

static bool has_pid(const tl_journal_set *set, uint64_t pid)
{
    TL_EACH(copy, &set->copies)
        if (copy->head->pid == pid)
            return true;
    return false;
}

void tl_recorded_spans_add_files(tl_recorded_spans *spans, const char *folder,
                                 const tl_census *census, const tl_journal_set *ended)
{
    tl_strings names = tl_recorded_files(&spans->arena, folder, ".json");
    TL_EACH(name, &names) {
        uint64_t pid = strtoull(*name, NULL, 10);
        const tl_census_event *journal = tl_census_journal(census, pid, UINT64_MAX);
        const char *path = tl_arena_format(&spans->arena, "%s/%s", folder, *name);
        int fd =
            !ended || has_pid(ended, pid) ? tl_recorded_file_open(folder, *name, O_RDONLY) : -1;
        if (fd < 0)
            continue;
        close(fd);
        if (!journal || !journal->has_run) /* or it is only a snapshot, for `tally top` */
            add_file(spans, path, journal);
        if (ended)
            unlink(path);
    }
}

static void add_warnings(tl_run *run, const tl_strings *warnings)
{
    TL_EACH(warning, warnings)
        TL_APPEND(&run->arena, &run->warnings, *warning);
}

void tl_recorded_spans_merge(const tl_recorded_spans *spans, tl_run *run)
{
    tl_run sum;
    tl_run_init(&sum);
    sum.arena = run->arena;
    tl_run_merge(&sum, spans->runs.items, spans->runs.count);
    run->arena = sum.arena;
    run->arena.failed |= spans->arena.failed;
    run->profile = sum.profile;
    TL_EACH(metric, &sum.metrics) {
        const tl_run_metric *known = TL_FIND(&run->metrics, metric->name);
        tl_run_metric *added = known ? NULL : tl_run_metric_get(run, metric->name);
        if (added)
            *added = *metric;
    }
    add_warnings(run, &spans->warnings);
    add_warnings(run, &sum.warnings);
}

void tl_recorded_spans_warn(uint64_t lost, tl_run *run)
{
    const char *unsteady = tl_baseline_warning(&run->arena, &run->profile, NULL);
    if (unsteady)
        TL_APPEND(&run->arena, &run->warnings, unsteady);
    if (lost)
        TL_WARN(run,
                "the spans of %llu of the command's processes are missing, as "
                "after a crash, a kill or exec; TALLY_INTERVAL=1 keeps what came "
                "before",
                (unsigned long long)lost);
}

void tl_recorded_spans_free(tl_recorded_spans *spans)
{
    TL_EACH(run, &spans->runs)
        tl_run_free(run);
    tl_arena_free(&spans->arena);
}
