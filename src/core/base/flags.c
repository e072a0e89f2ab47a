#include "core/base/flags.h"

#include "core/base/format.h"
#include "core/base/strings.h"

enum { HELP_COLUMN = 27 };

/* On the way, it keeps in `*closest` the likeliest meaning of a name that is mistyped. */
static const tl_flag *find(const tl_flag *flags, const char *name, size_t *offset,
                           const char **closest)
{
    for (const tl_flag *flag = flags; flag->name || flag->table; flag++) {
        const tl_flag *found = NULL;
        if (flag->table)
            found = find(flag->table, name, offset, closest);
        else if (strcmp(flag->name, name) == 0)
            found = flag;
        else
            tl_suggest(name, flag->name, closest);
        if (found) {
            *offset += flag->offset;
            return found;
        }
    }
    return NULL;
}

const tl_flag *tl_flag_find(const tl_flag *flags, const char *name, size_t *offset)
{
    size_t place = 0;
    const tl_flag *flag = find(flags, name, &place, &(const char *){NULL});
    if (offset)
        *offset = place;
    return flag;
}

static int store(const tl_flag *flag, const char *text, void *value, tl_arena *arena,
                 tally_error *err)
{
    uint64_t *count = value;
    switch (flag->type) {
    case TL_FLAG_COUNT:
        if (!tl_parse_u64(text, count) || *count < 1 || *count > UINT64_C(1) << 53)
            return tl_fail(err, EINVAL, "--%s takes a whole number of at least 1, not '%s'",
                           flag->name, text);
        return 0;
    case TL_FLAG_SECONDS:
        if (!tl_parse_seconds(text, value))
            return tl_fail(err, EINVAL,
                           "--%s takes a time above zero, such as 0.5 or 200ms, not '%s'",
                           flag->name, text);
        return 0;
    case TL_FLAG_TEXTS:
    case TL_FLAG_WORDS:
        TL_APPEND(arena, (tl_strings *)value, text);
        return 0;
    default:
        *(const char **)value = text;
        return 0;
    }
}

static size_t count_values(const tl_flag *flag)
{
    size_t count = 1;
    for (const char *at = flag->placeholder; flag->type == TL_FLAG_WORDS && *at; at++)
        count += *at == ' ';
    return count;
}

/* Parses the flag at **argv, and steps over any values that are separate words. */
static int parse_flag(const tl_flag *flags, char ***argv, void *options, tl_arena *arena,
                      tally_error *err)
{
    const char *word = **argv, *equals = strchr(word, '=');
    const char *start = word + (word[1] == '-' ? 2 : 1);
    char name[64];
    tl_format(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    size_t offset = 0;
    const char *closest = NULL;
    const tl_flag *flag = find(flags, name, &offset, &closest);
    void *value = (char *)options + offset;
    if (!flag && closest)
        return tl_fail(err, EINVAL, "unknown flag '%s'; did you mean --%s?", word, closest);
    if (!flag)
        return tl_fail(err, EINVAL, "unknown flag '%s'; --help lists the flags", word);
    if (flag->type == TL_FLAG_SWITCH) {
        *(bool *)value = true;
        return equals ? tl_fail(err, EINVAL, "--%s takes no value; drop '%s'", name, equals) : 0;
    }
    if (flag->type == TL_FLAG_MODE)
        return store(flag, equals ? equals + 1 : "", value, arena, err);
    int status = 0;
    size_t count = count_values(flag);
    for (size_t i = 0; i < count && !status; i++) {
        bool is_attached = equals && i == 0;
        const char *text = is_attached ? equals + 1 : (*argv)[1];
        if (!text || (!is_attached && tl_starts_with(text, "--")))
            return tl_fail(err, EINVAL, "--%s needs %s: --%s %s", name,
                           count > 1 ? "more values" : "a value", name, flag->placeholder);
        *argv += !is_attached;
        status = store(flag, text, value, arena, err);
    }
    return status;
}

int tl_flags_parse(const tl_flag *flags, char **argv, void *options, tl_arguments *arguments,
                   tally_error *err)
{
    int status = 0;
    for (; *argv && !status && !arguments->command; argv++) {
        if (strcmp(*argv, "--") == 0)
            arguments->command = argv + 1;
        else if (strcmp(*argv, "--help") == 0 || strcmp(*argv, "-h") == 0)
            arguments->help = true;
        else if ((*argv)[0] == '-' && (*argv)[1])
            status = parse_flag(flags, &argv, options, &arguments->arena, err);
        else if (arguments->word_starts_command)
            arguments->command = argv;
        else
            TL_APPEND(&arguments->arena, &arguments->words, *argv);
    }
    return arguments->arena.failed ? tl_no_memory(err) : status;
}

void tl_flags_help(const tl_flag *flags, tl_text *out)
{
    for (const tl_flag *flag = flags; flag->name || flag->table; flag++) {
        if (flag->table) {
            tl_flags_help(flag->table, out);
            continue;
        }
        char usage[64];
        tl_format(usage, sizeof usage, "--%s%s%s", flag->name,
                  flag->type == TL_FLAG_MODE ? "" : " ",
                  flag->placeholder ? flag->placeholder : "");
        tl_text_format(out, "  %-*s %s\n", HELP_COLUMN - 3, usage, flag->help);
    }
}
