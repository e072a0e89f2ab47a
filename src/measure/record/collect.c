/* From the journals that a command's processes left, to one run. */
#include "core/base/variables.h"
#include "core/run/merge/runs.h"
#include "core/run/sites.h"
#include "measure/record/journals.h"
#include "measure/record/locks.h"
#include "measure/record/recording.h"
#include "measure/record/target.h"
#include "runtime/stacks/audit.h"
#include "runtime/stacks/harvest.h"
#include <math.h>

/* The journals of one kind that has stacks. */
typedef struct stack_collection {
    tl_recording *recording;
    tl_run *run;
    TL_LIST(tl_run_stacks) found;
    uint64_t processes, lost_samples, missed_threads;
    uint64_t blind; /* processes that could measure nothing */
    const char *why_blind;
    bool has_root;
    tl_heap_audit audit;
} stack_collection;

static void add_stacks(tl_journal_view journal, void *context)
{
    stack_collection *all = context;
    const tl_census *census = &all->recording->census;
    const tl_journal_head *head = journal.head;
    bool is_root = head->pid == census->root;
    tl_run_stacks stacks;
    tl_journal_harvest(journal, is_root ? census->ended : 0, &all->recording->namer, &stacks);
    const char *missing = stacks.heap ? stacks.heap->missing : NULL;
    missing = stacks.cpu ? stacks.cpu->missing : missing;
    all->has_root |= is_root;
    if (missing) {
        all->blind++;
        all->why_blind = missing;
        return;
    }
    if (stacks.heap)
        tl_heap_audit_add(&all->audit, head);
    all->lost_samples += head->lost;
    all->missed_threads += head->missed_threads;
    all->processes += !tl_census_is_sequel(census, head);
    TL_APPEND(&all->run->arena, &all->found, stacks);
}

static const char *why_unrecorded(tl_arena *arena, const char *command)
{
    const char *fault = tl_target_fault(arena, command);
    return fault ? fault
                 : tl_arena_format(arena,
                                   "%s left no record; check that it uses glibc's loader, that "
                                   "TMPDIR has room, and that ulimit -f allows a file of 64 KiB",
                                   command);
}

/* Adds the stacks of one kind to the run, and warns of what they lack. If there are none at all,
 * returns the reason. `what` names them in a warning. */
static const char *collect_stacks(stack_collection *all, tl_journal_kind kind, const char *what,
                                  const char *command)
{
    tl_run *run = all->run;
    tl_journals_each(all->recording->folder, kind, add_stacks, all);
    const char *why = all->has_root ? NULL : why_unrecorded(&run->arena, command);
    if (!all->found.count)
        return all->why_blind ? all->why_blind : why;
    tl_run_stacks sum = {0};
    tl_stacks_merge(&run->arena, &sum, all->found.items, all->found.count);
    tl_stacks_finish(&run->arena, &sum);
    run->stacks.heap = sum.heap ? sum.heap : run->stacks.heap;
    run->stacks.cpu = sum.cpu ? sum.cpu : run->stacks.cpu;
    all->processes = TL_MAX(all->processes, 1);
    if (why)
        TL_WARN(run, "%s cover only the command's children, because %s", what, why);
    if (all->blind)
        TL_WARN(run, "%s leave out %llu of the processes, because %s", what,
                (unsigned long long)all->blind, all->why_blind);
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

/* This and the next return the number of samples that there was no room for. */
static uint64_t collect_heap(tl_recording *recording, const char *command, tl_run *run)
{
    stack_collection all = {recording, .run = run};
    const char *missing = collect_stacks(&all, TL_JOURNAL_HEAP, "the heap's figures", command);
    if (missing && (run->stacks.heap = tl_shape_new(&tl_heap_shape, &run->arena)))
        run->stacks.heap->missing = missing;
    tl_run_heap *heap = run->stacks.heap;
    if (missing || !heap)
        return 0;
    heap->processes = all.processes;
    /* Under --exact, much of what is resident is the translator's. */
    const tl_amount *resident = recording->exact ? NULL : TL_FIND(&run->totals, "max-rss");
    tl_heap_audit_warn(&all.audit, resident ? resident->value : NAN, &run->arena, &run->warnings);
    add_total(run, "allocs", "count", heap->allocs);
    add_total(run, "alloc-bytes", "bytes", heap->bytes);
    return all.lost_samples;
}

static uint64_t collect_cpu(tl_recording *recording, const char *command, tl_run *run)
{
    stack_collection all = {recording, .run = run};
    const char *missing = collect_stacks(&all, TL_JOURNAL_CPU, "the CPU samples", command);
    if (run->stacks.cpu && !run->stacks.cpu->threads)
        missing = "both perf events and CPU timers were refused; allow perf_event_open or "
                  "timer_create in the sandbox";
    if (missing && (run->stacks.cpu = tl_shape_new(&tl_cpu_shape, &run->arena)))
        run->stacks.cpu->missing = missing;
    if (missing || !run->stacks.cpu)
        return 0;
    run->stacks.cpu->processes = all.processes;
    if (all.missed_threads)
        TL_WARN(run,
                "%llu threads could not be sampled; raise ulimit -l and -i, or allow timer_create "
                "in the program's seccomp filter",
                (unsigned long long)all.missed_threads);
    return all.lost_samples;
}

/* "No mutex" is said only of processes that we could see into. */
static void explain_locks(const tl_census *census, const char *command, bool has_gaps, tl_run *run)
{
    const tl_census_event *root = tl_census_journal(census, census->root, UINT64_MAX);
    const char *why = root && root->preloaded ? tl_target_fault(&run->arena, command)
                                              : why_unrecorded(&run->arena, command);
    if (why && run->profile.flow.locks.count)
        TL_WARN(run, "the locks leave out the command's own, unless they are annotated, because %s",
                why);
    else if (why)
        TL_WARN(run, "there are no figures for locks: %s", why);
    else if (!run->profile.flow.locks.count)
        TL_WARN(
            run,
            "%s took no pthread mutex or rwlock; locks inside libc, spin locks and bare futexes "
            "are not seen",
            has_gaps ? "the processes that were recorded" : "the command");
}

static void add_process(tl_journal_view journal, void *context)
{
    tl_recording *recording = context;
    const tl_process_entry *process = tl_census_add(&recording->census, journal);
    if (process)
        tl_recorded_spans_add(&recording->spans, journal, process);
}

static void warn_of_losses(tl_journal_losses losses, tl_run *run)
{
    if (losses.unreadable)
        TL_WARN(
            run,
            "the figures leave out %llu records of processes that were killed as they started, or "
            "found no room; check that TMPDIR has space, and ulimit -f allows 64 KiB",
            (unsigned long long)losses.unreadable);
    if (losses.other_release)
        TL_WARN(
            run,
            "the figures leave out %llu processes that have another release of tally-heap built "
            "in; link them again",
            (unsigned long long)losses.other_release);
}

void tl_recording_collect(tl_recording *recording, const char *command, tl_run *run)
{
    tl_census *census = &recording->census;
    bool preloaded = tl_recording_preloads(recording);
    tl_journal_losses losses =
        tl_journals_each(recording->folder, TL_JOURNAL_PROCESS, add_process, recording);
    tl_census_finish(census);
    tl_recorded_spans_add_files(&recording->spans, recording->folder, census);
    tl_recorded_spans_merge(&recording->spans, run);
    tl_recorded_locks_add(recording->folder, census, &recording->namer, run);
    uint64_t lost_samples = recording->heap_one_in ? collect_heap(recording, command, run) : 0;
    lost_samples += recording->cpu_period ? collect_cpu(recording, command, run) : 0;

    size_t earlier_warnings = run->warnings.count;
    tl_census_warn(census, preloaded, run);
    warn_of_losses(losses, run);
    if (recording->locks)
        explain_locks(census, command, run->warnings.count > earlier_warnings, run);
    tl_journal_warn(lost_samples, &recording->namer, &run->warnings);
    if (tl_variable_get(TL_TALLY_OUT))
        TL_WARN(run, "TALLY_OUT is not written under `tally record`; save the run with --out");
    if (!preloaded && !recording->exact && !recording->spans.lost && !run->profile.spans.count &&
        tl_flow_is_empty(&run->profile.flow))
        TL_WARN(run,
                "the command had no spans; add --heap, --locks, --cpu or --exact to see inside it");
    run->arena.failed |= recording->names.failed || recording->arena.failed;
}
