#include "command/compare/budgets.h"

#include "command/compare/gate.h"
#include "core/base/format.h"
#include "core/view/text.h"
#include <fnmatch.h>
#include <math.h>
#include <string.h>

/* A limit that is written from a run lets a time rise by this share of itself. */
#define ROOM_FOR_TIMES 2
enum { LIMITED_PERCENTILE = 99 };

static bool is_kept(const tl_rule *rule, double value)
{
    double limit = rule->amount.value, slack = 1e-12 * limit;
    bool under = value < limit - slack;
    bool over = value > limit + slack;
    const bool kept[] = {[TL_AT_MOST] = !over,
                         [TL_UNDER] = under,
                         [TL_AT_LEAST] = !under,
                         [TL_OVER] = over,
                         [TL_EQUAL] = !under && !over};
    return kept[rule->kind];
}

static int check_unit(const char *path, const tl_rule *rule, const char *unit, tally_error *err)
{
    const char *given = rule->amount.unit;
    if (given && strcmp(given, unit) != 0)
        return tl_fail(err, EINVAL,
                       "%s, line %zu: %s is measured in %s, and the limit is not; "
                       "change its unit",
                       path, rule->line, rule->metric, unit);
    if (!given && strcmp(unit, "ns") == 0 && rule->amount.value > 0)
        return tl_fail(err, EINVAL, "%s, line %zu: a time needs its unit; add ns, us, ms or s",
                       path, rule->line);
    return 0;
}

static const char *remedy_for(tl_arena *arena, const tl_subject *subject)
{
    if (subject->benchmark)
        return "measure it with --metrics or --latency";
    if (subject->span)
        return "add it to TALLY_METRICS";
    if (strcmp(subject->kind, "program") == 0)
        return "measure it with `tally stat --metrics`, or with `tally record --heap=all`";
    const char *remedy = tl_arena_format(arena, "this %s has only", subject->kind);
    TL_EACH(known, &subject->measures)
        remedy = tl_arena_format(arena, "%s%s %s", remedy,
                                 known == subject->measures.items ? "" : ",", known->name);
    return remedy;
}

static const char *why_absent(tl_arena *arena, const tl_subject *subject, const tl_rule *rule,
                              const tl_measure *measure)
{
    const tl_run_benchmark *benchmark = subject->benchmark;
    if (benchmark && (benchmark->error || benchmark->skipped))
        return benchmark->error ? "the benchmark failed" : "the benchmark was skipped";
    if (measure->name)
        return tl_arena_format(arena, "%s is missing: %s", rule->metric,
                               measure->why ? measure->why : "the run does not say why");
    const char *closest = NULL;
    TL_EACH(known, &subject->measures) {
        tl_suggest(rule->metric, known->name, &closest);
        if (strcasecmp(rule->metric, tl_metric_traits(known->name, NULL).label) == 0)
            closest = known->name;
    }
    if (closest)
        return tl_arena_format(arena, "%s is missing; did you mean %s?", rule->metric, closest);
    return tl_arena_format(arena, "%s is missing from the run; %s", rule->metric,
                           remedy_for(arena, subject));
}

/* Names that differ only in letter case are told apart, where the pattern does that. */
static bool matches_in_case(const tl_subjects *subjects, const tl_rule *rule)
{
    TL_EACH(subject, &subjects->all)
        if (fnmatch(rule->pattern, subject->name, 0) == 0)
            return true;
    return false;
}

/* A task is a span too, and each stands in for the other. */
static bool is_repeat(const tl_findings *findings, size_t first, const tl_finding *finding)
{
    for (size_t i = first; i < findings->count; i++) {
        const tl_finding *known = &findings->items[i];
        if (strcmp(known->name, finding->name) == 0 &&
            (known->measure.value == finding->measure.value ||
             (isnan(known->measure.value) && isnan(finding->measure.value))))
            return true;
    }
    return false;
}

static int check_rule(tl_arena *arena, const tl_subjects *subjects, const char *path,
                      const tl_rule *rule, tl_findings *findings, tally_error *err)
{
    size_t before = findings->count;
    bool in_case = matches_in_case(subjects, rule);
    TL_EACH(subject, &subjects->all) {
        /* A limit for each step or call is not meant for the whole program. */
        bool is_whole = strcmp(subject->kind, "program") == 0 && subjects->all.count > 1;
        if ((in_case ? fnmatch(rule->pattern, subject->name, 0) != 0
                     : !tl_rule_names(rule, subject->name)) ||
            (is_whole && rule->pattern[0] == '*'))
            continue;
        tl_finding finding = {rule, subject->name,
                              tl_subject_measure(subjects, subject, rule->metric), NULL};
        if (!subject->benchmark && !subject->span && is_repeat(findings, before, &finding))
            continue;
        /* Nor is one for `*` meant for tasks, queues and locks that have other metrics. */
        if (!finding.measure.name && !subject->benchmark && !subject->span && !is_whole &&
            subjects->all.count > 1 && strpbrk(rule->pattern, "*?["))
            continue;
        if (isnan(finding.measure.value))
            finding.fault = why_absent(arena, subject, rule, &finding.measure);
        else if (check_unit(path, rule, finding.measure.unit, err) != 0)
            return -EINVAL;
        else if (!is_kept(rule, finding.measure.value))
            finding.fault = "";
        TL_APPEND(arena, findings, finding);
    }
    if (findings->count == before)
        TL_APPEND(arena, findings,
                  {rule, rule->pattern, {.value = NAN}, "it matches nothing in the run"});
    return 0;
}

int tl_budgets_check(tl_arena *arena, const tl_subjects *subjects, const char *path,
                     const tl_rules *rules, tl_findings *findings, tally_error *err)
{
    TL_EACH(rule, rules)
        if (tl_rule_is_limit(rule) && check_rule(arena, subjects, path, rule, findings, err) != 0)
            return -EINVAL;
    if (!findings->count && !arena->failed)
        return tl_fail(err, EINVAL, "%s sets no limit; add one, such as `parse/* allocs <= 0`",
                       path);
    TL_EACH(benchmark, &subjects->run->benchmarks)
        if (benchmark->error)
            TL_APPEND(arena, findings, {NULL, benchmark->name, {.value = NAN}, benchmark->error});
    return arena->failed ? tl_no_memory(err) : 0;
}

static void write_pattern(tl_text *out, const char *name)
{
    bool quoted = !name[0] || strpbrk(name, " #'") || name[strlen(name) - 1] == ':';
    tl_text_put(out, quoted ? "\"" : "");
    for (; *name; name++) {
        if ((unsigned char)*name < ' ' || *name == 0x7f)
            tl_text_put(out, "?");
        else
            tl_text_format(out, "%s%c", strchr("*?[\\\"", *name) ? "\\" : "", *name);
    }
    tl_text_put(out, quoted ? "\"" : "");
}

/* Rounds up, so that the run still keeps the limit. */
static void write_amount(tl_text *out, double value, const char *unit)
{
    static const char *const times[] = {"ns", "us", "ms", "s"};
    if (strcmp(unit, "ns") != 0) {
        tl_text_format(out, "%.15g%s",
                       value < 100 ? ceil(value * 100 * (1 - 1e-13)) / 100 : ceil(value),
                       strcmp(unit, "bytes") ? "" : " B");
        return;
    }
    size_t scale = 0;
    for (; value >= 1000 && scale + 1 < TL_COUNT(times); scale++)
        value /= 1000;
    tl_text_format(out, "%.15g %s", value < 10 ? ceil(value * 10) / 10 : ceil(value), times[scale]);
}

/* The share of its present figure that a limit allows a metric to move; NaN for no limit. */
static double room_for(const tl_subject *subject, const tl_measure *measure,
                       const tl_traits *traits)
{
    if (subject->benchmark && measure->percentile == LIMITED_PERCENTILE)
        return ROOM_FOR_TIMES;
    if (!traits->gates || traits->yields_to)
        return NAN;
    return traits->repeats == TL_REPEATS_EXACTLY ? tl_usual_margin(traits) : ROOM_FOR_TIMES;
}

size_t tl_budgets_write(tl_text *out, const tl_subjects *subjects)
{
    size_t count = 0;
    tl_text_put(out,
                "# Budgets for `tally check`, for each step of a benchmark or call of a span.\n"
                "# Counts have up to 1% of room. Times, which vary with the machine, have 200%.\n");
    TL_EACH(subject, &subjects->all) {
        tl_text_put(out, "\n");
        TL_EACH(measure, &subject->measures) {
            tl_traits traits = tl_run_traits(subjects->run, measure->name);
            double room = room_for(subject, measure, &traits);
            if (isnan(room) || isnan(measure->value))
                continue;
            write_pattern(out, subject->name);
            tl_text_format(out, "  %-18s %s ", measure->name,
                           traits.higher_is_better ? ">=" : "<=");
            if (traits.higher_is_better)
                tl_text_format(out, "%.6f",
                               TL_MAX(fmin(measure->value, measure->low) / (1 + room) - 5e-7, 0));
            else
                write_amount(out, fmax(measure->value, measure->high) * (1 + room), measure->unit);
            tl_text_put(out, "\n");
            count++;
        }
    }
    return count;
}
