/* From the journals of a command's processes to one run, with its warnings. */
#ifndef TL_MEASURE_RECORD_COLLECT_H
#define TL_MEASURE_RECORD_COLLECT_H

#include "measure/record/findings.h"
#include "measure/record/levels.h"
#include "measure/record/recording.h"

/* Where a recording stands with its --delay and --duration. */
typedef enum tl_window_state { TL_WINDOW_OPEN, TL_WINDOW_DUE, TL_WINDOW_CLOSED } tl_window_state;

typedef struct tl_collection {
    tl_recording *recording;
    const char *command;
    const tl_journal_set *set;          /* every journal that is still in the folder */
    tl_census *census;                  /* of the processes that no longer have one */
    const tl_journal_findings *earlier; /* the same, and of all once the window has closed */
    const tl_level_verdict *verdict;    /* NULL if the heap was not watched */
    tl_window_state window;
} tl_collection;

/* Adds it all to `run`, which then shares memory with the earlier findings. */
void tl_collect(const tl_collection *all, tl_run *run);

#endif
