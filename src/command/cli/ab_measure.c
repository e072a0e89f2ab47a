#include "command/cli/ab_measure.h"

#include "measure/ab/commands.h"
#include "measure/ab/profiles.h"
#include "measure/revisions/libraries.h"
#include "measure/revisions/paths.h"

int tl_ab_check_flags(const tl_ab_settings *settings, tally_error *err)
{
    if (!settings->of_commands && tl_commands_flags_given(&settings->whole))
        return tl_fail(err, EINVAL,
                       "--warmup, --prepare and the flags after them in --help are for whole "
                       "commands; add --commands, or drop them");
    return 0;
}

int tl_ab_start(tl_ab *ab, const tl_ab_settings *settings, const char *old_name,
                const char *new_name, tally_error *err)
{
    *ab = (tl_ab){settings, settings->judging, .bench = settings->bench};
    for (int i = 0; i < 2; i++)
        ab->runs[i] = settings->of_commands ? &ab->commands.runs[i] : &ab->sides[i].program.run;
    int status = tl_judging_start(&ab->judging, old_name, new_name, err);
    tl_judging_ask_for_gates(&ab->judging, &ab->bench);
    return status;
}

static int open_commands(tl_ab *ab, tally_error *err)
{
    const tl_judging *judging = &ab->judging;
    const tl_command_place places[2] = {{ab->sides[0].directory, ab->sides[0].environment},
                                        {ab->sides[1].directory, ab->sides[1].environment}};
    if (tl_command_set_plan(&ab->commands, &ab->settings->whole, &ab->settings->commands,
                            ab->sides[0].top ? places : NULL, err))
        return err->code;
    if (!ab->commands.has_sides && (judging->policy.rules.count || judging->strict))
        return tl_fail(err, EINVAL,
                       "a ranking has no verdict, so margins, budgets, --ignore and --strict do "
                       "not apply; give two commands, or save it with --out for `tally check`");
    ab->bench.detail = ab->commands.has_sides || judging->out;
    /* Unlike a benchmark, a command is simulated only on request, and a margin is such a request.
     */
    TL_EACH(rule, &judging->policy.rules)
        if (tl_rule_is_gate(rule) && !ab->bench.simulate &&
            tl_list_draws_on(rule->metric, TL_FROM_SIMULATOR))
            ab->bench.simulate = "";
    return 0;
}

int tl_ab_open(tl_ab *ab, tally_error *err)
{
    if (ab->settings->of_commands)
        return open_commands(ab, err);
    return tl_ab_sides_open(ab->sides, ab->settings->arguments, &ab->bench,
                            &ab->judging.comparison.arena, err);
}

/* Each look at the evidence starts from the comparison as it was before the first. */
static int look(tl_ab *ab, tl_comparison blank, const tl_pairings *pairings, tally_error *err)
{
    blank.arena = ab->judging.comparison.arena;
    ab->judging.comparison = blank;
    return tl_judging_compare(&ab->judging, ab->runs[0], ab->runs[1], pairings, err);
}

static int measure_programs(tl_ab *ab, tally_error *err)
{
    tl_suite *old = &ab->sides[0].program.suite, *new = &ab->sides[1].program.suite;
    tl_comparison *comparison = &ab->judging.comparison, blank = *comparison;
    tl_interleaving interleaving;
    tl_interleave_start(&interleaving, old, new, &comparison->arena);
    do {
        if (look(ab, blank, &interleaving.pairings, err))
            return err->code;
    } while (tl_interleave_further(&interleaving, comparison));
    if (!ab->settings->verdict_only)
        tl_profile_changes(old, new, comparison);
    return 0;
}

static int measure_commands(tl_ab *ab, tally_error *err)
{
    tl_command_set *set = &ab->commands;
    tl_comparison *comparison = &ab->judging.comparison, blank = *comparison;
    int status = tl_interleave_commands(set, &ab->bench, err);
    for (bool has_more = set->has_sides; has_more && !status;)
        if (look(ab, blank, &set->pairings, err) ||
            tl_interleave_commands_further(set, &ab->bench, comparison, &has_more, err))
            status = err->code;
    if (!status && set->has_sides)
        tl_profile_commands(set, comparison);
    tl_command_set_clean_up(set);
    return status;
}

int tl_ab_measure(tl_ab *ab, tally_error *err)
{
    int status = ab->settings->of_commands ? measure_commands(ab, err) : measure_programs(ab, err);
    for (int i = 0; i < 2; i++)
        tl_run_shorten_paths(ab->runs[i], ab->sides[i].top);
    return status;
}

void tl_ab_close(tl_ab *ab)
{
    tl_bench_program_close(&ab->sides[0].program);
    tl_bench_program_close(&ab->sides[1].program);
    tl_command_set_free(&ab->commands);
    tl_arena_free(&ab->judging.comparison.arena);
    *ab = (tl_ab){0};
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

int tl_ab_compare_checkouts(tl_ab *ab, const tl_ab_settings *settings, const tl_checkout *old,
                            const tl_checkout *new, const tl_strings *names, tally_error *err)
{
    tl_comparison *comparison = &ab->judging.comparison;
    if (tl_ab_start(ab, settings, old->revision.name, new->revision.name, err))
        return err->code;
    ab->sides[0] = tl_ab_side_of(old);
    ab->sides[1] = tl_ab_side_of(new);
    if (names && !settings->of_commands)
        ab->bench.filter = filter_for(&comparison->arena, names);
    if (tl_ab_open(ab, err) || tl_ab_measure(ab, err))
        return err->code;
    tl_compare_explain(comparison, ab->runs[0], ab->runs[1]);
    return comparison->arena.failed ? tl_no_memory(err) : 0;
}

int tl_ab_check_libraries(const tl_builder *builder, const tl_ab_settings *settings,
                          const tl_checkout checkouts[2], tl_strings *alerts, tally_error *err)
{
    const tl_strings *commands = &settings->commands;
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
