/* A recorded program may scribble on its journal, and the command must read whatever is left. */
#include "entry.h"
#include "measure/record/findings.h"
#include "runtime/flow/lock_read.h"
#include <stdlib.h>
#include <string.h>

static void name_row(const tl_lock_reader *reader, const tl_lock_entry *lock, tl_run_lock *row)
{
    const tl_module_entry *module = tl_frame_module(reader->journal, lock->lowest);
    row->name = module ? module->path : tl_entry_name(reader->journal, lock->text);
}

/* The input is what follows the head. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t lead = (sizeof(tl_journal_head) / TL_ENTRY_ALIGNMENT + 1) * TL_ENTRY_ALIGNMENT;
    char *bytes = calloc(lead + size, 1);
    if (!bytes)
        return 0;
    if (size)
        memcpy(bytes + lead, data, size);
    tl_journal_copy copy = {.head = (void *)bytes};
    copy.head->used = lead + size;
    tl_journal_view journal = tl_copy_view(copy.head);
    copy.process = tl_entry_after(journal, NULL, TL_ENTRY_PROCESS, sizeof *copy.process);
    const tl_journal_set set = {.copies = {&copy, 1, 1}};
    tl_run run, nothing;
    tl_run_init(&run);
    tl_run_init(&nothing);
    tl_census census = {.arena = &run.arena};
    tl_census_take(&census, &set);
    tl_findings_sum_spans(
        &nothing, &(tl_journal_reading){&set, &census, .folder = "", .takes_spans = true}, &run);
    tl_locks_read(&(tl_lock_reader){journal, &run.arena, 0, tl_census_end_of(&census, journal.head),
                                    name_row, NULL},
                  &run.profile.flow);
    tl_run_free(&run);
    free(bytes);
    return 0;
}
