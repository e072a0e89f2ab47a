/* Finds the subcommand, parses its flags and runs it. */
#include "command/cli/manual.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "measure/child/signals.h"
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const tl_command *const commands[] = {
    &tl_doctor_command,  &tl_events_command, &tl_stat_command,    &tl_record_command,
    &tl_report_command,  &tl_bench_command,  &tl_compare_command, &tl_ab_command,
    &tl_history_command, &tl_bisect_command, &tl_check_command,   &tl_merge_command,
    &tl_top_command,     &tl_serve_command,  &tl_mcp_command,     NULL};

static int list_commands(int fd)
{
    tl_printer printer = {0};
    tl_help_overview(&printer.text, commands);
    return tl_cli_print(&printer, fd);
}

static int explain(const tl_command *command)
{
    tl_printer printer = {0};
    tl_help_command(&printer.text, command);
    return tl_cli_print(&printer, STDOUT_FILENO);
}

static int check_words(const tl_command *command, const tl_arguments *arguments, tally_error *err)
{
    size_t count = arguments->words.count;
    bool lacks_command = command->runs_command && !command->may_lack_command &&
                         !(arguments->command && *arguments->command);
    if (count >= command->least_words && count <= command->most_words && !lacks_command)
        return 0;
    return tl_fail(err, EINVAL, "too %s arguments; usage: tally %s %.*s",
                   count > command->most_words ? "many" : "few", command->name,
                   (int)strcspn(command->usage, "\n"), command->usage);
}

/* NULL if the command has no such flag, or it was not given. */
static const char *text_of_flag(const tl_flag *flags, const char *options, const char *name)
{
    size_t offset;
    const char *text = NULL;
    if (tl_flag_find(flags, name, &offset))
        memcpy(&text, options + offset, sizeof text);
    return text;
}

static bool is_file(const char *path, const struct stat *file)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
           other.st_ino == file->st_ino;
}

static int spare_inputs(const tl_command *command, const void *options,
                        const tl_arguments *arguments, tally_error *err)
{
    const char *out = text_of_flag(command->flags, options, "out");
    struct stat file;
    if (!out || command->may_replace_input || stat(out, &file) != 0 || !S_ISREG(file.st_mode))
        return 0;
    bool is_input = is_file(text_of_flag(command->flags, options, "budgets"), &file) ||
                    is_file(text_of_flag(command->flags, options, "input"), &file);
    TL_EACH(word, &arguments->words)
        is_input |= is_file(*word, &file);
    for (char **word = arguments->command; word && *word; word++)
        is_input |= is_file(*word, &file);
    return is_input
               ? tl_fail(err, EINVAL,
                         "--out would overwrite '%s', which is an input; choose another name", out)
               : 0;
}

static int check_and_run(const tl_command *command, void *options, const tl_arguments *arguments,
                         tally_error *err)
{
    if (check_words(command, arguments, err) || spare_inputs(command, options, arguments, err))
        return err->code;
    return command->run(options, arguments, err);
}

static int run(const tl_command *command, char **argv)
{
    tally_error err;
    tl_arguments arguments = {.word_starts_command = command->runs_command};
    void *options = tl_arena_alloc(&arguments.arena, 1, command->options_size);
    int status = options ? tl_flags_parse(command->flags, argv, options, &arguments, &err)
                         : tl_no_memory(&err);
    tl_signals_take_over();
    if (!status)
        status =
            arguments.help ? explain(command) : check_and_run(command, options, &arguments, &err);
    status = status < 0 ? tl_cli_refuse(&err) : status;
    tl_arena_free(&arguments.arena);
    tl_signals_finish(status);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        list_commands(STDERR_FILENO);
        return TL_EXIT_BAD_INPUT;
    }
    const char *word = argv[1], *closest = NULL;
    bool help = !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
    if (help && argc == 2)
        return list_commands(STDOUT_FILENO);
    if (strcmp(word, "--version") == 0) {
        tl_printer printer = {0};
        tl_text_format(&printer.text, "tally %s\n", tally_version());
        return tl_cli_print(&printer, STDOUT_FILENO);
    }
    tally_error err;
    if (strcmp(word, "--write-manual") == 0 && argc == 3) /* for the build */
        return tl_manual_write(argv[2], commands, &err) ? tl_cli_refuse(&err) : TL_EXIT_FINE;
    word = help ? argv[2] : word;
    for (const tl_command *const *command = commands; *command; command++) {
        if (strcmp(word, (*command)->name) == 0)
            return help ? explain(*command) : run(*command, argv + 2);
        tl_suggest(word, (*command)->name, &closest);
    }
    if (closest)
        tl_complain("unknown command '%s'; did you mean '%s'?", word, closest);
    else
        tl_complain("unknown command '%s'; `tally --help` lists them", word);
    return TL_EXIT_BAD_INPUT;
}
