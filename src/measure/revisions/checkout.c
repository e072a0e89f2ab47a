#include "measure/revisions/checkout.h"

#include "checkout_script.h"
#include "core/base/environment.h"
#include "core/base/file.h"
#include "core/base/process.h"
#include "core/base/strings.h"
#include "measure/revisions/git.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

const tl_flag tl_build_flags[] = {
    TL_FLAG(tl_build_recipe, "build", TEXT, command, "COMMAND",
            "builds a revision, in a copy of this directory"),
    TL_FLAG(tl_build_recipe, "keep", TEXTS, keep, "PATH",
            "copy this from the working tree over every revision"),
    {0},
};

/* Runs one action of checkout.sh, which says what `first` and `second` are. */
static int run_action(const tl_builder *builder, const char *action, const char *first,
                      const char *second, const char **result, tally_error *err)
{
    const tl_repository *repository = builder->repository;
    const char *binary = builder->recipe->binary ? builder->recipe->binary : "";
    tl_child script = {.command = TL_SCRIPT(checkout_script, builder->scratch.path, repository->top,
                                            repository->prefix, binary, action, first, second),
                       .role = TL_CHILD_OWNED};
    return tl_script_run(&script, NULL, repository->arena, result, err);
}

/* Whether a relative path stays inside the working tree, going by its text. */
static bool stays_inside(const char *prefix, const char *path)
{
    long depth = 0;
    for (; *prefix; prefix++)
        depth += *prefix == '/';
    for (size_t length; *path && depth >= 0; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length == 2 && tl_starts_with(path, ".."))
            depth--;
        else if (length > 1 || (length && *path != '.'))
            depth++;
    }
    return depth > 0;
}

int tl_builder_open(tl_builder *builder, const tl_repository *repository,
                    const tl_build_recipe *recipe, tally_error *err)
{
    *builder = (tl_builder){.repository = repository, .recipe = recipe};
    const char *binary = recipe->binary;
    if (binary && (*binary == '/' || !stays_inside(repository->prefix, binary)))
        return tl_fail(err, EINVAL,
                       "each revision builds its own BINARY, inside its own copy of the checkout; "
                       "give its path from this directory, not '%s'",
                       binary);
    if (tl_scratch_make(&builder->scratch, "git", err))
        return err->code;
    TL_EACH(path, &recipe->keep)
        if (run_action(builder, "keep", *path, "", &builder->kept_sum, err))
            return err->code;
    return 0;
}

void tl_builder_close(tl_builder *builder)
{
    tl_scratch_remove(&builder->scratch);
}

/* Before each folder of the working tree in a search path, puts the checkout's copy of it. The
 * original stays, since it may hold what no build makes, such as an installed tally. */
static void redirect_search(tl_environment *environment, const char *variable, const char *top,
                            const char *copy)
{
    tl_arena *arena = environment->arena;
    char *rest = (char *)tl_arena_copy(arena, getenv(variable)), real[PATH_MAX];
    const char *list = NULL;
    for (const char *entry; !arena->failed && (entry = strsep(&rest, ":"));) {
        const char *whole = *entry == '/' && realpath(entry, real) ? real : entry;
        const char *inside = tl_past_prefix(whole, top);
        if (inside && (!*inside || *inside == '/'))
            entry = tl_arena_format(arena, "%s%s:%s", copy, inside, entry);
        list = list ? tl_arena_format(arena, "%s:%s", list, entry) : entry;
    }
    tl_environment_set(environment, variable, list);
}

static void lay_out(const tl_builder *builder, tl_checkout *checkout)
{
    static const char *const search_paths[] = {"PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH",
                                               "PYTHONPATH"};
    const tl_repository *repository = builder->repository;
    tl_arena *arena = repository->arena;
    const char *prefix = repository->prefix, *binary = builder->recipe->binary;
    checkout->top = tl_arena_format(arena, "%s/%s", builder->scratch.path, checkout->folder);
    checkout->directory =
        *prefix ? tl_arena_format(arena, "%s/%.*s", checkout->top, (int)strlen(prefix) - 1, prefix)
                : checkout->top;
    checkout->program =
        binary ? tl_arena_format(arena, "%s/%s", checkout->directory, binary) : NULL;
    tl_environment environment = tl_environment_from(arena, environ);
    for (size_t i = 0; i < TL_COUNT(search_paths); i++)
        redirect_search(&environment, search_paths[i], repository->top, checkout->top);
    tl_environment_set(&environment, "PWD", checkout->directory);
    checkout->environment = tl_environment_entries(&environment);
}

static const char *log_path(const tl_builder *builder, const tl_checkout *checkout)
{
    return tl_arena_format(builder->repository->arena, "%s.log", checkout->top);
}

static int run_build(const tl_builder *builder, tl_checkout *checkout, tally_error *err)
{
    int log = open(log_path(builder, checkout), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (log < 0)
        return tl_fail(err, EIO, "cannot write in %s; make room there, or set TMPDIR",
                       builder->scratch.path);
    tl_child build = {.command = TL_WORDS("/bin/sh", "-c", builder->recipe->command),
                      .environment = checkout->environment,
                      .directory = checkout->directory,
                      .role = TL_CHILD_OWNED,
                      .input = TL_STREAM_NULL,
                      .output = log,
                      .errors = log};
    int status = tl_child_run(&build, err);
    close(log);
    checkout->state = TL_BUILT;
    if (build.exit_status)
        checkout->state = TL_BUILD_FAILED;
    else if (checkout->program && access(checkout->program, F_OK) != 0)
        checkout->state = TL_BINARY_ABSENT;
    return status;
}

static int check_out_and_build(tl_builder *builder, tl_checkout *checkout, const char *action,
                               tally_error *err)
{
    const char *commit = checkout->revision.commit ? checkout->revision.commit : "";
    if (run_action(builder, action, checkout->top, commit, NULL, err) ||
        (builder->needs_submodules &&
         run_action(builder, "submodules", checkout->top, "", NULL, err)))
        return err->code;
    return run_build(builder, checkout, err);
}

/* Submodules that the user has not checked out are fetched only once a build has failed. */
static int retry_with_submodules(tl_builder *builder, tl_checkout *checkout, tally_error *err)
{
    const char *fetched;
    if (run_action(builder, "submodules", checkout->top, "", &fetched, err) ||
        (*fetched && run_build(builder, checkout, err)))
        return err->code;
    builder->needs_submodules = checkout->state == TL_BUILT;
    return 0;
}

int tl_checkout_build(tl_builder *builder, tl_checkout *checkout, tl_revision revision,
                      tally_error *err)
{
    bool reuses = checkout->incremental && checkout->state == TL_BUILT;
    if (!checkout->top)
        lay_out(builder, checkout);
    if (builder->repository->arena->failed)
        return tl_no_memory(err);
    checkout->revision = revision;
    checkout->state = TL_BUILD_FAILED;
    /* What an earlier build left may be all that is wrong, so a failure gets a clean start. */
    if (reuses && check_out_and_build(builder, checkout, "switch", err) == 0 &&
        checkout->state == TL_BUILT)
        return 0;
    if (check_out_and_build(builder, checkout, "fresh", err))
        return err->code;
    return checkout->state == TL_BUILT || builder->needs_submodules
               ? 0
               : retry_with_submodules(builder, checkout, err);
}

int tl_checkout_require(const tl_builder *builder, const tl_checkout *checkout, tally_error *err)
{
    if (checkout->state == TL_BUILT)
        return 0;
    if (checkout->state == TL_BINARY_ABSENT)
        return tl_fail(err, ENOENT,
                       "the build of %s made no '%s'; give its path from this directory",
                       checkout->revision.name, builder->recipe->binary);
    tl_child tail = {.command = TL_WORDS("tail", "-n", "20", log_path(builder, checkout)),
                     .role = TL_CHILD_OWNED};
    tl_text lines = {0};
    tl_child_capture(&tail, NULL, &lines, NULL);
    tl_write_text(STDERR_FILENO, &lines);
    tl_text_free(&lines);
    return tl_fail(err, EINVAL, "%s failed to build; check the --build command",
                   checkout->revision.name);
}

tl_strings tl_checkout_benchmark_sources(const tl_builder *builder, const tl_checkout *checkout)
{
    tl_arena *arena = builder->repository->arena;
    const char *found = tl_git_output(
        arena, TL_WORDS("git", "-C", checkout->directory, "-c", "core.quotePath=false", "grep",
                        "--no-color", "--no-full-name", "--untracked", "-lIE",
                        "^ *# *include *.(tally/bench|benchmark/benchmark)\\.h", "--", ":/"));
    return tl_split(arena, found ? found : "", "\n");
}
