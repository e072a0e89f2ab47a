#include "command/history/store.h"

#include "measure/revisions/git.h"
#include "store_script.h"

int tl_store_add(const tl_repository *repository, const char *commit, const tl_note_record *records,
                 size_t count, tally_error *err)
{
    /* If git were killed half way, its lock on the ref would stop every later writer. */
    tl_child script = {.command = TL_SCRIPT(store_script, TL_NOTES_REF, "add", commit),
                       .role = TL_CHILD_SPARED,
                       .own_group = true};
    tl_text lines = {0};
    for (size_t i = 0; i < count; i++)
        tl_note_write(&lines, &records[i]);
    tl_text_put(&lines, "end");
    int status = lines.failed ? tl_no_memory(err)
                              : tl_script_run(&script, &lines, repository->arena, NULL, err);
    tl_text_free(&lines);
    return status;
}

int tl_store_exchange(const tl_repository *repository, const char *action, const char *remote,
                      tally_error *err)
{
    tl_child script = {
        .command = TL_SCRIPT(store_script, TL_NOTES_REF, action, *remote ? remote : "origin"),
        .role = TL_CHILD_OWNED};
    return tl_script_run(&script, NULL, repository->arena, NULL, err);
}
