/* tally ab */
#include "command/cli/commands.h"
#include "command/cli/judging.h"
#include "measure/ab/commands.h"
#include "measure/ab/profiles.h"
#include "measure/ab/sides.h"

typedef struct ab_options {
    tl_bench_options bench;
    tl_judging judging;
    const char *git, *build;
    bool commands;
} ab_options;

static const tl_flag flags[] = {
    TL_FLAG(ab_options, "git", TEXT, git, "BASE[..HEAD]",
            "compare revisions; HEAD defaults to the files as they are"),
    TL_FLAG(ab_options, "build", TEXT, build, "COMMAND",
            "with --git: builds BINARY, in a copy of this directory"),
    TL_FLAG(ab_options, "commands", SWITCH, commands, NULL, "compare two whole commands"),
    TL_FLAGS(ab_options, judging, tl_judging_flags),
    TL_FLAGS(ab_options, bench, tl_bench_flags),
    {0},
};

static int measure_and_judge(ab_options *options, tl_ab_side sides[2])
{
    tl_judging *judging = &options->judging;
    tl_bench_program *old = &sides[0].program, *new = &sides[1].program;
    tl_pairings pairings = {0};
    tally_error err;
    tl_interleave_suites(&old->suite, &new->suite, &pairings, &judging->comparison.arena);
    if (tl_judging_compare(judging, &old->run, &new->run, &pairings, &err) != 0)
        return tl_cli_refuse(&err);
    tl_profile_changes(&old->suite, &new->suite, &judging->comparison);
    return tl_judging_deliver(judging, &old->run, &new->run);
}

static int compare_programs(ab_options *options, tl_ab_side sides[2], char *const *arguments)
{
    tally_error err;
    /* It is counted in a pass of its own, so it costs the times nothing. */
    options->bench.metrics = options->bench.metrics ? options->bench.metrics : "+peak-bytes";
    int status = tl_ab_sides_open(sides, arguments, &options->bench,
                                  &options->judging.comparison.arena, &err)
                     ? tl_cli_refuse(&err)
                 : options->bench.list ? tl_cli_list_benchmarks(&sides[1].program.run)
                                       : measure_and_judge(options, sides);
    tl_bench_program_close(&sides[0].program);
    tl_bench_program_close(&sides[1].program);
    return status;
}

static int compare_revisions(ab_options *options, const tl_arguments *arguments)
{
    tl_comparison *comparison = &options->judging.comparison;
    tl_revisions revisions = {0};
    tl_ab_side sides[2] = {0};
    tally_error err;
    bool failed =
        tl_revisions_build(&revisions, options->git, options->build, arguments->words.items[0],
                           &comparison->arena, &err) ||
        tl_ab_sides_from_revisions(sides, &revisions, arguments->words.items[0],
                                   options->judging.allow_empty, &comparison->arena, &err);
    comparison->old_name = revisions.names[0];
    comparison->new_name = revisions.names[1];
    if (!revisions.old_is_built)
        TL_APPEND(&comparison->arena, &comparison->alerts,
                  "the base failed to build, so nothing was compared.");
    int status =
        failed ? tl_cli_refuse(&err) : compare_programs(options, sides, arguments->command);
    tl_scratch_remove(&revisions.scratch);
    return status;
}

static int compare_commands(ab_options *options, const char *const commands[2])
{
    tl_run runs[2];
    tl_run_init(&runs[0]);
    tl_run_init(&runs[1]);
    tl_pairings pairings = {0};
    tally_error err;
    bool failed = tl_interleave_commands(commands, &options->bench, runs, &pairings, &err) ||
                  tl_judging_compare(&options->judging, &runs[0], &runs[1], &pairings, &err);
    if (!failed)
        tl_profile_commands(runs, &options->judging.comparison);
    int status =
        failed ? tl_cli_refuse(&err) : tl_judging_deliver(&options->judging, &runs[0], &runs[1]);
    tl_run_free(&runs[0]);
    tl_run_free(&runs[1]);
    return status;
}

static int check_form(const ab_options *options, const tl_strings *words, tally_error *err)
{
    if (!options->git != !options->build ||
        (options->git && (options->commands || words->count != 1)))
        return tl_fail(err, EINVAL,
                       "to compare revisions, write: tally ab --git BASE --build 'COMMAND' BINARY");
    if (options->git && words->items[0][0] == '/')
        return tl_fail(err, EINVAL,
                       "with --git, each side builds its own BINARY; give its path from "
                       "this directory, not '%s'",
                       words->items[0]);
    if (options->commands && options->bench.list)
        return tl_fail(err, EINVAL, "whole commands have no benchmarks to list; drop --list");
    if (!options->git && words->count != 2)
        return tl_fail(err, EINVAL, "too few arguments; usage: tally ab OLD_BINARY NEW_BINARY");
    return 0;
}

static int ab(void *ctx, const tl_arguments *arguments)
{
    ab_options *options = ctx;
    const tl_strings *words = &arguments->words;
    tl_arena *arena = &options->judging.comparison.arena;
    tally_error err;
    int status;
    if (check_form(options, words, &err) ||
        tl_judging_start(&options->judging, words->items[0], words->items[words->count - 1],
                         &err)) {
        status = tl_cli_refuse(&err);
    } else if (options->git) {
        status = compare_revisions(options, arguments);
    } else if (options->commands) {
        status = compare_commands(options, words->items);
    } else {
        tl_ab_side sides[2] = {tl_ab_side_named(arena, words->items[0]),
                               tl_ab_side_named(arena, words->items[1])};
        status = compare_programs(options, sides, arguments->command);
    }
    tl_arena_free(arena);
    return status;
}

const tl_command tl_ab_command = {
    .name = "ab",
    .summary = "Did this change make it slower? Run both sides, interleaved",
    .usage = "OLD_BINARY NEW_BINARY [FLAGS] [-- THEIR_OWN_ARGUMENTS...]\n"
             "BINARY:OLD_BENCHMARK BINARY:NEW_BENCHMARK [FLAGS]\n"
             "--git BASE[..HEAD] --build 'COMMAND' BINARY [FLAGS]\n"
             "--commands 'OLD' 'NEW' [FLAGS]",
    .details = "The budget is 1 s for each benchmark, and 3 s for commands.\n" TL_JUDGING_HELP,
    .flags = flags,
    .options_size = sizeof(ab_options),
    .least_words = 1,
    .most_words = 2,
    .run = ab};
