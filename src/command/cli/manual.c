#include "command/cli/manual.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define PURPOSE "tells you what a piece of code costs"

typedef void flag_writer(tl_text *out, const tl_flag *flag);

static void each_flag(tl_text *out, const tl_flag *flags, flag_writer *write)
{
    for (const tl_flag *flag = flags; flag->name || flag->table; flag++) {
        if (flag->table)
            each_flag(out, flag->table, write);
        else
            write(out, flag);
    }
}

static void put_usage(tl_text *out, const tl_command *command, const char *first, const char *later)
{
    for (const char *form = command->usage; form;) {
        int length = (int)strcspn(form, "\n");
        tl_text_format(out, "%stally %s %.*s\n", form == command->usage ? first : later,
                       command->name, length, form);
        form = form[length] ? form + length + 1 : NULL;
    }
}

void tl_help_overview(tl_text *out, const tl_command *const *commands)
{
    tl_text_put(out, "tally " PURPOSE ".\n\nusage: tally COMMAND [FLAGS]\n\n");
    for (; *commands; commands++)
        tl_text_format(out, "  %-9s %s\n", (*commands)->name, (*commands)->summary);
    tl_text_put(out, "\n`tally COMMAND --help` says more.\n");
}

void tl_help_command(tl_text *out, const tl_command *command)
{
    put_usage(out, command, "usage: ", "       ");
    tl_text_format(out, "\n%s.\n\n", command->summary);
    tl_flags_help(command->flags, out);
    if (command->details)
        tl_text_format(out, "\n%s\n", command->details);
}

static void put_roff(tl_text *out, const char *text)
{
    static const char *const escapes[] = {
        ['-'] = "\\-", ['\\'] = "\\e", ['\''] = "\\(aq", ['\n'] = "\n\\&"};
    tl_text_put(out, "\\&");
    for (; *text; text++) {
        const char *escape = (unsigned char)*text < TL_COUNT(escapes) ? escapes[(int)*text] : NULL;
        tl_text_add(out, escape ? escape : text, escape ? strlen(escape) : 1);
    }
    tl_text_put(out, "\n");
}

static void put_roff_flag(tl_text *out, const tl_flag *flag)
{
    char usage[128];
    tl_format(usage, sizeof usage, "--%s %s", flag->name,
              flag->placeholder ? flag->placeholder : "");
    tl_text_put(out, ".TP\n.B ");
    put_roff(out, usage);
    put_roff(out, flag->help);
}

static void put_command_page(tl_text *out, const tl_command *command)
{
    tl_text usage = {0};
    put_usage(&usage, command, "", "");
    tl_text_format(out,
                   ".TH TALLY-%s 1 \"\" \"tally " TL_VERSION
                   "\"\n.SH NAME\ntally-%s \\- %s\n.SH SYNOPSIS\n.nf\n",
                   command->name, command->name, command->summary);
    put_roff(out, tl_text_string(&usage));
    tl_text_put(out, ".fi\n.SH OPTIONS\n");
    each_flag(out, command->flags, put_roff_flag);
    put_roff_flag(out, &(tl_flag){"help", .help = "explain the command"});
    if (command->details) {
        tl_text_put(out, ".SH NOTES\n.nf\n");
        put_roff(out, command->details);
        tl_text_put(out, ".fi\n");
    }
    tl_text_put(out, ".SH SEE ALSO\n.BR tally (1)\n");
    tl_text_free(&usage);
}

static void put_main_page(tl_text *out, const tl_command *const *commands)
{
    tl_text_put(out, ".TH TALLY 1 \"\" \"tally " TL_VERSION "\"\n.SH NAME\ntally \\- " PURPOSE "\n"
                     ".SH SYNOPSIS\n.B tally\nCOMMAND [FLAGS]\n.SH COMMANDS\n");
    for (; *commands; commands++)
        tl_text_format(out, ".TP\n.BR tally\\-%s (1)\n%s.\n", (*commands)->name,
                       (*commands)->summary);
    tl_text_put(
        out, ".SH EXIT STATUS\n0 if all is well; 1 for a regression, a broken budget or a failed\n"
             "benchmark; 2 for bad usage or input.\nstat and record pass on their command's.\n"
             ".SH SEE ALSO\nThe manual, in share/doc/tally/docs.\n");
}

static void put_bash_flag(tl_text *out, const tl_flag *flag)
{
    tl_text_format(out, " --%s", flag->name);
}

static void put_bash(tl_text *out, const tl_command *const *commands)
{
    tl_text_put(out, "_tally() {\n  local word=${COMP_WORDS[COMP_CWORD]} choices=\n  case "
                     "$COMP_CWORD:${COMP_WORDS[1]} in\n  1:*) choices='");
    for (const tl_command *const *command = commands; *command; command++)
        tl_text_format(out, "%s ", (*command)->name);
    tl_text_put(out, "--help --version' ;;\n");
    for (; *commands; commands++) {
        tl_text_format(out, "  *:%s) [[ $word == -* ]] && choices='--help", (*commands)->name);
        each_flag(out, (*commands)->flags, put_bash_flag);
        tl_text_put(out, "' ;;\n");
    }
    tl_text_put(out, "  esac\n  mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n}\n"
                     "complete -o default -F _tally tally\n");
}

/* Within single quotes, in a description that brackets or a colon would end. */
static void put_zsh_text(tl_text *out, const char *text)
{
    for (; *text; text++) {
        tl_text_put(out, *text == '\'' ? "'\\'" : "");
        tl_text_put(out, strchr("[]:", *text) ? "\\" : "");
        tl_text_add(out, text, 1);
    }
}

static void put_zsh_flag(tl_text *out, const tl_flag *flag)
{
    tl_text_format(out, " \\\n    '*--%s[", flag->name);
    put_zsh_text(out, flag->help);
    tl_text_put(out, flag->type == TL_FLAG_SWITCH ? "]'" : "]:value:_files'");
}

static void put_zsh(tl_text *out, const tl_command *const *commands)
{
    tl_text_put(out, "#compdef tally\nif (( CURRENT == 2 )); then\n  local -a names=(\n");
    for (const tl_command *const *command = commands; *command; command++) {
        tl_text_format(out, "    '%s:", (*command)->name);
        put_zsh_text(out, (*command)->summary);
        tl_text_put(out, "'\n");
    }
    tl_text_put(out, "  )\n  _describe command names\n  return\nfi\nshift words\n(( CURRENT-- "
                     "))\ncase $words[1] in\n");
    for (; *commands; commands++) {
        tl_text_format(out, "  %s) _arguments -S '*:file:_files'", (*commands)->name);
        each_flag(out, (*commands)->flags, put_zsh_flag);
        tl_text_put(out, " ;;\n");
    }
    tl_text_put(out, "esac\n");
}

/* Saves the text, and empties it for the next file. */
static int save(tl_text *text, const char *directory, const char *folder, const char *name,
                tally_error *err)
{
    char path[PATH_MAX];
    tl_format(path, sizeof path, "%s/%s", directory, folder);
    mkdir(path, 0777);
    tl_format(path, sizeof path, "%s/%s/%s", directory, folder, name);
    int status = tl_file_save(path, text, 0666, err);
    tl_text_free(text);
    return status;
}

int tl_manual_write(const char *directory, const tl_command *const *commands, tally_error *err)
{
    static const struct {
        void (*put)(tl_text *, const tl_command *const *);
        const char *folder, *name;
    } files[] = {{put_main_page, "man1", "tally.1"},
                 {put_bash, "bash", "tally"},
                 {put_zsh, "zsh", "_tally"}};
    tl_text text = {0};
    int status = 0;
    for (size_t i = 0; i < TL_COUNT(files) && !status; i++) {
        files[i].put(&text, commands);
        status = save(&text, directory, files[i].folder, files[i].name, err);
    }
    for (; *commands && !status; commands++) {
        char name[64];
        tl_format(name, sizeof name, "tally-%s.1", (*commands)->name);
        put_command_page(&text, *commands);
        status = save(&text, directory, "man1", name, err);
    }
    return status;
}
