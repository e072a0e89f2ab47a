#include "measure/record/findings.h"

#include "core/json/copy.h"
#include "core/run/merge/runs.h"
#include "runtime/stacks/harvest.h"

/* Each process that has spans brings a row for each of its threads, and a server may start any
 * number of those. */
enum { MOST_ENDED_THREADS = 4096 };

typedef TL_LIST(tl_run_stacks) stack_parts;

static void note_unfreed(tl_run_heap *heap, bool is_running)
{
    heap->leaked_most = heap->leaked_bytes;
    if (!is_running)
        return;
    heap->live_bytes = heap->leaked_bytes;
    TL_EACH(site, &heap->sites)
        site->live_bytes = site->leaked_bytes;
}

/* A forked child may free thousands of its parent's blocks as it exits, which makes a server
 * seem to free far more than it allocates. Samples tell how many only if there are that many. */
static void note_inherited_frees(tl_run_heap *heap)
{
    double own = TL_MAX(heap->allocs - heap->leaked_allocs, 0);
    if (heap->frees > (heap->one_in == 1 ? own : heap->allocs))
        heap->inherited_frees = heap->frees - own;
}

static void read_stacks(const tl_journal_reading *reading, const tl_journal_copy *copy,
                        tl_journal_counts *counts, tl_arena *arena, stack_parts *parts)
{
    const tl_census *census = reading->census;
    const tl_journal_head *head = copy->head;
    tl_stack_counts *own = head->kind == TL_JOURNAL_HEAP ? &counts->heap : &counts->cpu;
    bool is_root = head->pid == census->root;
    uint64_t ended = is_root ? census->ended : 0;
    if (copy->is_running)
        ended = reading->set->time;
    tl_run_stacks stacks;
    tl_journal_harvest(arena, tl_copy_view(head), ended, reading->namer, &stacks);
    const char *missing = stacks.heap ? stacks.heap->missing : NULL;
    missing = stacks.cpu ? stacks.cpu->missing : missing;
    own->has_root |= is_root;
    own->forked += head->forked != 0;
    if (missing) {
        own->blind++;
        own->why_blind = missing;
        return;
    }
    if (stacks.heap) {
        tl_heap_audit_add(&counts->audit, head);
        note_unfreed(stacks.heap, copy->is_running);
        if (head->forked && !copy->is_partial)
            note_inherited_frees(stacks.heap);
    }
    own->lost_samples += head->lost;
    own->missed_threads += head->missed_threads;
    own->cramped_threads += head->cramped_threads;
    own->processes += !tl_census_is_sequel(census, head);
    TL_APPEND(arena, parts, stacks);
}

tl_journal_counts tl_findings_sum(const tl_journal_findings *earlier,
                                  const tl_journal_reading *reading, tl_run *run)
{
    const tl_journal_set *set = reading->set;
    tl_journal_counts counts = earlier->counts;
    tl_journal_losses_add(&counts.losses, set->losses);
    counts.lost_spans += tl_findings_sum_spans(&earlier->run, reading, run);

    stack_parts parts = {0};
    TL_APPEND(&run->arena, &parts, earlier->run.stacks);
    if (reading->takes_figures) {
        counts.lost_locks += tl_findings_add_locks(reading, run);
        TL_EACH(copy, &set->copies) {
            if (copy->head->kind == TL_JOURNAL_HEAP || copy->head->kind == TL_JOURNAL_CPU)
                read_stacks(reading, copy, &counts, &run->arena, &parts);
            else
                counts.forked += copy->head->forked != 0;
        }
    }
    tl_run_stacks sum = {0};
    tl_stacks_merge(&run->arena, &sum, parts.items, parts.count);
    run->stacks.heap = sum.heap ? sum.heap : run->stacks.heap;
    run->stacks.cpu = sum.cpu ? sum.cpu : run->stacks.cpu;
    run->arena.failed |= earlier->run.arena.failed || set->arena.failed;
    return counts;
}

void tl_findings_add(tl_journal_findings *findings, const tl_journal_reading *reading)
{
    tl_run sum;
    tl_run_init(&sum);
    tl_journal_counts counts = tl_findings_sum(findings, reading, &sum);
    size_t threads = sum.profile.threads.count;
    sum.profile.threads.count = TL_MIN(threads, MOST_ENDED_THREADS);
    counts.dropped_threads += threads - sum.profile.threads.count;

    /* All the text of the stacks is the namer's, and that lasts. */
    tl_run kept = sum;
    kept.arena = (tl_arena){.failed = sum.arena.failed};
    kept.stacks = (tl_run_stacks){0};
    tl_shape_detach(&tl_run_shape, &kept, &kept.arena, true);
    kept.stacks = sum.stacks;
    tl_shape_detach(&tl_stacks_shape, &kept.stacks, &kept.arena, false);
    tl_run_free(&sum);
    tl_run_free(&findings->run);
    *findings = (tl_journal_findings){kept, counts};
}
