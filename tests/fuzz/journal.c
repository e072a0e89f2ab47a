/* A recorded program may scribble on its journal, and the command must read whatever is left. */
#include "entry.h"
#include "measure/record/spans.h"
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
    tl_journal_view journal = {(const void *)bytes, lead + size};
    tl_arena arena = {0};
    tl_census census = {.arena = &arena};
    tl_recorded_spans spans = {0};
    tl_run_flow flow = {0};
    const tl_process_entry *process = tl_census_add(&census, journal);
    if (process)
        tl_recorded_spans_add(&spans, journal, process);
    tl_census_finish(&census);
    tl_locks_read(&(tl_lock_reader){journal, &arena, 0, tl_census_end_of(&census, journal.head),
                                    name_row, NULL},
                  &flow);
    tl_recorded_spans_free(&spans);
    tl_arena_free(&arena);
    free(bytes);
    return 0;
}
