#include "measure/revisions/git.h"

#include "core/base/sandbox.h"
#include "core/base/strings.h"

/* Frees `text`. */
static const char *without_last_newline(tl_arena *arena, tl_text *text)
{
    if (text->length && text->bytes[text->length - 1] == '\n')
        tl_text_truncate(text, text->length - 1);
    const char *copy = tl_arena_copy(arena, tl_text_string(text));
    tl_text_free(text);
    return copy;
}

const char *tl_git_output(tl_arena *arena, char *const *command)
{
    tl_child git = {.command = command, .role = TL_CHILD_OWNED, .errors = TL_STREAM_NULL};
    tl_text output = {0};
    bool failed = tl_child_capture(&git, NULL, &output, NULL) != 0 || git.exit_status > 0;
    const char *printed = without_last_newline(arena, &output);
    return failed ? NULL : printed;
}

int tl_script_run(tl_child *script, const tl_text *input, tl_arena *arena, const char **result,
                  tally_error *err)
{
    tl_text output = {0};
    int status = tl_child_capture(script, input, &output, err);
    const char *printed = without_last_newline(arena, &output);
    if (result)
        *result = printed;
    if (status || !script->exit_status)
        return status;
    return tl_fail(err, EIO, "%s",
                   *printed ? printed : "a git command failed; its own message is above");
}

void tl_run_add_commit(tl_run *run)
{
    static const char heading[] = "# branch.oid ";
    if (!run->program || tl_sandbox_is_new()) /* the filter might kill us for starting git */
        return;
    /* The first options keep git from writing to the index, and from starting a daemon. */
    tl_arena scratch = {0};
    const char *status = tl_git_output(
        &scratch, TL_WORDS("git", "--no-optional-locks", "-c", "core.fsmonitor=", "status",
                           "--porcelain=v2", "--branch", "--no-ahead-behind", "-uno"));
    const char *commit = tl_starts_with(status, heading) ? status + strlen(heading) : "";
    int length = (int)strspn(commit, "0123456789abcdef");
    if (length) {
        run->program->commit = tl_arena_format(&run->arena, "%.*s", length, commit);
        /* Headings come first, and every other line is a changed file. */
        const char *last_line = strrchr(status, '\n');
        run->program->dirty = last_line && last_line[1] != '#';
    }
    tl_arena_free(&scratch);
}
