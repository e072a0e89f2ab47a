/* Each commit is judged against GOOD, and not against a neighbour, so that of several steps the
 * first is found. Every build starts from nothing, since a stale object would send the search
 * astray. */
#include "command/cli/bisect_search.h"

#include "core/base/file.h"
#include "measure/revisions/git.h"

/* GOOD, BAD, both ends of what is left, and the commit between them. */
enum { CHECKOUTS = 5 };

/* Times can give a wrong verdict, which shows when the two last commits are compared. */
enum { MOST_SEARCHES = 3 };

typedef struct commit_search {
    tl_bisection *result;
    const tl_ab_settings *settings;
    tl_arena *arena;
    tl_checkout checkouts[CHECKOUTS];
    tl_strings names;       /* the benchmarks that are worse at BAD */
    bool *skipped;          /* for each commit */
    size_t low, high, last; /* it is not worse at `low`, and is at `high` */
} commit_search;

static bool holds(const commit_search *search, const tl_checkout *checkout, size_t at)
{
    return checkout->revision.commit == search->result->commits.items[at].id;
}

/* Finds the commit's build, or makes it in place of one that is not needed any more. */
static int build(commit_search *search, size_t at, tl_checkout **built, tally_error *err)
{
    tl_checkout *spare = search->checkouts;
    for (tl_checkout *one = search->checkouts; one < search->checkouts + CHECKOUTS; one++) {
        if (holds(search, one, at)) {
            *built = one;
            return 0;
        }
        if (!holds(search, one, 0) && !holds(search, one, search->last) &&
            !holds(search, one, search->low) && !holds(search, one, search->high))
            spare = one;
    }
    tl_revision revision = tl_commit_revision(search->arena, &search->result->commits.items[at]);
    tl_complain("building %s", revision.name);
    search->result->builds++;
    *built = spare;
    return tl_checkout_build(&search->result->builder, spare, revision, err);
}

static tl_strings worse_names(tl_arena *arena, const tl_ab *ab)
{
    tl_strings names = {0};
    TL_EACH(row, &ab->judging.comparison.rows)
        if (row->fails && tl_row_is(row, TL_WORSE) && !TL_FIND(&names, row->name))
            TL_APPEND(arena, &names, tl_arena_copy(arena, row->name));
    return names;
}

/* Says whether the second commit is `worse`. Fails with -ENOEXEC if either does not build. Close
 * `ab` afterwards in any case. */
static int compare(commit_search *search, size_t old, size_t new, const tl_strings *names,
                   tl_ab *ab, bool *worse, tally_error *err)
{
    const tl_builder *builder = &search->result->builder;
    tl_checkout *before, *after;
    *ab = (tl_ab){0};
    *worse = false;
    if (build(search, new, &after, err) || build(search, old, &before, err))
        return err->code;
    if (before->state != TL_BUILT || after->state != TL_BUILT)
        return tl_fail(err, ENOEXEC, "it does not build");
    const tl_checkout both[2] = {*before, *after};
    /* Only the comparison that is shown needs its causes. */
    tl_ab_settings settings = *search->settings;
    settings.verdict_only = ab != &search->result->ab;
    tl_strings alerts = {0};
    if (tl_ab_check_libraries(builder, &settings, both, &alerts, err) ||
        tl_ab_compare_checkouts(ab, &settings, before, after, names, err))
        return err->code;
    TL_EACH(alert, &alerts)
        TL_APPEND(&ab->judging.comparison.arena, &ab->judging.comparison.alerts, *alert);
    *worse = worse_names(search->arena, ab).count > 0;
    return 0;
}

/* The middle of the longest run of commits that have not been tried, or 0 if there are none. So a
 * stretch that does not build is left alone for as long as the answer may lie elsewhere. */
static size_t next_commit(const commit_search *search)
{
    size_t middle = 0, longest = 0;
    for (size_t at = search->low + 1, length = 0; at < search->high; at++) {
        length = search->skipped[at] ? 0 : length + 1;
        if (length > longest) {
            longest = length;
            middle = at - length / 2;
        }
    }
    return middle;
}

static int try_commit(commit_search *search, size_t at, tally_error *err)
{
    tl_ab ab;
    bool worse;
    int status = compare(search, 0, at, &search->names, &ab, &worse, err);
    TL_EACH(name, &search->names)
        if (!status && !worse && !TL_FIND(&ab.judging.comparison.rows, *name))
            status = tl_fail(err, ENOENT, "%s has no figures there", *name);
    tl_ab_close(&ab);
    if (status == -EIO || status == -ENOMEM) /* the fault is not this commit's */
        return status;
    search->skipped[at] = status;
    if (!status)
        *(worse ? &search->high : &search->low) = at;
    const char *verdict = worse ? "worse" : "not worse";
    tl_complain("  %s%s; commits left: %zu", status ? "skipped: " : "",
                status ? err->message : verdict, search->high - search->low);
    return 0;
}

static int is_worse_at(commit_search *search, size_t old, size_t new, bool *worse, tally_error *err)
{
    tl_ab ab;
    int status = compare(search, old, new, &search->names, &ab, worse, err);
    tl_ab_close(&ab);
    return status;
}

/* Makes the comparison of two commits the answer, and says whether the second is worse. */
static int answer_with(commit_search *search, size_t old, size_t new, const tl_strings *names,
                       bool *worse, tally_error *err)
{
    tl_bisection *result = search->result;
    tl_ab_close(&result->ab);
    result->base = &result->commits.items[old];
    return compare(search, old, new, names, &result->ab, worse, err);
}

/* Checks the two ends that a search has come down to. If they fail the check, it widens them. */
static int conclude(commit_search *search, tally_error *err)
{
    tl_bisection *result = search->result;
    bool worse = false, was_worse = false;
    if (answer_with(search, search->low, search->high, &search->names, &worse, err))
        return err->code;
    result->gradual = !worse;
    if (!worse && search->low &&
        (is_worse_at(search, 0, search->low, &was_worse, err) ||
         (!was_worse && answer_with(search, 0, search->high, &search->names, &worse, err))))
        return err->code;
    if (worse) {
        result->found = &result->commits.items[search->high];
    } else if (was_worse) {
        search->high = search->low;
        search->low = 0;
    } else if (search->high < search->last) {
        search->low = search->high;
        search->high = search->last;
    }
    return 0;
}

static int qualify(commit_search *search, tally_error *err)
{
    tl_bisection *result = search->result;
    for (size_t at = search->low + 1; at < search->high; at++)
        TL_APPEND(search->arena, &result->skipped, result->commits.items[at]);
    result->is_merge = tl_git_output(
        search->arena, TL_WORDS("git", "rev-parse", "--verify", "--quiet",
                                tl_arena_format(search->arena, "%s^2", result->found->id)));
    return search->high == search->last
               ? 0
               : is_worse_at(search, search->high, search->last, &result->more, err);
}

static int search_commits(commit_search *search, tally_error *err)
{
    tl_bisection *result = search->result;
    tl_checkout *bad, *good;
    if (build(search, search->last, &bad, err) || tl_checkout_require(&result->builder, bad, err) ||
        build(search, 0, &good, err))
        return err->code;
    if (tl_checkout_require(&result->builder, good, err))
        return tl_fail(err, EINVAL,
                       "%s does not build; start from a later commit, or if it lacks the benchmark "
                       "or its build files, name each with --keep",
                       good->revision.name);
    bool worse;
    int status = answer_with(search, 0, search->last, NULL, &worse, err);
    if (status || !worse)
        return status;
    search->names = worse_names(search->arena, &result->ab);
    for (int searches = 0; searches < MOST_SEARCHES && !result->found; searches++) {
        for (size_t at; (at = next_commit(search));)
            if (try_commit(search, at, err))
                return err->code;
        if (conclude(search, err))
            return err->code;
    }
    if (!result->found)
        return tl_fail(err, EAGAIN,
                       "the verdicts on %s contradict each other; raise --time, or pass --exact",
                       search->names.items[0]);
    return qualify(search, err);
}

static int list_commits(const tl_repository *repository, const char *range, tl_commits *commits,
                        tally_error *err)
{
    tl_revision ends[2];
    if (tl_revision_range_find(repository, range, ends, err) ||
        tl_first_parents(repository, ends[0].commit, ends[1].commit, NULL, commits, err))
        return err->code;
    if (commits->count < 2)
        return tl_fail(err, EINVAL, "no commit leads from %s to %s; put the older one first",
                       ends[0].name, ends[1].name);
    if (strcmp(commits->items[0].id, ends[0].commit) == 0)
        return 0;
    if (repository->shallow)
        return tl_fail(err, ENOENT,
                       "this shallow clone lacks the commits that follow %s; run: git fetch "
                       "--unshallow",
                       ends[0].name);
    tl_complain("%s is not among the first parents of %s, so the search starts from %.*s",
                ends[0].name, ends[1].name, TL_SHORT_ID, commits->items[0].id);
    return 0;
}

int tl_bisect(tl_bisection *result, const tl_repository *repository, const char *range,
              const tl_ab_settings *settings, tally_error *err)
{
    if (list_commits(repository, range, &result->commits, err) ||
        tl_builder_open(&result->builder, repository, &settings->recipe, err))
        return err->code;
    tl_arena *arena = repository->arena;
    size_t count = result->commits.count;
    commit_search search = {result,
                            settings,
                            arena,
                            .skipped = tl_arena_alloc(arena, count, sizeof(bool)),
                            .high = count - 1,
                            .last = count - 1};
    for (int i = 0; i < CHECKOUTS; i++)
        search.checkouts[i].folder = tl_arena_format(arena, "%d", i + 1);
    return arena->failed ? tl_no_memory(err) : search_commits(&search, err);
}

void tl_bisection_close(tl_bisection *result)
{
    tl_ab_close(&result->ab);
    tl_builder_close(&result->builder);
}
