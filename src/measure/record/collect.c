#include "measure/record/collect.h"

#include "core/base/variables.h"
#include "core/run/baseline.h"
#include "core/run/sites.h"
#include "core/view/units.h"
#include "measure/record/target.h"
#include "runtime/flow/lock_read.h"
#include "runtime/stacks/harvest.h"
#include <math.h>

static const char *why_unrecorded(tl_arena *arena, const char *command)
{
    const char *fault = tl_target_fault(arena, command);
    return fault ? fault
                 : tl_arena_format(arena,
                                   "%s left no record; check that it uses glibc's loader, that "
                                   "TMPDIR has room, and that ulimit -f allows a file of 64 KiB",
                                   command);
}

/* Why there are no figures while the window has yet to open; else NULL. */
static const char *why_early(const tl_collection *all)
{
    if (all->window != TL_WINDOW_DUE)
        return NULL;
    return all->census->is_running ? "--delay is not over yet"
                                   : "the command ended before --delay was over; shorten that";
}

/* Warns of what the stacks of one kind lack. If there are none at all, returns the reason. `what`
 * names them in a warning. */
static const char *check_stacks(const tl_collection *all, const tl_stack_counts *counts,
                                bool has_any, const char *what, tl_run *run)
{
    if (why_early(all))
        return why_early(all);
    const char *why = counts->has_root ? NULL : why_unrecorded(&run->arena, all->command);
    if (!has_any)
        return counts->why_blind ? counts->why_blind : why;
    if (why)
        TL_WARN(run, "%s cover only the command's children, because %s", what, why);
    if (counts->blind)
        TL_WARN(run, "%s leave out %llu of the processes, because %s", what,
                (unsigned long long)counts->blind, counts->why_blind);
    return NULL;
}

static bool has_window(const tl_collection *all)
{
    return all->recording->delay || all->window == TL_WINDOW_CLOSED;
}

static void add_total(tl_run *run, const char *name, const char *unit, double value)
{
    tl_run_metric *metric = tl_run_add_total(run, name, value);
    if (!metric)
        return;
    metric->unit = unit;
    metric->missing = NULL;
    metric->scope = "the command and its children";
    metric->source = "malloc hooks";
}

static void finish_heap(const tl_collection *all, const tl_journal_counts *counts, tl_run *run)
{
    tl_recording *recording = all->recording;
    const char *missing =
        check_stacks(all, &counts->heap, run->stacks.heap, "the heap's figures", run);
    if (missing && (run->stacks.heap = tl_shape_new(&tl_heap_shape, &run->arena)))
        run->stacks.heap->missing = missing;
    tl_run_heap *heap = run->stacks.heap;
    if (missing || !heap)
        return;
    heap->processes = TL_MAX(counts->heap.processes, 1);
    if (all->verdict)
        tl_level_verdict_apply(all->verdict, (double)recording->delay, &recording->namer,
                               &run->arena, heap);
    tl_stacks_finish(&run->arena, &(tl_run_stacks){.heap = heap});
    /* Under --exact, much of what is resident is the translator's, and it may have come to be
     * resident after a window closed. */
    bool is_comparable = !recording->exact && all->window != TL_WINDOW_CLOSED;
    tl_heap_audit_warn(&counts->audit, is_comparable ? tl_run_total(run, "max-rss") : NAN,
                       &run->arena, &run->warnings);
    add_total(run, "allocs", "count", heap->allocs);
    add_total(run, "alloc-bytes", "bytes", heap->bytes);
}

static void finish_cpu(const tl_collection *all, const tl_journal_counts *counts, tl_run *run)
{
    const char *missing = check_stacks(all, &counts->cpu, run->stacks.cpu, "the CPU samples", run);
    if (run->stacks.cpu && !run->stacks.cpu->threads && !counts->cpu.cramped_threads)
        missing = "both perf events and CPU timers were refused; allow perf_event_open, or "
                  "timer_create and sigaltstack, in the sandbox";
    if (missing && (run->stacks.cpu = tl_shape_new(&tl_cpu_shape, &run->arena)))
        run->stacks.cpu->missing = missing;
    if (missing || !run->stacks.cpu)
        return;
    run->stacks.cpu->processes = TL_MAX(counts->cpu.processes, 1);
    tl_stacks_finish(&run->arena, &(tl_run_stacks){.cpu = run->stacks.cpu});
    if (counts->cpu.missed_threads)
        TL_WARN(run,
                "%llu threads could not be sampled; raise ulimit -l and -i, or allow timer_create "
                "and sigaltstack in the program's seccomp filter",
                (unsigned long long)counts->cpu.missed_threads);
    if (counts->cpu.cramped_threads)
        TL_WARN(run,
                "%llu threads were not sampled once they had set an alternate signal stack that is "
                "too small for a sample; give them SIGSTKSZ bytes, or allow perf events",
                (unsigned long long)counts->cpu.cramped_threads);
    if (counts->forked > counts->cpu.forked && !all->census->is_running)
        TL_WARN(run,
                "the CPU samples leave out %llu children that were made by a raw system call, "
                "which no hook sees; allow perf events, so that they can be sampled from outside",
                (unsigned long long)(counts->forked - counts->cpu.forked));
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

static void warn_of_profile(const tl_journal_counts *counts, uint64_t lost_spans, tl_run *run)
{
    const char *unsteady = tl_baseline_warning(&run->arena, &run->profile, NULL);
    if (unsteady)
        TL_APPEND(&run->arena, &run->warnings, unsteady);
    if (lost_spans)
        TL_WARN(run,
                "the spans of %llu of the command's processes are missing, as after a crash, a "
                "kill or exec; TALLY_INTERVAL=1 keeps what came before",
                (unsigned long long)lost_spans);
    if (counts->dropped_threads)
        TL_WARN(run, "the list of threads leaves out %llu that ended; their spans are in the tree",
                (unsigned long long)counts->dropped_threads);
    if (TL_FIND(&run->profile.flow.locks, TL_OTHER_LOCKS))
        tl_strings_add_once(&run->arena, &run->warnings, TL_OTHER_LOCKS_WARNING);
    if (counts->lost_locks)
        TL_WARN(run,
                "there was no room to count %llu uses of locks; free some space in TMPDIR, or "
                "raise ulimit -f, -l and -v",
                (unsigned long long)counts->lost_locks);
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

/* Says which figures are of the window alone, since the totals are the whole command's. */
static void note_window(const tl_collection *all, tl_run *run)
{
    const tl_recording *recording = all->recording;
    const char *end = "its end";
    if (all->window == TL_WINDOW_CLOSED)
        end = tl_arena_copy(&run->arena,
                            tl_scaled((double)(recording->delay + recording->duration), "ns").text);
    else if (all->census->is_running)
        end = "now";
    TL_WARN(run,
            "allocations, locks and samples are of the command from %s to %s; its time, "
            "cpu-time, max-rss and spans are of the whole run",
            recording->delay ? tl_scaled((double)recording->delay, "ns").text : "its start", end);
}

void tl_collect(const tl_collection *all, tl_run *run)
{
    tl_recording *recording = all->recording;
    const tl_census *census = all->census;
    bool preloaded = tl_recording_preloads(recording);
    tl_census_take(all->census, all->set);
    tl_journal_reading reading = {all->set,
                                  census,
                                  &recording->namer,
                                  recording->folder,
                                  .takes_spans = true,
                                  .takes_figures = all->window == TL_WINDOW_OPEN};
    tl_journal_counts counts = tl_findings_sum(all->earlier, &reading, run);
    /* What a snapshot lacks may be only a process's first run, or a journal being begun. */
    const tl_journal_counts *certain = census->is_running ? &all->earlier->counts : &counts;
    warn_of_profile(&counts, certain->lost_spans, run);
    if (recording->heap_one_in)
        finish_heap(all, &counts, run);
    else
        run->stacks.heap = NULL;
    if (recording->cpu_period)
        finish_cpu(all, &counts, run);

    size_t earlier_warnings = run->warnings.count;
    tl_census_warn(census, preloaded, run);
    warn_of_losses(certain->losses, run);
    if (recording->locks && why_early(all))
        TL_WARN(run, "there are no figures for locks: %s", why_early(all));
    else if (recording->locks)
        explain_locks(census, all->command, run->warnings.count > earlier_warnings, run);
    if (preloaded && has_window(all) && !why_early(all))
        note_window(all, run);
    tl_journal_warn(counts.heap.lost_samples + counts.cpu.lost_samples, &recording->namer,
                    &run->arena, &run->warnings);
    if (tl_variable_get(TL_TALLY_OUT))
        TL_WARN(run, "TALLY_OUT is not written under `tally record`; save the run with --out");
    if (!preloaded && !recording->exact && !recording->sampling && !counts.lost_spans &&
        !run->profile.spans.count && tl_flow_is_empty(&run->profile.flow))
        TL_WARN(run,
                "the command had no spans; add --heap, --locks, --cpu or --exact to see inside it");
    run->arena.failed |= recording->names.failed || census->arena->failed;
}
