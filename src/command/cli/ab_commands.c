#include "command/cli/ab_commands.h"

#include "command/cli/commands.h"
#include "command/export/formats.h"
#include "core/base/file.h"
#include "core/base/strings.h"
#include "core/json/write.h"
#include "core/view/text.h"
#include "measure/ab/profiles.h"

static void render(tl_printer *printer, const tl_run *run, const char *format)
{
    tally_error err;
    if (tl_compare_text(format, "json") == 0)
        tl_json_write(&printer->text, &tl_run_shape, run);
    else if (tl_compare_text(format, "markdown") == 0)
        tl_export_as_markdown.write_run(printer, &(tl_export){run, &(tl_view){0}, .err = &err});
    else
        tl_report_text(printer, run, &(tl_view){0});
}

static int save(const tl_judging *judging, const tl_run *run, tally_error *err)
{
    bool as_json = !judging->format || tl_compare_text(strrchr(judging->out, '.'), ".json") == 0;
    tl_printer printer = {0};
    render(&printer, run, as_json ? "json" : judging->format);
    int status = tl_file_save(judging->out, &printer.text, 0666, err);
    tl_printer_free(&printer);
    return status;
}

/* A ranking is a run, and has no verdict. */
static int deliver_ranking(tl_command_set *set, const tl_judging *judging, tally_error *err)
{
    tl_run *run = &set->runs[0];
    TL_EACH(warning, &set->warnings)
        TL_APPEND(&run->arena, &run->warnings, *warning);
    if (run->arena.failed)
        return tl_no_memory(err);
    tl_printer printer = tl_printer_for(judging->fd);
    render(&printer, run, judging->format);
    int status = tl_cli_print(&printer, judging->fd);
    if (judging->out && save(judging, run, err) != 0)
        return err->code;
    TL_EACH(benchmark, &run->benchmarks)
        if (benchmark->error && !status)
            status = TL_EXIT_FOUND_FAULT;
    return status;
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
    if (is_wanted && (!judging->format || strcmp(judging->format, "text") == 0))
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

static int check_flags(const tl_command_set *set, const tl_judging *judging, tally_error *err)
{
    if (!set->has_sides && (judging->policy.rules.count || judging->strict))
        return tl_fail(err, EINVAL,
                       "a ranking has no verdict, so margins, budgets, --ignore and --strict do "
                       "not apply; give two commands, or save it with --out for `tally check`");
    return 0;
}

/* Unlike a benchmark, a command is simulated only on request, and a margin is such a request. */
static void ask_for_gates(tl_judging *judging, tl_bench_options *options)
{
    tl_judging_ask_for_gates(judging, options);
    TL_EACH(rule, &judging->policy.rules)
        if (rule->kind == TL_MARGIN && rule->metric && !options->simulate &&
            tl_list_draws_on(rule->metric, TL_FROM_SIMULATOR))
            options->simulate = "";
}

static int judge_sides(tl_command_set *set, const tl_bench_options *options, tl_judging *judging,
                       tally_error *err)
{
    tl_comparison *comparison = &judging->comparison, blank = *comparison;
    for (bool has_more = true; has_more;) {
        blank.arena = comparison->arena;
        *comparison = blank;
        if (tl_judging_compare(judging, &set->runs[0], &set->runs[1], &set->pairings, err) ||
            tl_interleave_commands_further(set, options, comparison, &has_more, err))
            return err->code;
    }
    tl_profile_commands(set, comparison);
    return 0;
}

int tl_cli_measure_commands(tl_command_set *set, const tl_bench_options *bench, tl_judging *judging,
                            tally_error *err)
{
    tl_bench_options options = *bench;
    options.detail = set->has_sides || judging->out;
    ask_for_gates(judging, &options);
    int status = tl_interleave_commands(set, &options, err);
    if (!status && set->has_sides)
        status = judge_sides(set, &options, judging, err);
    tl_command_set_clean_up(set);
    return status;
}

int tl_cli_compare_commands(const tl_commands_options *options, const tl_bench_options *bench,
                            tl_judging *judging, const tl_strings *texts,
                            const tl_command_place places[2], tally_error *err)
{
    tl_command_set set = {0};
    bool failed = tl_command_set_plan(&set, options, texts, places, err) ||
                  check_flags(&set, judging, err) ||
                  tl_cli_measure_commands(&set, bench, judging, err);
    int status = failed          ? err->code
                 : set.has_sides ? deliver_verdict(&set, judging, places, err)
                                 : deliver_ranking(&set, judging, err);
    tl_command_set_free(&set);
    return status;
}
