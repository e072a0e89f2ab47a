/* What some of a command's journals come to: a run, and the counts behind its warnings. */
#ifndef TL_MEASURE_RECORD_FINDINGS_H
#define TL_MEASURE_RECORD_FINDINGS_H

#include "measure/record/spans.h"
#include "runtime/stacks/audit.h"
#include "runtime/stacks/names.h"

/* Of the journals of one kind that has stacks. */
typedef struct tl_stack_counts {
    uint64_t processes, forked, lost_samples, missed_threads, cramped_threads;
    uint64_t blind; /* processes that could measure nothing */
    const char *why_blind;
    bool has_root;
} tl_stack_counts;

typedef struct tl_journal_counts {
    tl_stack_counts heap, cpu;
    tl_heap_audit audit;
    tl_journal_losses losses;
    uint64_t forked, lost_locks, lost_spans, dropped_threads;
} tl_journal_counts;

/* Start from {0}. It shares no memory but the namer's text; free its run in the end. */
typedef struct tl_journal_findings {
    tl_run run;
    tl_journal_counts counts;
} tl_journal_findings;

typedef struct tl_journal_reading {
    const tl_journal_set *set;
    const tl_census *census; /* finished, and with the set's journals in it */
    tl_namer *namer;
    const char *folder;
    bool takes_spans;
    bool takes_figures; /* of heaps, locks and CPU time */
    bool is_retired;    /* the set is of processes that have ended, and not the whole folder */
} tl_journal_reading;

/* Adds the earlier findings and a set of journals to `run`, with its stacks untrimmed, and returns
 * the counts of both. The run shares memory with `earlier` and with `spans`, which starts empty. */
tl_journal_counts tl_findings_sum(const tl_journal_findings *earlier,
                                  const tl_journal_reading *reading, tl_recorded_spans *spans,
                                  tl_run *run);

/* Adds a set of journals to the findings. */
void tl_findings_add(tl_journal_findings *findings, const tl_journal_reading *reading);

/* Takes each of a set's journals of the kind TL_JOURNAL_PROCESS into the census, and finishes it.
 */
void tl_census_take(tl_census *census, const tl_journal_set *set);

#endif
