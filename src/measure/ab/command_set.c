#include "measure/ab/command_set.h"

#include "core/base/format.h"
#include "core/base/strings.h"
#include "measure/ab/parameters.h"

#define FLAG(...) TL_FLAG(tl_commands_options, __VA_ARGS__)
const tl_flag tl_commands_flags[] = {
    TL_FLAGS(tl_commands_options, fixture, tl_fixture_flags),
    FLAG("setup", TEXTS, setup, "COMMAND", "run this once, before all the runs"),
    FLAG("cleanup", TEXTS, cleanup, "COMMAND", "run this once, after all the runs"),
    FLAG("parameter-scan", WORDS, scans, "NAME MIN MAX", "put each number in place of {NAME}"),
    FLAG("parameter-step-size", TEXT, step, "STEP", "between the numbers of a scan (default 1)"),
    FLAG("parameter-list", WORDS, lists, "NAME A,B,...", "put each value in place of {NAME}"),
    FLAG("command-name", TEXTS, names, "NAME", "what to call a command; give one for each"),
    FLAG("ignore-failure", SWITCH, ignore_failure, NULL, "measure a command whatever its status"),
    FLAG("shell", TEXT, shell, "PROGRAM", "run every command with PROGRAM -c"),
    {0},
};

bool tl_commands_flags_given(const tl_commands_options *options)
{
    const tl_fixture_options *fixture = &options->fixture;
    return fixture->prepare.count || fixture->warmup || fixture->input || fixture->output ||
           options->setup.count || options->cleanup.count || options->names.count ||
           options->scans.count || options->lists.count || options->step || options->shell ||
           options->ignore_failure;
}

static bool needs_shell(const char *command)
{
    char first[16];
    command += strspn(command, " \t");
    tl_format(first, sizeof first, " %.*s ", (int)strcspn(command, " \t"), command);
    return !*command || strpbrk(command, "|&;<>()$`\\\"'*?[#~{}!\n") ||
           memchr(command, '=', strcspn(command, " \t")) ||
           strstr(" . : cd command eval exec exit export read set type ulimit umask unset wait ",
                  first);
}

static char *const *split(tl_arena *arena, const char *command, const char *shell)
{
    if (shell)
        return tl_arena_dup(arena, (const char *[]){shell, "-c", command, NULL}, 4, sizeof shell);
    tl_strings argv = tl_split(arena, command, " \t");
    TL_APPEND(arena, &argv, NULL);
    return (char *const *)argv.items;
}

/* A flag that was given once serves every command. */
static const char *item_for(const tl_strings *given, size_t index)
{
    return given->count ? given->items[given->count > 1 ? index : 0] : NULL;
}

static int check_counts(const tl_commands_options *options, size_t commands, tally_error *err)
{
    const struct {
        const char *flag;
        size_t count;
    } repeated[] = {{"prepare", options->fixture.prepare.count},
                    {"setup", options->setup.count},
                    {"cleanup", options->cleanup.count}};
    for (size_t i = 0; i < TL_COUNT(repeated); i++)
        if (repeated[i].count > 1 && repeated[i].count != commands)
            return tl_fail(err, EINVAL, "give --%s once, or once for each command: %zu, not %zu",
                           repeated[i].flag, commands, repeated[i].count);
    if (options->names.count && options->names.count != commands)
        return tl_fail(err, EINVAL, "give --command-name once for each command: %zu, not %zu",
                       commands, options->names.count);
    if (options->step && !options->scans.count)
        return tl_fail(err, EINVAL, "--parameter-step-size needs a --parameter-scan; add one");
    return 0;
}

static bool is_used(const tl_parameter *parameter, const tl_commands_options *options,
                    const tl_strings *texts)
{
    const tl_strings *const lists[] = {texts, &options->fixture.prepare, &options->setup};
    for (size_t i = 0; i < TL_COUNT(lists); i++)
        TL_EACH(text, lists[i])
            if (tl_parameter_is_in(parameter, *text))
                return true;
    return tl_parameter_is_in(parameter, options->fixture.input) ||
           tl_parameter_is_in(parameter, options->fixture.output);
}

static int read_parameters(tl_command_set *set, const tl_strings *texts, tl_parameters *parameters,
                           tally_error *err)
{
    const tl_commands_options *options = set->options;
    const char *const *scans = options->scans.items, *const *lists = options->lists.items;
    for (size_t i = 0; i + 2 < options->scans.count; i += 3)
        if (tl_parameters_add_scan(&set->arena, parameters, scans[i], scans[i + 1], scans[i + 2],
                                   options->step, err) != 0)
            return err->code;
    for (size_t i = 0; i + 1 < options->lists.count; i += 2)
        if (tl_parameters_add_list(&set->arena, parameters, lists[i], lists[i + 1], err) != 0)
            return err->code;
    TL_EACH(parameter, parameters)
        if (!is_used(parameter, options, texts))
            return tl_fail(err, EINVAL,
                           "no command uses the parameter '%.40s'; write {%.40s} where it goes",
                           parameter->name, parameter->name);
    return 0;
}

/* `pattern` filled in, and then NAME=VALUE for each parameter that it does not show. */
static const char *with_values(tl_arena *arena, const char *pattern, const char *separator,
                               const tl_parameters *parameters, size_t combination)
{
    const char *name = tl_parameters_fill(arena, parameters, combination, pattern);
    TL_EACH(parameter, parameters)
        if (!tl_parameter_is_in(parameter, pattern))
            name = tl_arena_format(arena, "%s%s%s=%s", name, separator, parameter->name,
                                   tl_parameter_value(parameters, parameter, combination));
    return name;
}

/* `list` is of structs that start with their name. */
static const char *unused_name(tl_arena *arena, const void *list, size_t item_size,
                               const char *wanted)
{
    const char *name = wanted;
    for (int copy = 2; tl_list_find(list, item_size, name) && !arena->failed; copy++)
        name = tl_arena_format(arena, "%s #%d", wanted, copy);
    return name;
}

/* Adds the command that was written at `index`, with a benchmark for it. */
static void add_command(tl_command_set *set, const tl_strings *texts, size_t index,
                        tl_command_place place, const tl_parameters *parameters, size_t combination)
{
    tl_arena *arena = &set->arena;
    const tl_commands_options *options = set->options;
#define FILLED(text) tl_parameters_fill(arena, parameters, combination, text)
    const char *pattern = item_for(options->names.count ? &options->names : texts, index);
    tl_whole_command command = {
        unused_name(arena, &set->commands, sizeof command,
                    with_values(arena, pattern, ", ", parameters, combination)),
        FILLED(item_for(texts, index)),
        .fixture = {&set->streams, FILLED(item_for(&options->fixture.prepare, index)),
                    FILLED(options->fixture.input), FILLED(options->fixture.output), options->shell,
                    place},
        .setup = FILLED(item_for(&options->setup, index)),
        .cleanup = FILLED(item_for(&options->cleanup, index)),
        .run = &set->runs[set->has_sides ? index : 0]};
#undef FILLED
    const char *name =
        set->has_sides ? unused_name(arena, &command.run->benchmarks, sizeof *command.result,
                                     with_values(arena, "command", "/", parameters, combination))
                       : command.name;
    tl_run_benchmark *result = tl_shape_push(&tl_benchmark_shape, arena, &command.run->benchmarks);
    if (!result)
        return;
    result->name = name;
    if (parameters->count == 1 &&
        tl_parse_real(tl_parameter_value(parameters, parameters->items, combination), &result->arg))
        result->family = set->has_sides ? "command" : pattern;
    TL_APPEND(arena, &set->commands, command);
}

/* Now that the lists no longer move, this points each command at its benchmark. A shell's start is
 * part of every time, so it is used for all the commands or for none. */
static void finish_plan(tl_command_set *set)
{
    set->uses_shell = set->options->shell;
    TL_EACH(command, &set->commands)
        set->uses_shell |= needs_shell(command->text);
    TL_EACH(command, &set->commands) {
        size_t index = (size_t)(command - set->commands.items);
        command->result = &command->run->benchmarks.items[set->has_sides ? index / 2 : index];
        command->argv = split(&set->arena, command->text,
                              set->uses_shell ? tl_fixture_shell(&command->fixture) : NULL);
    }
}

static bool run_alike(const tl_whole_command *a, const tl_whole_command *b)
{
    return strcmp(a->text, b->text) == 0 &&
           tl_compare_text(a->fixture.prepare, b->fixture.prepare) == 0 &&
           tl_compare_text(a->fixture.input, b->fixture.input) == 0 &&
           tl_compare_text(a->fixture.place.directory, b->fixture.place.directory) == 0;
}

/* A tool that finishes one command before it starts the next can set each up in the same place.
 * Here that would measure the last set-up under every name. */
static int check_setups(const tl_command_set *set, tally_error *err)
{
    TL_EACH(command, &set->commands)
        for (const tl_whole_command *earlier = set->commands.items; earlier < command; earlier++)
            if (tl_compare_text(earlier->setup, command->setup) && run_alike(earlier, command))
                return tl_fail(err, EINVAL,
                               "the commands take turns, so every --setup runs first, and '%.60s' "
                               "would see only the last; use --prepare, or give each its own files",
                               command->text);
    return 0;
}

int tl_command_set_plan(tl_command_set *set, const tl_commands_options *options,
                        const tl_strings *texts, const tl_command_place places[2], tally_error *err)
{
    size_t written = places ? 2 : texts->count;
    *set = (tl_command_set){
        .options = options, .warmups = 1, .has_sides = written == 2, .streams.is_repeated = true};
    tl_run_init(&set->runs[0]);
    tl_run_init(&set->runs[1]);
    const tl_command_place ours = {0};
    tl_parameters parameters = {0};
    if (tl_fixture_warmups(&options->fixture, &set->warmups, err) ||
        check_counts(options, written, err) || read_parameters(set, texts, &parameters, err))
        return err->code;
    if (texts->count > written)
        return tl_fail(err, EINVAL, "two revisions take one command, or one each; drop the rest");
    if (written < 2 && !parameters.count)
        return tl_fail(err, EINVAL,
                       "too few commands; give two or more, each in quotes, or measure one with "
                       "`tally stat --reps 10`");
    for (size_t combination = 0; combination < tl_parameters_combinations(&parameters);
         combination++)
        for (size_t i = 0; i < written; i++)
            add_command(set, texts, i, places ? places[i] : ours, &parameters, combination);
    if (!set->arena.failed)
        finish_plan(set);
    return set->arena.failed ? tl_no_memory(err) : check_setups(set, err);
}

static bool is_same_job(const tl_whole_command *a, const char *a_text, const tl_whole_command *b,
                        const char *b_text)
{
    return tl_compare_text(a_text, b_text) == 0 &&
           tl_compare_text(a->fixture.place.directory, b->fixture.place.directory) == 0;
}

int tl_command_set_set_up(tl_command_set *set, tally_error *err)
{
    TL_EACH(command, &set->commands) {
        bool is_done = !command->setup;
        for (const tl_whole_command *earlier = set->commands.items; earlier < command; earlier++)
            is_done |= is_same_job(earlier, earlier->setup, command, command->setup);
        if (!is_done && tl_fixture_run_aside(&command->fixture, "--setup", command->setup, err))
            return err->code;
        command->is_set_up = true;
    }
    return 0;
}

void tl_command_set_clean_up(tl_command_set *set)
{
    TL_EACH(command, &set->commands) {
        bool is_done = !command->cleanup || !command->is_set_up;
        for (const tl_whole_command *earlier = set->commands.items; earlier < command; earlier++)
            is_done |= is_same_job(earlier, earlier->cleanup, command, command->cleanup);
        tally_error err;
        if (!is_done &&
            tl_fixture_run_aside(&command->fixture, "--cleanup", command->cleanup, &err))
            TL_APPEND(&set->arena, &set->warnings, tl_arena_copy(&set->arena, err.message));
    }
}

void tl_command_set_free(tl_command_set *set)
{
    tl_streams_free(&set->streams);
    tl_run_free(&set->runs[0]);
    tl_run_free(&set->runs[1]);
    tl_arena_free(&set->arena);
}
