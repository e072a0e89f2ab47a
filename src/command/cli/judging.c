#include "command/cli/judging.h"

#include "command/cli/commands.h"
#include "command/compare/subject.h"
#include "command/load/read.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/strings.h"
#include "core/json/write.h"
#include "runtime/meter/catalog.h"
#include <string.h>

enum { LARGEST_BUDGETS_FILE = 16 << 20 };

#define FLAG(...) TL_FLAG(tl_judging, __VA_ARGS__)
const tl_flag tl_judging_flags[] = {
    FLAG("margin", TEXTS, margins, "METRIC=PERCENT", "gate on this metric, with this margin"),
    FLAG("ignore", TEXTS, ignored, "METRIC", "leave this metric out"),
    FLAG("higher-is-better", TEXTS, higher, "METRIC", "a fall in this metric is the regression"),
    FLAG("lower-is-better", TEXTS, lower, "METRIC", "a rise in this metric is the regression"),
    FLAG("budgets", TEXT, budgets, "FILE", "margins and ignores for particular benchmarks"),
    FLAG("undecided", TEXT, undecided, "pass|fail",
         "what an undecided outcome does to the exit status"),
    FLAG("strict", SWITCH, strict, NULL,
         "fail on unsure too, and on a removed or skipped benchmark"),
    FLAG("allow-empty", SWITCH, allow_empty, NULL,
         "exit 0 if the old side has none of the benchmarks"),
    FLAG("format", TEXT, format, "FORMAT", "text, markdown or json"),
    FLAG("out", TEXT, out, "FILE", "save it: as JSON, or as FILE's ending or --format says"),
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

static void add_rules(tl_judging *judging, const tl_strings *metrics, tl_rule_kind kind,
                      const char *flag)
{
    tl_arena *arena = &judging->comparison.arena;
    TL_EACH(metric, metrics)
        TL_APPEND(arena, &judging->policy.rules,
                  {"*", *metric, kind, .text = tl_arena_format(arena, "%s %s", flag, *metric)});
}

/* A page or a table is known by its file's ending alone. Text and Markdown yield to --format. */
static int choose_formats(tl_judging *judging, tally_error *err)
{
    static const tl_export_format *const formats[] = {&tl_export_as_text, &tl_export_as_markdown,
                                                      &tl_export_as_html, &tl_export_as_csv};
    enum { PRINTABLE = 2 };
    const char *name = judging->format ? judging->format : "text";
    for (size_t i = 0; i < PRINTABLE; i++)
        if (strcmp(name, formats[i]->name) == 0)
            judging->printed = formats[i];
    if (!judging->printed && strcmp(name, "json") != 0)
        return tl_fail(err, EINVAL,
                       "--format takes text, markdown or json, not '%s'; for others, "
                       "save it with --out and use `tally report`",
                       name);
    const char *ending = judging->out ? strrchr(judging->out, '.') : NULL;
    if (judging->format && tl_compare_text(ending, ".json") != 0)
        judging->saved = judging->printed;
    for (size_t i = judging->format ? PRINTABLE : 0; i < TL_COUNT(formats); i++)
        if (tl_compare_text(ending, formats[i]->ending) == 0)
            judging->saved = formats[i];
    return 0;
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
    if (choose_formats(judging, err))
        return err->code;
    judging->policy.fails_undecided = judging->undecided && strcmp(judging->undecided, "fail") == 0;
    if (judging->undecided && !judging->policy.fails_undecided &&
        strcmp(judging->undecided, "pass") != 0)
        return tl_fail(err, EINVAL, "--undecided takes pass or fail, not '%s'", judging->undecided);
    TL_EACH(margin, &judging->margins)
        if (add_margin(judging, *margin, err) != 0)
            return -EINVAL;
    add_rules(judging, &judging->ignored, TL_IGNORE, "--ignore");
    add_rules(judging, &judging->higher, TL_HIGHER_IS_BETTER, "--higher-is-better");
    add_rules(judging, &judging->lower, TL_LOWER_IS_BETTER, "--lower-is-better");
    int status =
        judging->budgets ? tl_rules_load(arena, judging->budgets, &judging->policy.rules, err) : 0;
    return status || !judging->out ? status : tl_file_check_writable(judging->out, err);
}

void tl_judging_ask_for_gates(tl_judging *judging, tl_bench_options *options)
{
    const char *added = NULL;
    TL_EACH(rule, &judging->policy.rules) {
        if (!tl_rule_is_gate(rule) || options->exact)
            continue;
        const tl_traits *metric = tl_built_in_find(rule->metric);
        options->latency |= tl_percentile_named(rule->metric) > 0;
        if (metric && metric->source != TL_FROM_RUN && !(metric->usual & TL_USUAL_FOR_BENCHMARKS))
            added = tl_arena_format(&judging->comparison.arena, "%s%s%s", added ? added : "+",
                                    added ? "," : "", metric->name);
    }
    options->metrics = options->metrics ? options->metrics : added;
}

/* A near miss is a slip in the flags, and not a metric that could not be measured. */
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
    comparison->outcome = TL_UNDECIDED;
    comparison->passed = !judging->policy.fails_undecided;
    comparison->summary =
        "Undecided: there is nothing to compare, since the old side has none of these benchmarks.";
    return 0;
}

int tl_judging_answer(const tl_judging *judging, tl_answer_writer *write, const void *answer,
                      bool is_fault, tally_error *err)
{
    tl_printer printer = tl_printer_for(judging->fd), file = {0};
    write(&printer, answer, judging->printed, false);
    int status = tl_cli_print(&printer, judging->fd);
    if (judging->out) {
        write(&file, answer, judging->saved, true);
        if (tl_cli_emit(&file, judging->out, err))
            return err->code;
    }
    return !status && is_fault ? TL_EXIT_FOUND_FAULT : status;
}

static void write_comparison(tl_printer *printer, const void *answer,
                             const tl_export_format *format, bool is_saved)
{
    tl_comparison comparison = *(const tl_comparison *)answer;
    if (!is_saved)
        comparison.old_run = comparison.new_run = NULL;
    if (format)
        format->write_comparison(printer, &comparison);
    else
        tl_json_write(&printer->text, &tl_comparison_shape, &comparison);
}

int tl_judging_deliver(tl_judging *judging, tl_run *old, tl_run *new, tally_error *err)
{
    tl_comparison *comparison = &judging->comparison;
    tl_compare_explain(comparison, old, new);
    if (comparison->arena.failed || old->arena.failed || new->arena.failed)
        return tl_no_memory(err);
    comparison->old_run = old;
    comparison->new_run = new;
    return tl_judging_answer(judging, write_comparison, comparison, !comparison->passed, err);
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
