#include "command/cli/revisions.h"

#include "command/cli/ab_commands.h"
#include "core/base/file.h"
#include "measure/revisions/libraries.h"
#include "measure/revisions/paths.h"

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

int tl_cli_build_range(tl_builder *builder, const char *range, const tl_strings *commands,
                       tl_judging *judging, tl_checkout checkouts[2], tally_error *err)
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
    return tl_cli_check_libraries(builder, commands, checkouts, &comparison->alerts, err);
}

int tl_cli_check_libraries(const tl_builder *builder, const tl_strings *commands,
                           const tl_checkout checkouts[2], tl_strings *alerts, tally_error *err)
{
    for (size_t i = 0; i < 2; i++) {
        const char *program = checkouts[i].program;
        if (!program) {
            const char *command = commands->items[TL_MIN(i, commands->count - 1)];
            program = tl_arena_format(builder->repository->arena, "%.*s",
                                      (int)strcspn(command, " \t;&|<>"), command);
        }
        if (tl_checkout_check_libraries(builder, &checkouts[i], program, alerts, err))
            return err->code;
    }
    return 0;
}

/* A regular expression that matches just these names. */
static const char *filter_for(tl_arena *arena, const tl_strings *names)
{
    tl_text pattern = {0};
    TL_EACH(name, names) {
        tl_text_put(&pattern, name == names->items ? "^(" : "|");
        for (const char *c = *name; *c; c++)
            tl_text_format(&pattern, strchr("\\^$.[|()*+?{", *c) ? "\\%c" : "%c", *c);
    }
    const char *filter = tl_arena_format(arena, "%s)$", tl_text_string(&pattern));
    tl_text_free(&pattern);
    return filter;
}

static int measure_programs(tl_revision_comparison *ab, const tl_revision_settings *settings,
                            const tl_strings *names, tally_error *err)
{
    tl_arena *arena = &ab->judging.comparison.arena;
    ab->bench.filter = names ? filter_for(arena, names) : ab->bench.filter;
    tl_judging_ask_for_gates(&ab->judging, &ab->bench);
    for (int i = 0; i < 2; i++)
        ab->runs[i] = &ab->sides[i].program.run;
    if (tl_ab_sides_open(ab->sides, settings->arguments, &ab->bench, arena, err))
        return err->code;
    return tl_judging_measure(&ab->judging, ab->sides, err);
}

static int measure_commands(tl_revision_comparison *ab, const tl_revision_settings *settings,
                            tally_error *err)
{
    tl_command_place places[2];
    for (int i = 0; i < 2; i++) {
        places[i] = (tl_command_place){ab->sides[i].directory, ab->sides[i].environment};
        ab->runs[i] = &ab->commands.runs[i];
    }
    if (tl_command_set_plan(&ab->commands, &settings->whole, &settings->commands, places, err))
        return err->code;
    return tl_cli_measure_commands(&ab->commands, &ab->bench, &ab->judging, err);
}

int tl_cli_compare_checkouts(tl_revision_comparison *ab, const tl_revision_settings *settings,
                             const tl_checkout *old, const tl_checkout *new,
                             const tl_strings *names, tally_error *err)
{
    *ab = (tl_revision_comparison){settings->judging, .bench = settings->bench,
                                   .sides = {tl_ab_side_of(old), tl_ab_side_of(new)}};
    if (tl_judging_start(&ab->judging, old->revision.name, new->revision.name, err) ||
        (settings->recipe.binary ? measure_programs(ab, settings, names, err)
                                 : measure_commands(ab, settings, err)))
        return err->code;
    for (int i = 0; i < 2; i++)
        tl_run_shorten_paths(ab->runs[i], ab->sides[i].top);
    tl_compare_explain(&ab->judging.comparison, ab->runs[0], ab->runs[1]);
    return ab->judging.comparison.arena.failed ? tl_no_memory(err) : 0;
}

void tl_revision_comparison_close(tl_revision_comparison *ab)
{
    tl_bench_program_close(&ab->sides[0].program);
    tl_bench_program_close(&ab->sides[1].program);
    tl_command_set_free(&ab->commands);
    tl_arena_free(&ab->judging.comparison.arena);
    *ab = (tl_revision_comparison){0};
}
