/* tally ab */
#include "command/cli/ab_measure.h"
#include "command/cli/commands.h"
#include "core/base/file.h"
#include "core/json/write.h"
#include "core/view/text.h"
#include "measure/revisions/libraries.h"

typedef struct ab_options {
    tl_ab_settings settings;
    const char *git;
} ab_options;

static const tl_flag flags[] = {
    TL_FLAG(ab_options, "git", TEXT, git, "BASE[..HEAD]",
            "compare revisions; HEAD defaults to the files as they are"),
    TL_FLAGS(ab_options, settings.recipe, tl_build_flags),
    TL_FLAG(ab_options, "commands", SWITCH, settings.of_commands, NULL,
            "compare two whole commands, or rank more"),
    TL_FLAGS(ab_options, settings.judging, tl_judging_flags),
    TL_FLAGS(ab_options, settings.bench, tl_bench_flags),
    TL_FLAGS(ab_options, settings.whole, tl_commands_flags),
    {0},
};

static void write_ranking(tl_printer *printer, const void *run, const tl_export_format *format,
                          TL_UNUSED bool is_saved)
{
    if (!format)
        tl_json_write(&printer->text, &tl_run_shape, run);
    else if (format == &tl_export_as_text) /* without each command's functions */
        tl_report_text(printer, run, &(tl_view){0});
    else
        format->write_run(printer, &(tl_export){run, .view = &(tl_view){0}});
}

/* A ranking is a run, and has no verdict. */
static int deliver_ranking(tl_command_set *set, const tl_judging *judging, tally_error *err)
{
    tl_run *run = &set->runs[0];
    TL_EACH(warning, &set->warnings)
        TL_APPEND(&run->arena, &run->warnings, *warning);
    if (run->arena.failed)
        return tl_no_memory(err);
    bool any_failed = false;
    TL_EACH(benchmark, &run->benchmarks)
        any_failed |= benchmark->error != NULL;
    return tl_judging_answer(judging, write_ranking, run, any_failed, err);
}

/* The sides are in two runs, so their ranking is drawn from one that holds both. The ranks are then
 * dropped, since in one side's run they would refer to commands that it lacks. */
static int show_ranking_of_sides(tl_command_set *set, const tl_judging *judging, bool is_wanted)
{
    tl_run both;
    tl_run_init(&both);
    both.metrics = set->runs[1].metrics;
    TL_EACH(command, &set->commands) {
        tl_run_benchmark named = *command->result;
        named.name = command->name;
        TL_APPEND(&both.arena, &both.benchmarks, named);
        command->result->rank = NULL;
    }
    tl_printer printer = tl_printer_for(judging->fd);
    tl_report report = {&printer.scratch, &both, .view = &(tl_view){0}};
    if (is_wanted && judging->printed == &tl_export_as_text)
        tl_report_add_ranking(&report);
    tl_sections_text(&printer, &report);
    tl_printer_gap(&printer);
    int status = tl_cli_print(&printer, judging->fd);
    tl_run_free(&both);
    return status;
}

static int deliver_verdict(tl_command_set *set, tl_judging *judging, bool are_revisions,
                           tally_error *err)
{
    tl_comparison *comparison = &judging->comparison;
    if (set->options->names.count) {
        comparison->old_name = set->options->names.items[0];
        comparison->new_name = set->options->names.items[1];
    }
    TL_EACH(warning, &set->warnings)
        TL_APPEND(&comparison->arena, &comparison->warnings, *warning);
    int status = show_ranking_of_sides(set, judging, !are_revisions);
    return status ? status : tl_judging_deliver(judging, &set->runs[0], &set->runs[1], err);
}

static int measure_and_deliver(tl_ab *ab, tally_error *err)
{
    if (ab->bench.list)
        return tl_cli_list_benchmarks(ab->runs[1]);
    if (tl_ab_measure(ab, err))
        return err->code;
    if (ab->commands.has_sides)
        return deliver_verdict(&ab->commands, &ab->judging, ab->sides[0].top, err);
    if (ab->settings->of_commands)
        return deliver_ranking(&ab->commands, &ab->judging, err);
    return tl_judging_deliver(&ab->judging, ab->runs[0], ab->runs[1], err);
}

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

/* Builds both ends of `range`, and names them in the comparison. The base is left unbuilt only if
 * the benchmark is new, and --allow-empty was given. */
static int build_sides(tl_ab *ab, tl_builder *builder, const char *range, tally_error *err)
{
    tl_comparison *comparison = &ab->judging.comparison;
    tl_revision ends[2] = {[1].name = "the working tree"};
    if (strstr(range, "..") ? tl_revision_range_find(builder->repository, range, ends, err)
                            : tl_revision_find(builder->repository, range, &ends[0], err))
        return err->code;
    comparison->old_name = ends[0].name;
    comparison->new_name = ends[1].name;
    tl_checkout checkouts[2] = {{.folder = "old"}, {.folder = "new"}};
    for (int i = 1; i >= 0; i--) { /* a mistake in the command is then blamed on the new side */
        tl_complain("building %s", ends[i].name);
        if (tl_checkout_build(builder, &checkouts[i], ends[i], err))
            return err->code;
        ab->sides[i] = tl_ab_side_of(&checkouts[i]);
        if (checkouts[i].state != TL_BUILT)
            return i ? tl_checkout_require(builder, &checkouts[i], err)
                     : excuse_base(builder, checkouts, &ab->judging, err);
    }
    return tl_ab_check_libraries(builder, ab->settings, checkouts, &comparison->alerts, err);
}

static int name_sides(tl_ab *ab, const tl_strings *words, tally_error *err)
{
    tl_arena *arena = &ab->judging.comparison.arena;
    for (int i = 0; i < 2 && !ab->settings->of_commands; i++) {
        ab->sides[i] = tl_ab_side_named(arena, words->items[i]);
        if (tl_program_check_libraries(arena, ab->sides[i].path, err))
            return err->code;
    }
    return 0;
}

static int check_form(const ab_options *options, const tl_strings *words, tally_error *err)
{
    const tl_ab_settings *settings = &options->settings;
    if (!options->git != !settings->recipe.command ||
        (settings->recipe.keep.count && !options->git) ||
        (options->git && words->count > (settings->of_commands ? 2U : 1U)))
        return tl_fail(err, EINVAL,
                       "to compare revisions, write: tally ab --git BASE --build 'COMMAND' BINARY");
    if (settings->of_commands && settings->bench.list)
        return tl_fail(err, EINVAL, "whole commands have no benchmarks to list; drop --list");
    if (tl_ab_check_flags(settings, err))
        return err->code;
    if (!options->git && !settings->of_commands && words->count != 2)
        return tl_fail(err, EINVAL, "too %s arguments; usage: tally ab OLD_BINARY NEW_BINARY",
                       words->count > 2 ? "many" : "few");
    return 0;
}

static int run_ab(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    ab_options *options = ctx;
    tl_ab_settings *settings = &options->settings;
    const tl_strings *words = &arguments->words;
    settings->arguments = arguments->command;
    if (settings->of_commands)
        settings->commands = *words;
    else
        settings->recipe.binary = words->items[0];
    tl_ab ab = {0};
    tl_repository repository;
    tl_builder builder = {0};
    bool failed = check_form(options, words, err) ||
                  tl_ab_start(&ab, settings, words->items[0], words->items[words->count - 1], err);
    if (options->git)
        failed = failed || tl_repository_open(&repository, &ab.judging.comparison.arena, err) ||
                 tl_builder_open(&builder, &repository, &settings->recipe, err) ||
                 build_sides(&ab, &builder, options->git, err);
    else
        failed = failed || name_sides(&ab, words, err);
    int status = failed || tl_ab_open(&ab, err) ? err->code : measure_and_deliver(&ab, err);
    tl_ab_close(&ab);
    tl_builder_close(&builder);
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
    .run = run_ab};
