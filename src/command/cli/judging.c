#include "command/cli/judging.h"

#include "command/cli/commands.h"
#include "command/export/comparison.h"
#include "command/load/decode.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/json/write.h"
#include "runtime/meter/catalog.h"
#include <string.h>

enum { LARGEST_BUDGETS_FILE = 16 << 20 };

#define FLAG(...) TL_FLAG(tl_judging, __VA_ARGS__)
const tl_flag tl_judging_flags[] = {
    FLAG("margin", TEXTS, margins, "METRIC=PERCENT", "gate on this metric, with this margin"),
    FLAG("ignore", TEXTS, ignored, "METRIC", "leave this metric out"),
    FLAG("budgets", TEXT, budgets, "FILE", "margins and ignores for particular benchmarks"),
    FLAG("strict", SWITCH, strict, NULL,
         "fail on unsure too, and on a removed or skipped benchmark"),
    FLAG("allow-empty", SWITCH, allow_empty, NULL,
         "pass if the old side has none of the benchmarks"),
    FLAG("format", TEXT, format, "FORMAT", "text, markdown or json"),
    FLAG("out", TEXT, out, "FILE", "save it: as JSON, unless --format and FILE's name say not"),
    {0},
};

static int add_margin(tl_judging *judging, const char *text, tally_error *err)
{
    tl_arena *arena = &judging->comparison.arena;
    const char *equals = strrchr(text, '=');
    if (!equals || equals == text)
        return tl_fail(err, EINVAL, "--margin takes METRIC=PERCENT, such as time=5, not '%s'",
                       text);
    tl_rule rule = {"*", tl_arena_format(arena, "%.*s", (int)(equals - text), text), TL_MARGIN,
                    .text = tl_arena_format(arena, "--margin %s", text)};
    int status = tl_percentage_parse(equals + 1, &rule.amount.value, err);
    TL_APPEND(arena, &judging->policy.rules, rule);
    return status;
}

static bool has_format(const tl_judging *judging, const char *format)
{
    return judging->format && strcmp(judging->format, format) == 0;
}

int tl_judging_start(tl_judging *judging, const char *old_name, const char *new_name,
                     tally_error *err)
{
    tl_comparison_init(&judging->comparison);
    tl_arena *arena = &judging->comparison.arena;
    judging->comparison.old_name = old_name;
    judging->comparison.new_name = new_name;
    judging->policy.strict = judging->strict;
    judging->fd = tl_descriptor_beside(judging->out);
    if (judging->format && !has_format(judging, "text") && !has_format(judging, "markdown") &&
        !has_format(judging, "json"))
        return tl_fail(err, EINVAL,
                       "--format takes text, markdown or json, not '%s'; for others, "
                       "save it with --out and use `tally report`",
                       judging->format);
    TL_EACH(margin, &judging->margins)
        if (add_margin(judging, *margin, err) != 0)
            return -EINVAL;
    TL_EACH(metric, &judging->ignored)
        TL_APPEND(arena, &judging->policy.rules, {"*", *metric, .kind = TL_IGNORE});
    int status =
        judging->budgets ? tl_rules_load(arena, judging->budgets, &judging->policy.rules, err) : 0;
    return status || !judging->out ? status : tl_file_check_writable(judging->out, err);
}

/* One set of flags may serve suites with different metrics, so only a near miss is a slip. */
static int check_spelling(const tl_comparison *comparison, const tl_run *run, const tl_rule *rule,
                          tally_error *err)
{
    const char *closest = NULL;
    if (rule->line || tl_catalog_find(rule->metric) || TL_FIND(&run->metrics, rule->metric))
        return 0;
    TL_EACH(row, &comparison->rows) {
        if (tl_rule_covers(rule, row->metric))
            return 0;
        tl_suggest(rule->metric, row->metric, &closest);
    }
    return closest ? tl_fail(err, EINVAL, "unknown metric '%s'; did you mean '%s'?", rule->metric,
                             closest)
                   : 0;
}

int tl_judging_compare(tl_judging *judging, const tl_run *old, const tl_run *new,
                       const tl_pairings *pairings, tally_error *err)
{
    tl_comparison *comparison = &judging->comparison;
    int status = tl_compare(comparison, old, new, &judging->policy, pairings, err);
    TL_EACH(rule, &judging->policy.rules)
        status = status ? status : check_spelling(comparison, new, rule, err);
    if (status != -ENOENT || !judging->allow_empty || !comparison->added.count)
        return status;
    comparison->passed = true;
    comparison->summary =
        "Passed, with nothing to compare: the old side has none of these benchmarks.";
    return 0;
}

static void render(tl_printer *printer, const tl_comparison *comparison, const char *format)
{
    if (strcmp(format, "json") == 0)
        tl_json_write(&printer->text, &tl_comparison_shape, comparison);
    else if (strcmp(format, "markdown") == 0)
        tl_comparison_markdown(printer, comparison);
    else
        tl_comparison_text(printer, comparison);
}

static int save(tl_judging *judging, tl_run *old, tl_run *new, tally_error *err)
{
    const char *extension = strrchr(judging->out, '.');
    bool as_json = !judging->format || (extension && strcmp(extension, ".json") == 0);
    tl_printer printer = {0};
    judging->comparison.old_run = old;
    judging->comparison.new_run = new;
    render(&printer, &judging->comparison, as_json ? "json" : judging->format);
    int status = tl_file_save(judging->out, &printer.text, 0666, err);
    tl_printer_free(&printer);
    return status;
}

int tl_judging_deliver(tl_judging *judging, tl_run *old, tl_run *new)
{
    tally_error err;
    tl_comparison *comparison = &judging->comparison;
    tl_compare_explain(comparison, old, new);
    if ((comparison->arena.failed || old->arena.failed || new->arena.failed) && tl_no_memory(&err))
        return tl_cli_refuse(&err);
    tl_printer printer = tl_printer_for(judging->fd);
    render(&printer, comparison, judging->format ? judging->format : "text");
    int status = tl_cli_print(&printer, judging->fd);
    if (judging->out && save(judging, old, new, &err) != 0)
        return tl_cli_refuse(&err);
    return status ? status : comparison->passed ? TL_EXIT_FINE : TL_EXIT_FOUND_FAULT;
}

int tl_rules_load(tl_arena *arena, const char *path, tl_rules *rules, tally_error *err)
{
    tl_text text = {0};
    int status = tl_decode_file(path, LARGEST_BUDGETS_FILE, &text, err);
    if (!status && strlen(tl_text_string(&text)) != text.length)
        status = tl_fail(err, EINVAL,
                         "'%s' is not a text file; `tally check --help` shows the form", path);
    status = status ? status : tl_rules_parse(arena, path, tl_text_string(&text), rules, err);
    tl_text_free(&text);
    return status;
}
