/* tally check */
#include "command/cli/commands.h"
#include "command/cli/judging.h"
#include "command/compare/budgets.h"
#include "command/load/read.h"
#include "core/base/file.h"
#include "core/view/table.h"
#include "core/view/units.h"
#include <sys/stat.h>
#include <unistd.h>

typedef struct check_options {
    const char *budgets, *write;
} check_options;

static const tl_flag flags[] = {
    TL_FLAG(check_options, "budgets", TEXT, budgets, "FILE", "the limits to check"),
    TL_FLAG(check_options, "write", TEXT, write, "FILE",
            "write limits from the run instead; - for stdout"),
    {0},
};

static void put_finding(tl_table *table, const tl_finding *finding)
{
    static const char *const signs[] = {[TL_AT_MOST] = "<=",
                                        [TL_UNDER] = "<",
                                        [TL_AT_LEAST] = ">=",
                                        [TL_OVER] = ">",
                                        [TL_EQUAL] = "="};
    const tl_rule *rule = finding->rule;
    tl_table_row(table);
    tl_table_cell(table, TL_PLAIN, finding->name);
    tl_table_cell(table, finding->fault ? TL_RED : TL_GREEN, finding->fault ? "BROKEN" : "ok");
    if (rule) {
        const char *limits_unit = rule->amount.unit ? rule->amount.unit : "count";
        const char *unit = finding->measure.unit ? finding->measure.unit : limits_unit;
        tl_table_cell(table, TL_PLAIN, rule->metric);
        tl_table_cell(table, TL_PLAIN, tl_in_full(finding->measure.value, unit).text);
        tl_table_format(table, TL_PLAIN, "%s %s", signs[rule->kind],
                        tl_in_full(rule->amount.value, unit).text);
        tl_table_format(table, TL_DIM, "%zu", rule->line);
    }
    if (finding->fault && finding->fault[0])
        tl_table_note(table, TL_RED, finding->fault);
}

static int show(const tl_findings *findings)
{
    tl_printer printer = tl_printer_for(STDOUT_FILENO);
    tl_table table = {.printer = &printer, .squeezes_names = true};
    static const char *const headings[] = {"", "", "metric", "value", "limit", "line"};
    for (size_t i = 0; i < TL_COUNT(headings); i++)
        tl_table_column(&table, i < 3 ? TL_LEFT : TL_RIGHT, headings[i]);
    size_t broken = 0;
    TL_EACH(finding, findings) {
        put_finding(&table, finding);
        broken += finding->fault != NULL;
    }
    tl_table_draw(&table);
    tl_printer_gap(&printer);
    if (broken)
        tl_printer_line(&printer, TL_RED, 0, "Failed: %zu of %zu checks.", broken, findings->count);
    else
        tl_printer_line(&printer, TL_BOLD, 0, "Passed: %zu of %zu checks.", findings->count,
                        findings->count);
    int status = tl_cli_print(&printer, STDOUT_FILENO);
    return !status && broken ? TL_EXIT_FOUND_FAULT : status;
}

static int write_budgets(const tl_subjects *subjects, const char *path, tally_error *err)
{
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size)
        return tl_fail(err, EEXIST,
                       "'%s' exists, and may hold edits; remove it, or choose another name", path);
    tl_text text = {0};
    int status =
        tl_budgets_write(&text, subjects)
            ? tl_file_save(path, &text, 0666, err)
            : tl_fail(err, EINVAL, "the run has no times, instructions or allocations to limit");
    tl_text_free(&text);
    return status;
}

static int check_run(const check_options *options, tl_run *run, tally_error *err)
{
    tl_subjects subjects = tl_subjects_of(&run->arena, run);
    if (options->write)
        return write_budgets(&subjects, options->write, err);
    tl_rules rules = {0};
    tl_findings findings = {0};
    if (tl_rules_load(&run->arena, options->budgets, &rules, err) ||
        tl_budgets_check(&run->arena, &subjects, options->budgets, &rules, &findings, err))
        return err->code;
    return show(&findings);
}

static int check(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    const check_options *options = ctx;
    if (!options->budgets == !options->write)
        return tl_fail(err, EINVAL,
                       "give either --budgets FILE to check the run, or --write FILE to start one");
    tl_run run;
    int status = tl_run_load(arguments->words.items[0], &run, err);
    status = status ? status : check_run(options, &run, err);
    tl_run_free(&run);
    return status;
}

const tl_command tl_check_command = {
    .name = "check",
    .summary = "Check a run against absolute limits",
    .usage = "RUN --budgets FILE\nRUN --write FILE",
    .details =
        "A budgets file has one rule on each line:\n\n"
        "  parse/*    allocs  <= 0        # for each step of a benchmark, or call of a span\n"
        "  request    p99     <  2 ms\n"
        "  sort/*     time    margin 10%  # these two are for ab and compare\n"
        "  legacy/*           ignore\n\n"
        "A limit that matches nothing fails, and so does one whose metric is missing.",
    .flags = flags,
    .options_size = sizeof(check_options),
    .least_words = 1,
    .most_words = 1,
    .run = check};
