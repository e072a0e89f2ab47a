#include "measure/ab/revisions.h"

#include "core/base/file.h"
#include "revisions_script.h"
#include <string.h>

/* The exit status by which revisions.sh says so. */
enum { ONLY_BASE_FAILED = 3 };

static int read_facts(tl_revisions *revisions, const char *scratch, tl_arena *arena,
                      tally_error *err)
{
    char facts[8192], *rest = facts;
    tl_file_read_line(tl_arena_format(arena, "%s/facts", scratch), facts, sizeof facts);
    for (int i = 0; i < 2; i++)
        revisions->names[i] = tl_arena_copy(arena, strsep(&rest, "\n"));
    if (!rest)
        return tl_fail(err, EIO, "the scratch directory %s was disturbed; try again", scratch);
    /* Names of one length, so that paths compiled into the two sides take the same room. */
    revisions->directories[0] = tl_arena_format(arena, "%s/old/%s", scratch, rest);
    revisions->directories[1] = tl_arena_format(arena, "%s/new/%s", scratch, rest);
    return 0;
}

int tl_revisions_build(tl_revisions *revisions, const char *range, const char *build,
                       const char *binary, tl_arena *arena, tally_error *err)
{
    const char *scratch = revisions->scratch.path;
    int status = tl_scratch_make(&revisions->scratch, "ab", err);
    if (status)
        return status;
    const char *argv[] = {"/bin/sh", "-c",    (const char *)revisions_script,
                          "tally",   scratch, range,
                          build,     binary,  NULL};
    tl_child child = {.command = (char *const *)argv, .role = TL_CHILD_OWNED};
    if (tl_child_run(&child, err))
        return err->code;
    revisions->old_is_built = child.exit_status == 0;
    if (child.exit_status && child.exit_status != ONLY_BASE_FAILED)
        return tl_fail(err, EINVAL, "could not prepare '%s', so nothing was compared", range);
    return read_facts(revisions, scratch, arena, err);
}
