/* What some of a command's journals come to: a run, and the counts behind its warnings. */
#ifndef TL_MEASURE_RECORD_FINDINGS_H
#define TL_MEASURE_RECORD_FINDINGS_H

#include "measure/record/census.h"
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
    const tl_census *census; /* which has taken the set */
    tl_namer *namer;
    const char *folder;
    bool takes_spans;
    bool takes_figures; /* of heaps, locks and CPU time */
    bool is_retired;    /* the set is of processes that have ended, and not the whole folder */
} tl_journal_reading;

/* Adds the earlier findings and a set of journals to `run`, with its stacks untrimmed, and returns
 * the counts of both. The run shares memory with `earlier`. */
tl_journal_counts tl_findings_sum(const tl_journal_findings *earlier,
                                  const tl_journal_reading *reading, tl_run *run);

/* Adds a set of journals to the findings. */
void tl_findings_add(tl_journal_findings *findings, const tl_journal_reading *reading);

/* The part of a sum that is in spans.c: gives `run` the profile of `earlier`, together with the
 * runs that the processes made of their own spans and probes. Its totals stay the whole command's.
 * Returns the number of processes that began a run, and never handed it over. */
uint64_t tl_findings_sum_spans(const tl_run *earlier, const tl_journal_reading *reading,
                               tl_run *run);

/* The part that is in locks.c. It comes after the spans, since they name the locks that they waited
 * for. Returns the number of uses of locks that there was no room to count. */
uint64_t tl_findings_add_locks(const tl_journal_reading *reading, tl_run *run);

#endif
