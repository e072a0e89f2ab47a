/* The runs that recorded processes made of their own spans and probes. */
#include "core/base/file.h"
#include "core/json/fill.h"
#include "core/run/merge/runs.h"
#include "measure/record/findings.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGEST_FILE = 512 << 20 };

typedef struct process_runs {
    tl_run *into; /* its arena holds them */
    TL_LIST(tl_run) all;
    uint64_t lost;
} process_runs;

/* A process that has a journal keeps its locks there, so those in its run would count twice. */
static void add_run(process_runs *runs, const char *json, bool has_journal)
{
    tl_arena *arena = &runs->into->arena;
    tally_error err;
    tl_filler filler = {0};
    tl_scanner scanner = tl_scan_start(json);
    tl_run run;
    tl_run_init(&run);
    int status = tl_fill(&filler, "its run", &scanner, &tl_run_shape, &run, arena, &err);
    if (has_journal)
        run.profile.flow.locks.count = 0;
    if (status)
        TL_WARN(runs->into, "the spans of one process are left out: %s", err.message);
    else
        TL_APPEND(arena, &runs->all, run);
    tl_filler_free(&filler);
    tl_text_free(&scanner.string);
}

static void add_from_journal(process_runs *runs, const tl_journal_copy *copy)
{
    const tl_run_entry *entry =
        tl_entry_at(tl_copy_view(copy->head), copy->process->run, TL_ENTRY_RUN, sizeof *entry);
    if (!entry) {
        runs->lost += copy->process->has_spans != 0;
        return;
    }
    tl_text json = {0}; /* this ends it, even if its process was writing over it */
    tl_text_add(&json, entry->json, entry->entry.size - sizeof *entry);
    add_run(runs, tl_text_string(&json), true);
    tl_text_free(&json);
}

/* A process makes its file empty at its first span, so that a loss will show. */
static void add_from_file(process_runs *runs, const char *path, bool has_journal)
{
    tl_text json = {0};
    if (tl_file_read(path, LARGEST_FILE, &json) == 0 && json.length)
        add_run(runs, tl_text_string(&json), has_journal);
    else
        runs->lost++;
    tl_text_free(&json);
}

static bool has_pid(const tl_journal_set *set, uint64_t pid)
{
    TL_EACH(copy, &set->copies)
        if (copy->head->pid == pid)
            return true;
    return false;
}

/* Runs are saved as files by the libraries of the first release, and on systems where a journal
 * cannot be a file. The files of retired processes go with their journals. */
static void add_files(process_runs *runs, const tl_journal_reading *reading)
{
    tl_arena *arena = &runs->into->arena;
    tl_strings names = tl_recorded_files(arena, reading->folder, ".json");
    TL_EACH(name, &names) {
        uint64_t pid = strtoull(*name, NULL, 10);
        bool is_wanted = !reading->is_retired || has_pid(reading->set, pid);
        int fd = is_wanted ? tl_recorded_file_open(reading->folder, *name, O_RDONLY) : -1;
        if (fd < 0)
            continue;
        close(fd);
        const tl_census_event *journal = tl_census_journal(reading->census, pid, UINT64_MAX);
        const char *path = tl_arena_format(arena, "%s/%s", reading->folder, *name);
        if (!journal || !journal->has_run) /* or it is only a snapshot, for `tally top` */
            add_from_file(runs, path, journal);
        if (reading->is_retired)
            unlink(path);
    }
}

static bool has_profile(const tl_run *run)
{
    return run->profile.spans.count || run->profile.threads.count || run->warnings.count ||
           !tl_flow_is_empty(&run->profile.flow);
}

static void merge(const process_runs *runs)
{
    tl_run *run = runs->into, sum;
    tl_run_init(&sum);
    sum.arena = run->arena;
    tl_run_merge(&sum, runs->all.items, runs->all.count);
    run->arena = sum.arena;
    run->profile = sum.profile;
    TL_EACH(metric, &sum.metrics)
        if (!TL_FIND(&run->metrics, metric->name))
            TL_APPEND(&run->arena, &run->metrics, *metric);
    TL_EACH(warning, &sum.warnings)
        TL_APPEND(&run->arena, &run->warnings, *warning);
}

uint64_t tl_findings_sum_spans(const tl_run *earlier, const tl_journal_reading *reading,
                               tl_run *run)
{
    process_runs runs = {.into = run};
    if (reading->takes_spans) {
        TL_EACH(copy, &reading->set->copies)
            if (copy->process)
                add_from_journal(&runs, copy);
        add_files(&runs, reading);
    }
    tl_run without_stacks = *earlier;
    without_stacks.stacks = (tl_run_stacks){0};
    if (has_profile(earlier))
        TL_APPEND(&run->arena, &runs.all, without_stacks);
    merge(&runs);
    return runs.lost;
}
