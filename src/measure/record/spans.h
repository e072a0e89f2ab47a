/* The runs that recorded processes made of their own spans and probes. */
#ifndef TL_MEASURE_RECORD_SPANS_H
#define TL_MEASURE_RECORD_SPANS_H

#include "core/run/run.h"
#include "measure/record/census.h"
#include "measure/record/journals.h"

/* Start from {0}. */
typedef struct tl_recorded_spans {
    tl_arena arena;
    TL_LIST(tl_run) runs;
    tl_strings warnings;
    uint64_t lost; /* processes that began a run, and never handed it over */
} tl_recorded_spans;

/* Takes the run from a journal of the kind TL_JOURNAL_PROCESS, if it has one. */
void tl_recorded_spans_add(tl_recorded_spans *spans, tl_journal_view journal,
                           const tl_process_entry *process);

/* Takes the runs that were saved as files: by the libraries of the first release, and on systems
 * where a journal cannot be a file. With `ended`, it takes only those of that set's processes, and
 * removes them. */
void tl_recorded_spans_add_files(tl_recorded_spans *spans, const char *folder,
                                 const tl_census *census, const tl_journal_set *ended);

/* Adds them all to `run`, which then shares their text. Its totals stay the whole command's. */
void tl_recorded_spans_merge(const tl_recorded_spans *spans, tl_run *run);

/* Warns of a machine that was unsteady under them, and of the runs of `lost` processes. */
void tl_recorded_spans_warn(uint64_t lost, tl_run *run);

void tl_recorded_spans_free(tl_recorded_spans *spans);

#endif
