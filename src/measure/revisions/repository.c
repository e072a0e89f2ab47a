#include "measure/revisions/repository.h"

#include "core/base/file.h"
#include "core/base/strings.h"
#include "measure/revisions/git.h"
#include <stdlib.h>

enum { LONGEST_SUBJECT_IN_NAME = 50 };

int tl_repository_open(tl_repository *repository, tl_arena *arena, tally_error *err)
{
    /* In a hook these name the user's checkout, and would lead a scratch copy back to it. */
    unsetenv("GIT_DIR");
    unsetenv("GIT_WORK_TREE");
    unsetenv("GIT_INDEX_FILE");
    char git[PATH_MAX];
    if (tl_file_find_program("git", git, sizeof git) != 0)
        return tl_fail(err, ENOENT, "revisions need git; install it, or add it to PATH");
    char *facts =
        (char *)tl_git_output(arena, TL_WORDS("git", "rev-parse", "--is-shallow-repository",
                                              "--show-toplevel", "--show-prefix"));
    bool shallow = tl_starts_with(strsep(&facts, "\n"), "true");
    const char *top = strsep(&facts, "\n");
    if (!facts)
        return tl_fail(err, ENOENT,
                       "revisions are found from inside a git checkout; cd to one, or see what "
                       "`git status` says here");
    *repository = (tl_repository){arena, top, facts, shallow};
    return 0;
}

static const char *commit_named(tl_arena *arena, const char *name)
{
    return tl_git_output(arena,
                         TL_WORDS("git", "rev-parse", "--verify", "--quiet", "--end-of-options",
                                  tl_arena_format(arena, "%s^{commit}", name)));
}

static int explain_absence(const tl_repository *repository, const char *name, tally_error *err)
{
    tl_arena *arena = repository->arena;
    bool is_id = !name[strspn(name, "0123456789abcdef")];
    if (commit_named(arena, tl_arena_format(arena, "origin/%s", name)))
        return tl_fail(err, ENOENT, "'%s' is not a commit here; did you mean 'origin/%s'?", name,
                       name);
    if (!repository->shallow)
        return tl_fail(err, ENOENT, "'%s' is not a commit here; check the name, or run: git fetch",
                       name);
    if (strpbrk(name, "~^"))
        return tl_fail(err, ENOENT,
                       "'%s' is beyond this shallow clone; run git fetch with --deepen N, or with "
                       "--unshallow",
                       name);
    const char *branch = tl_starts_with(name, "origin/") ? name + strlen("origin/") : name;
    return tl_fail(err, ENOENT,
                   "'%s' is not a commit in this shallow clone; run: git fetch --depth 1 origin "
                   "%s%s%s",
                   name, branch, is_id ? "" : ":refs/remotes/origin/", is_id ? "" : branch);
}

static tl_revision revision_named(tl_arena *arena, const char *commit, const char *name)
{
    if (tl_starts_with(commit, name))
        return (tl_revision){commit, tl_arena_format(arena, "%.*s", TL_SHORT_ID, commit)};
    return (tl_revision){commit, tl_arena_format(arena, "%s (%.*s)", name, TL_SHORT_ID, commit)};
}

int tl_revision_find(const tl_repository *repository, const char *name, tl_revision *revision,
                     tally_error *err)
{
    name = *name ? name : "HEAD";
    const char *commit = commit_named(repository->arena, name);
    if (!commit)
        return explain_absence(repository, name, err);
    *revision = revision_named(repository->arena, commit, name);
    return 0;
}

int tl_revision_range_find(const tl_repository *repository, const char *range, tl_revision ends[2],
                           tally_error *err)
{
    tl_arena *arena = repository->arena;
    const char *dots = strstr(range, "..");
    const char *base = dots ? tl_arena_format(arena, "%.*s", (int)(dots - range), range) : range;
    bool from_merge_base = dots && dots[2] == '.';
    if (tl_revision_find(repository, base, &ends[0], err) ||
        tl_revision_find(repository, dots ? dots + 2 + from_merge_base : "", &ends[1], err))
        return err->code;
    if (!from_merge_base)
        return 0;
    const char *common =
        tl_git_output(arena, TL_WORDS("git", "merge-base", ends[0].commit, ends[1].commit));
    if (!common)
        return tl_fail(err, ENOENT, "%s has no common ancestor here; %s", range,
                       repository->shallow ? "run: git fetch --unshallow" : "write two dots");
    ends[0] = revision_named(arena, common, *base ? base : "HEAD");
    return 0;
}

/* Each field ends with a NUL, which git turns into a newline wherever a note has one. */
static const char *take_field(tl_arena *arena, const tl_text *log, size_t *at)
{
    const char *field = *at < log->length ? log->bytes + *at : "";
    *at += strlen(field) + 1;
    return tl_arena_copy(arena, field);
}

/* Appends the commits that two arguments of `git log` choose, newest first. */
static int read_log(tl_arena *arena, const char *head, const char *limit, const char *notes,
                    tl_commits *commits, tally_error *err)
{
    const char *format =
        notes ? "--format=%H%x00%s%x00%an%x00%cI%x00%N" : "--format=%H%x00%s%x00%an%x00%cI%x00";
    const char *source = notes ? tl_arena_format(arena, "--notes=%s", notes) : "--no-notes";
    tl_child git = {.command = TL_WORDS("git", "log", "-z", "--first-parent", "--no-show-signature",
                                        "--encoding=UTF-8", "--no-notes", source, format, head,
                                        limit, "--"),
                    .role = TL_CHILD_OWNED,
                    .errors = TL_STREAM_NULL};
    tl_text log = {0};
    int status = tl_child_capture(&git, NULL, &log, err);
    for (size_t at = 0; !status && !git.exit_status && at < log.length;) {
        tl_commit commit;
        commit.id = take_field(arena, &log, &at);
        commit.subject = take_field(arena, &log, &at);
        commit.author = take_field(arena, &log, &at);
        commit.date = take_field(arena, &log, &at);
        commit.note = take_field(arena, &log, &at);
        TL_APPEND(arena, commits, commit);
    }
    tl_text_free(&log);
    if (!status && git.exit_status)
        return tl_fail(err, EIO, "git cannot list the commits up to %.*s%s%s; try `git fsck`",
                       TL_SHORT_ID, head, notes ? " with the notes in " : "", notes ? notes : "");
    return !status && arena->failed ? tl_no_memory(err) : status;
}

int tl_first_parents(const tl_repository *repository, const char *base, const char *head,
                     const char *notes, tl_commits *commits, tally_error *err)
{
    tl_arena *arena = repository->arena;
    const char *limit = base ? tl_arena_format(arena, "^%s", base) : "--max-count=-1";
    if (read_log(arena, head, limit, notes, commits, err))
        return err->code;
    const char *start = head;
    if (base && commits->count)
        start = commit_named(arena,
                             tl_arena_format(arena, "%s^", commits->items[commits->count - 1].id));
    if (base && start && read_log(arena, start, "--max-count=1", notes, commits, err))
        return err->code;
    for (size_t i = 0; i < commits->count / 2; i++) {
        tl_commit newer = commits->items[i];
        commits->items[i] = commits->items[commits->count - 1 - i];
        commits->items[commits->count - 1 - i] = newer;
    }
    return 0;
}

tl_revision tl_commit_revision(tl_arena *arena, const tl_commit *commit)
{
    size_t length = strlen(commit->subject);
    size_t shown = tl_utf8_cut(commit->subject, TL_MIN(length, (size_t)LONGEST_SUBJECT_IN_NAME));
    return (tl_revision){commit->id,
                         tl_arena_format(arena, "%.*s (%.*s%s)", TL_SHORT_ID, commit->id,
                                         (int)shown, commit->subject, shown < length ? "…" : "")};
}
