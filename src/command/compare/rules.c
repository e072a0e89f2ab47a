#include "command/compare/rules.h"

#include "core/run/metric.h"
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"

static const struct {
    const char *word;
    tl_rule_kind kind;
} verbs[] = {
    {"<=", TL_AT_MOST},
    {"≤", TL_AT_MOST},
    {"at most", TL_AT_MOST},
    {"<", TL_UNDER},
    {"under", TL_UNDER},
    {">=", TL_AT_LEAST},
    {"≥", TL_AT_LEAST},
    {"at least", TL_AT_LEAST},
    {">", TL_OVER},
    {"over", TL_OVER},
    {"==", TL_EQUAL},
    {"=", TL_EQUAL},
    {"margin", TL_MARGIN},
    {"ignore", TL_IGNORE},
    {"higher is better", TL_HIGHER_IS_BETTER},
    {"lower is better", TL_LOWER_IS_BETTER},
};

static char *skip_blanks(char *text)
{
    return text + strspn(text, BLANKS);
}

static bool take_verb(char **text, tl_rule_kind *kind)
{
    for (size_t i = 0; i < TL_COUNT(verbs); i++) {
        size_t length = strlen(verbs[i].word);
        if (strncasecmp(*text, verbs[i].word, length) != 0)
            continue;
        char next = (*text)[length];
        if (isalpha((unsigned char)verbs[i].word[0]) &&
            (isalpha((unsigned char)next) || next == '-'))
            continue;
        *kind = verbs[i].kind;
        *text = skip_blanks(*text + length);
        return true;
    }
    return false;
}

/* Backslashes stay in, for fnmatch. */
static int take_pattern(tl_arena *arena, char **text, tl_rule *rule, tally_error *err)
{
    char *start = *text, quote = *start == '"' || *start == '\'' ? *start++ : '\0', *end = start;
    for (; *end && (quote ? *end != quote : !strchr(BLANKS, *end)); end++)
        end += *end == '\\' && end[1];
    if (quote && !*end)
        return tl_fail(err, EINVAL, "a quote is not closed; add the other %c", quote);
    *text = skip_blanks(end + (quote != '\0'));
    end -= !quote && end - start > 1 && end[-1] == ':' && end[-2] != '\\';
    rule->pattern = tl_arena_format(arena, "%.*s", (int)(end - start), start);
    return 0;
}

static void cut_comment(char *text)
{
    size_t length = strcspn(text, "#");
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
}

static int parse_rule(tl_arena *arena, char *text, tl_rule *rule, tally_error *err)
{
    char *start = text;
    int status = take_pattern(arena, &text, rule, err);
    if (status)
        return status;
    cut_comment(text);
    rule->text = tl_arena_copy(arena, start);
    bool has_verb = take_verb(&text, &rule->kind);
    if (!has_verb) {
        size_t length = strcspn(text, BLANKS "<>=\xe2");
        if (memchr(text, '/', length)) /* an event, whose terms have signs of their own */
            length = strcspn(text, BLANKS "<>");
        rule->metric =
            length == 1 && *text == '*' ? NULL : tl_arena_format(arena, "%.*s", (int)length, text);
        text = skip_blanks(text + length);
        has_verb = take_verb(&text, &rule->kind);
    }
    if (!has_verb || (tl_rule_is_limit(rule) && !rule->metric) ||
        (rule->kind >= TL_IGNORE) != !*text)
        return tl_fail(err, EINVAL,
                       "cannot read '%s'; write NAME METRIC <= AMOUNT, or NAME METRIC "
                       "margin PERCENT, or NAME METRIC ignore",
                       start);
    if (rule->kind == TL_MARGIN)
        return tl_percentage_parse(text, &rule->amount.value, err);
    return rule->kind >= TL_IGNORE ? 0 : tl_quantity_parse(text, &rule->amount, err);
}

/* Pasting from a page brings no-break spaces with it. */
static void plain_spaces(char *line)
{
    for (char *at; (at = strstr(line, "\xc2\xa0"));) {
        *at = ' ';
        memmove(at + 1, at + 2, strlen(at + 1));
    }
}

int tl_rules_parse(tl_arena *arena, const char *path, const char *text, tl_rules *rules,
                   tally_error *err)
{
    for (size_t number = 1; *text && !arena->failed; number++) {
        size_t length = strcspn(text, "\r\n");
        char *line = tl_arena_alloc(arena, length + 1, 1);
        if (!line)
            break;
        plain_spaces(memcpy(line, text, length));
        text += length + (text[length] == '\r');
        text += *text == '\n';
        line = skip_blanks(line);
        if (!*line || *line == '#')
            continue;
        tl_rule rule = {.line = number};
        if (parse_rule(arena, line, &rule, err) != 0)
            return tl_fail(err, EINVAL, "%s, line %zu: %s", path, number, err->message);
        TL_APPEND(arena, rules, rule);
    }
    return arena->failed ? tl_no_memory(err) : 0;
}

bool tl_rule_names(const tl_rule *rule, const char *name)
{
    return strcmp(rule->pattern, name) == 0 || fnmatch(rule->pattern, name, FNM_CASEFOLD) == 0;
}

bool tl_rule_covers(const tl_rule *rule, const char *metric)
{
    if (!rule->metric || strcasecmp(rule->metric, metric) == 0)
        return true;
    if (tl_rule_is_limit(rule))
        return false;
    const char *dot = strchr(metric, '.');
    const tl_traits *built_in = tl_built_in_find(rule->metric);
    return fnmatch(rule->metric, metric, FNM_CASEFOLD) == 0 ||
           (dot && strcasecmp(rule->metric, dot + 1) == 0) ||
           (built_in && strcmp(built_in->name, metric) == 0);
}
