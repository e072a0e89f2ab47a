/* tally ab */
#include "command/cli/ab_commands.h"
#include "command/cli/commands.h"
#include "command/cli/judging.h"
#include "command/cli/revisions.h"
#include "measure/ab/profiles.h"
#include "measure/ab/sides.h"
#include "measure/revisions/libraries.h"
#include "measure/revisions/paths.h"

typedef struct ab_options {
    tl_bench_options bench;
    tl_judging judging;
    const char *git;
    tl_build_recipe recipe;
    bool commands;
    tl_commands_options whole;
} ab_options;

static const tl_flag flags[] = {
    TL_FLAG(ab_options, "git", TEXT, git, "BASE[..HEAD]",
            "compare revisions; HEAD defaults to the files as they are"),
    TL_FLAGS(ab_options, recipe, tl_build_flags),
    TL_FLAG(ab_options, "commands", SWITCH, commands, NULL,
            "compare two whole commands, or rank more"),
    TL_FLAGS(ab_options, judging, tl_judging_flags),
    TL_FLAGS(ab_options, bench, tl_bench_flags),
    TL_FLAGS(ab_options, whole, tl_commands_flags),
    {0},
};

static int measure_and_judge(ab_options *options, tl_ab_side sides[2], tally_error *err)
{
    if (tl_judging_measure(&options->judging, sides, err) != 0)
        return err->code;
    for (int i = 0; i < 2; i++)
        tl_run_shorten_paths(&sides[i].program.run, sides[i].top);
    return tl_judging_deliver(&options->judging, &sides[0].program.run, &sides[1].program.run, err);
}

static int compare_programs(ab_options *options, tl_ab_side sides[2], char *const *arguments,
                            tally_error *err)
{
    tl_judging_ask_for_gates(&options->judging, &options->bench);
    int status =
        tl_ab_sides_open(sides, arguments, &options->bench, &options->judging.comparison.arena, err)
            ? err->code
        : options->bench.list ? tl_cli_list_benchmarks(&sides[1].program.run)
                              : measure_and_judge(options, sides, err);
    tl_bench_program_close(&sides[0].program);
    tl_bench_program_close(&sides[1].program);
    return status;
}

static int compare_revisions(ab_options *options, const tl_arguments *arguments, tally_error *err)
{
    tl_repository repository;
    tl_builder builder = {0};
    tl_checkout checkouts[2];
    const tl_strings *words = &arguments->words;
    options->recipe.binary = options->commands ? NULL : words->items[0];
    int status;
    if (tl_repository_open(&repository, &options->judging.comparison.arena, err) ||
        tl_builder_open(&builder, &repository, &options->recipe, err) ||
        tl_cli_build_range(&builder, options->git, words, &options->judging, checkouts, err)) {
        status = err->code;
    } else if (options->commands) {
        const tl_command_place places[2] = {{checkouts[0].directory, checkouts[0].environment},
                                            {checkouts[1].directory, checkouts[1].environment}};
        status = tl_cli_compare_commands(&options->whole, &options->bench, &options->judging, words,
                                         places, err);
    } else {
        tl_ab_side sides[2] = {tl_ab_side_of(&checkouts[0]), tl_ab_side_of(&checkouts[1])};
        status = compare_programs(options, sides, arguments->command, err);
    }
    tl_builder_close(&builder);
    return status;
}

static int compare_binaries(ab_options *options, const tl_arguments *arguments, tally_error *err)
{
    tl_arena *arena = &options->judging.comparison.arena;
    tl_ab_side sides[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = tl_ab_side_named(arena, arguments->words.items[i]);
        if (tl_program_check_libraries(arena, sides[i].path, err))
            return err->code;
    }
    return compare_programs(options, sides, arguments->command, err);
}

static int check_form(const ab_options *options, const tl_strings *words, tally_error *err)
{
    if (!options->git != !options->recipe.command ||
        (options->recipe.keep.count && !options->git) ||
        (options->git && words->count > (options->commands ? 2U : 1U)))
        return tl_fail(err, EINVAL,
                       "to compare revisions, write: tally ab --git BASE --build 'COMMAND' BINARY");
    if (options->commands && options->bench.list)
        return tl_fail(err, EINVAL, "whole commands have no benchmarks to list; drop --list");
    if (!options->commands && tl_commands_flags_given(&options->whole))
        return tl_fail(err, EINVAL,
                       "--warmup, --prepare and the flags after them in --help are for whole "
                       "commands; add --commands, or drop them");
    if (!options->git && !options->commands && words->count != 2)
        return tl_fail(err, EINVAL, "too %s arguments; usage: tally ab OLD_BINARY NEW_BINARY",
                       words->count > 2 ? "many" : "few");
    return 0;
}

static int ab(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    ab_options *options = ctx;
    const tl_strings *words = &arguments->words;
    tl_arena *arena = &options->judging.comparison.arena;
    int status;
    if (check_form(options, words, err) ||
        tl_judging_start(&options->judging, words->items[0], words->items[words->count - 1], err)) {
        status = err->code;
    } else if (options->git) {
        status = compare_revisions(options, arguments, err);
    } else if (options->commands) {
        status = tl_cli_compare_commands(&options->whole, &options->bench, &options->judging, words,
                                         NULL, err);
    } else {
        status = compare_binaries(options, arguments, err);
    }
    tl_arena_free(arena);
    return status;
}

const tl_command tl_ab_command = {
    .name = "ab",
    .summary = "Did this change make it slower? Run both sides, interleaved",
    .usage = "OLD_BINARY NEW_BINARY [FLAGS] [-- THEIR_OWN_ARGUMENTS...]\n"
             "BINARY:OLD_BENCHMARK BINARY:NEW_BENCHMARK [FLAGS]\n"
             "--git BASE[..HEAD] --build 'COMMAND' BINARY [--keep PATH]... [FLAGS]\n"
             "--git BASE[..HEAD] --build 'COMMAND' --commands 'COMMAND' [FLAGS]\n"
             "--commands 'OLD' 'NEW' [FLAGS]\n"
             "--commands 'COMMAND'... [--parameter-scan NAME MIN MAX] [FLAGS]",
    .details =
        "The budget is 1 s for each benchmark, and 3 s for every two commands. The flags from\n"
        "--warmup on are for commands. Two commands are judged; more are only "
        "ranked.\n" TL_JUDGING_HELP,
    .flags = flags,
    .options_size = sizeof(ab_options),
    .least_words = 1,
    .most_words = SIZE_MAX,
    .run = ab};
