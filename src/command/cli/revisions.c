#include "command/cli/revisions.h"

#include "core/base/file.h"
#include "measure/revisions/libraries.h"

/* A base that does not build may have nothing to build. But if it has as many benchmark sources as
 * the new side, then the build is at fault, and passing would hide a regression. */
static int excuse_base(const tl_builder *builder, const tl_checkout checkouts[2],
                       tl_judging *judging, tally_error *err)
{
    const char *base = checkouts[0].revision.name, *binary = builder->recipe->binary;
    tl_strings old = tl_checkout_benchmark_sources(builder, &checkouts[0]);
    tl_strings new = tl_checkout_benchmark_sources(builder, &checkouts[1]);
    bool is_new = checkouts[0].state == TL_BINARY_ABSENT || !old.count || old.count < new.count;
    if (binary && is_new && judging->allow_empty) {
        TL_APPEND_FORMAT(&judging->comparison.arena, &judging->comparison.alerts,
                         "the base has no '%s', so nothing was compared. --keep measures it with "
                         "today's benchmark.",
                         binary);
        return 0;
    }
    if (checkouts[0].state == TL_BUILD_FAILED)
        tl_checkout_require(builder, &checkouts[0], NULL);
    if (!binary || !is_new)
        return tl_fail(err, EINVAL,
                       "the base, %s, failed to build, so nothing was compared; if it needs "
                       "today's build files, name each with --keep",
                       base);
    const char *lacking = "PATH";
    TL_EACH(source, &new)
        lacking = TL_FIND(&old, *source) ? lacking : *source;
    return tl_fail(err, ENOENT,
                   "the base, %s, %s '%s'. To measure it with today's benchmark, pass --keep %s, "
                   "and the same for the files that build it; to pass without comparing, "
                   "--allow-empty",
                   base,
                   checkouts[0].state == TL_BUILD_FAILED ? "failed to build" : "does not have",
                   binary, lacking);
}

int tl_cli_build_range(tl_builder *builder, const char *range, tl_judging *judging,
                       tl_checkout checkouts[2], tally_error *err)
{
    tl_comparison *comparison = &judging->comparison;
    tl_revision ends[2];
    if (tl_revision_range_find(builder->repository, range, ends, err))
        return err->code;
    comparison->old_name = ends[0].name;
    comparison->new_name = ends[1].name;
    checkouts[0] = (tl_checkout){.folder = "old"};
    checkouts[1] = (tl_checkout){.folder = "new"};
    for (int i = 1; i >= 0; i--) { /* a mistake in the command is then blamed on the new side */
        tl_complain("building %s", ends[i].name);
        if (tl_checkout_build(builder, &checkouts[i], ends[i], err))
            return err->code;
        if (checkouts[i].state != TL_BUILT)
            return i ? tl_checkout_require(builder, &checkouts[i], err)
                     : excuse_base(builder, checkouts, judging, err);
    }
    for (int i = 0; i < 2 && builder->recipe->binary; i++)
        if (tl_checkout_check_libraries(builder, &checkouts[i], checkouts[i].program,
                                        &comparison->alerts, err))
            return err->code;
    return 0;
}
