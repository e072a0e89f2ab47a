#include "measure/gbench/flags.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/self.h"
#include "core/base/strings.h"
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_REPETITIONS = 100000 };
#define MOST_ITERATIONS 1e12
#define SWITCH "true|false"

static struct {
    const char *name, *placeholder, *value;
} flags[] = {
    {"benchmark_list_tests", SWITCH, NULL},
    {"benchmark_filter", "[-]REGEX", NULL},
    {"benchmark_min_time", "SECONDSs|ITERATIONSx", NULL},
    {"benchmark_min_warmup_time", "SECONDS", NULL},
    {"benchmark_repetitions", "N", NULL},
    {"benchmark_dry_run", SWITCH, NULL},
    {"benchmark_enable_random_interleaving", SWITCH, NULL},
    {"benchmark_report_aggregates_only", SWITCH, NULL},
    {"benchmark_display_aggregates_only", SWITCH, NULL},
    {"benchmark_format", "console|json|csv", NULL},
    {"benchmark_out", "FILE", NULL},
    {"benchmark_out_format", "json|console|csv", NULL},
    {"benchmark_color", "auto|true|false", NULL},
    {"benchmark_counters_tabular", SWITCH, NULL},
    {"benchmark_perf_counters", "EVENT,...", NULL},
    {"benchmark_context", "KEY=VALUE,...", NULL},
    {"benchmark_time_unit", "ns|us|ms|s", NULL},
    {"benchmark_tally_flags", SWITCH, NULL},
    {"v", "LEVEL", NULL},
};

const char *const tl_gbench_units[] = {"ns", "us", "ms", "s", NULL};

/* What the program has told us. */
static struct {
    tl_arena arena;
    tl_strings own_words, remarks;
    tl_context_entries context;
    char *argv[2];
} given;

_Noreturn void tl_gbench_give_up(const tally_error *err)
{
    exit(tl_main_refuse(err));
}

/* The place in the table of the first `length` bytes of `name`, or -1. */
static int find_flag(const char *name, size_t length)
{
    for (size_t i = 0; i < TL_COUNT(flags); i++)
        if (strlen(flags[i].name) == length && strncmp(flags[i].name, name, length) == 0)
            return (int)i;
    return -1;
}

const char *tally_gbench_flag(const char *name)
{
    int at = find_flag(name, strlen(name));
    if (at < 0 || flags[at].value)
        return at < 0 ? "" : flags[at].value;
    char variable[64] = "";
    for (size_t i = 0; name[i]; i++)
        variable[i] = (char)(name[i] >= 'a' ? name[i] - 'a' + 'A' : name[i]);
    const char *value = tl_environment_is_trusted() ? getenv(variable) : NULL;
    return value ? value : "";
}

void tally_gbench_set_flag(const char *name, const char *value)
{
    TL_KEEP_ERRNO;
    int at = find_flag(name, strlen(name));
    if (at >= 0)
        flags[at].value = tl_arena_copy(&given.arena, value);
}

void tally_gbench_remark(const char *message)
{
    TL_KEEP_ERRNO;
    tl_strings_add_once(&given.arena, &given.remarks, tl_arena_copy(&given.arena, message));
}

static void add_entry(tl_arena *arena, tl_context_entries *context, const char *key,
                      const char *value)
{
    if (!TL_FIND(context, key))
        TL_APPEND(arena, context, {tl_arena_copy(arena, key), tl_arena_copy(arena, value)});
    else
        tally_gbench_remark(tl_arena_format(
            arena, "the context already has '%s', so its second value, '%s', is left out", key,
            value));
}

void tally_gbench_add_context(const char *key, const char *value)
{
    TL_KEEP_ERRNO;
    add_entry(&given.arena, &given.context, key, value);
}

/* Reading the values. After an error, each of these leaves `err` as it is. */

static void reject(const char *name, tally_error *err)
{
    if (!err->code)
        tl_error_set(err, EINVAL, "--%s takes %s, not '%s'", name,
                     flags[TL_MAX(find_flag(name, strlen(name)), 0)].placeholder,
                     tally_gbench_flag(name));
}

static int place_among(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(word, words[i]) == 0)
            return i;
    return -1;
}

static int read_choice(const char *name, const char *const *words, int usual, tally_error *err)
{
    const char *text = tally_gbench_flag(name);
    int chosen = *text ? place_among(text, words) : usual;
    if (*text && chosen < 0)
        reject(name, err);
    return chosen < 0 ? usual : chosen;
}

static bool read_switch(const char *name, bool usual, tally_error *err)
{
    static const char *const off_then_on[] = {"false", "true", "no", "yes", "off", "on", "0",
                                              "1",     "f",    "t",  "n",   "y",   NULL};
    return read_choice(name, off_then_on, usual, err) % 2;
}

/* A number from 0 to `most`, which `suffix` may follow; 0 if the flag is unset. */
static double read_number(const char *name, const char *suffix, double most, bool whole,
                          tally_error *err)
{
    const char *text = tally_gbench_flag(name);
    double value = 0;
    const char *rest = *text ? tl_scan_real(text, &value) : "";
    if (rest && (!*rest || strcmp(rest, suffix) == 0) && value >= 0 && value <= most &&
        (!whole || value == (double)(uint64_t)value))
        return value;
    reject(name, err);
    return 0;
}

static void read_min_time(tl_gbench_settings *settings, tally_error *err)
{
    const char *name = "benchmark_min_time", *text = tally_gbench_flag(name);
    if (*text && text[strlen(text) - 1] == 'x') {
        settings->iterations = (uint64_t)read_number(name, "x", MOST_ITERATIONS, true, err);
        if (!settings->iterations)
            reject(name, err);
    } else if (*text) { /* 0 is as short as can be, and not the usual budget */
        double seconds = read_number(name, "s", 1e9, false, err);
        settings->min_time = TL_MAX(seconds, 1e-9);
    }
}

static void read_context(tl_gbench_settings *settings, tl_arena *arena, tally_error *err)
{
    tl_strings pairs = tl_split(arena, tally_gbench_flag("benchmark_context"), ",");
    TL_EACH(pair, &pairs) {
        const char *equals = strchr(*pair, '=');
        if (equals)
            add_entry(arena, &settings->context,
                      tl_arena_format(arena, "%.*s", (int)(equals - *pair), *pair), equals + 1);
        else
            reject("benchmark_context", err);
    }
    TL_EACH(entry, &given.context)
        add_entry(arena, &settings->context, entry->key, entry->value);
}

static void read_own_flags(tl_gbench_settings *settings, tl_arena *arena, tally_error *err)
{
    char **words = tl_arena_alloc(arena, given.own_words.count + 1, sizeof *words);
    if (!words || !given.own_words.count || err->code)
        return;
    memcpy(words, given.own_words.items, given.own_words.count * sizeof *words);
    tl_arguments arguments = {.arena = *arena};
    tl_flags_parse(tl_main_flags, words, &settings->own, &arguments, err);
    *arena = arguments.arena;
    settings->has_own_flags = true;
}

int tl_gbench_settings_read(tl_gbench_settings *settings, tl_arena *arena, tally_error *err)
{
    static const char *const formats[] = {"console", "json", "csv", NULL};
    const char *colour = tally_gbench_flag("benchmark_color"),
               *out = tally_gbench_flag("benchmark_out");
    given.argv[0] = given.argv[0] ? given.argv[0] : (char *)tl_self_name();
    err->code = 0;
    tl_gbench_settings s = {.out = *out ? out : NULL, .argv = given.argv};
    s.list = read_switch("benchmark_list_tests", false, err);
    s.dry_run = read_switch("benchmark_dry_run", false, err);
    s.report_aggregates_only = read_switch("benchmark_report_aggregates_only", false, err);
    s.display_aggregates_only = read_switch("benchmark_display_aggregates_only", false, err);
    s.tabular = read_switch("benchmark_counters_tabular", false, err);
    s.colour = *colour && strcasecmp(colour, "auto") != 0
                   ? read_switch("benchmark_color", false, err)
                   : TALLY_GBENCH_UNSET;
    s.format = read_choice("benchmark_format", formats, TALLY_GBENCH_CONSOLE, err);
    s.out_format = read_choice("benchmark_out_format", formats, TALLY_GBENCH_JSON, err);
    s.unit = read_choice("benchmark_time_unit", tl_gbench_units, TALLY_GBENCH_NS, err);
    s.min_warmup_time = read_number("benchmark_min_warmup_time", "s", 1e9, false, err);
    s.repetitions = (uint64_t)read_number("benchmark_repetitions", "", MOST_REPETITIONS, true, err);
    s.perf_counters = tl_split(arena, tally_gbench_flag("benchmark_perf_counters"), ",");
    if (!read_switch("benchmark_enable_random_interleaving", true, err))
        tally_gbench_remark("--benchmark_enable_random_interleaving=false has no effect: "
                            "benchmarks always take turns");
    read_min_time(&s, err);
    read_context(&s, arena, err);
    read_own_flags(&s, arena, err);
    s.remarks = given.remarks;
    *settings = s;
    return arena->failed || given.arena.failed ? tl_no_memory(err) : err->code;
}

tl_gbench_settings tl_gbench_settings_get(tl_arena *arena)
{
    tl_gbench_settings settings;
    tally_error err;
    if (tl_gbench_settings_read(&settings, arena, &err))
        tl_gbench_give_up(&err);
    return settings;
}

/* The command line. */

void tally_gbench_print_help(void)
{
    TL_KEEP_ERRNO;
    tl_printer printer =
        tl_main_usage("Google Benchmark's flags, each of which is also a variable in upper case:");
    for (size_t i = 0; i < TL_COUNT(flags); i++)
        tl_text_format(&printer.text, "  --%s=%s\n", flags[i].name, flags[i].placeholder);
    tl_text_put(&printer.text, "\ntally's, unless --benchmark_tally_flags=false leaves them to the "
                               "program:\n\n");
    tl_flags_help(tl_main_flags, &printer.text);
    tl_main_print(&printer, STDOUT_FILENO);
}

/* Each of these returns how many words it took from the `count` at `words`. */
static int take_googles_flag(char **words, TL_UNUSED int count)
{
    if (strncmp(*words, "--", 2) != 0)
        return 0;
    const char *name = *words + 2, *equals = strchr(name, '=');
    int at = find_flag(name, strcspn(name, "="));
    bool is_switch = at >= 0 && strstr(flags[at].placeholder, SWITCH);
    if (at < 0 || (!equals && !is_switch))
        return 0;
    const char *value = equals ? equals + 1 : "";
    tally_gbench_set_flag(flags[at].name, is_switch && !*value ? "true" : value);
    if (strcmp(flags[at].name, "v") == 0 && strcmp(value, "0") != 0)
        tally_gbench_remark("--v has no effect: tally keeps no log");
    return 1;
}

static int take_own_flag(char **words, int count)
{
    if (strncmp(*words, "--", 2) != 0)
        return 0;
    const char *name = *words + 2;
    const tl_flag *flag = tl_flag_find(
        tl_main_flags, tl_arena_format(&given.arena, "%.*s", (int)strcspn(name, "="), name), NULL);
    if (!flag)
        return 0;
    bool value_follows = flag->type != TL_FLAG_SWITCH && flag->type != TL_FLAG_MODE &&
                         !strchr(name, '=') && count > 1;
    int taken = value_follows ? 2 : 1;
    for (int i = 0; i < taken; i++)
        TL_APPEND(&given.arena, &given.own_words, tl_arena_copy(&given.arena, words[i]));
    return taken;
}

static void take_each(int *argc, char **argv, int (*take)(char **words, int count))
{
    int kept = 1;
    for (int i = 1; i < *argc;) {
        int taken = take(argv + i, *argc - i);
        if (!taken)
            argv[kept++] = argv[i++];
        i += taken;
    }
    if (kept < *argc) {
        argv[kept] = NULL;
        *argc = kept;
    }
}

void tally_gbench_initialize(int *argc, char **argv, void (*help)(void))
{
    TL_KEEP_ERRNO;
    if (!argc || *argc < 1 || !argv)
        return;
    given.argv[0] = (char *)tl_arena_copy(&given.arena, argv[0]);
    take_each(argc, argv, take_googles_flag);
    tally_error err = {0};
    if (read_switch("benchmark_tally_flags", true, &err))
        take_each(argc, argv, take_own_flag);
    for (int i = 1; i < *argc; i++) {
        if (strcmp(argv[i], "--help") == 0) {
            (help ? help : tally_gbench_print_help)();
            exit(TL_MAIN_FINE);
        }
    }
    if (err.code)
        tl_gbench_give_up(&err);
    tl_gbench_settings_get(&given.arena);
}

int tally_gbench_report_unrecognized(int argc, char **argv)
{
    TL_KEEP_ERRNO;
    for (int i = 1; i < argc; i++)
        tl_complain("unrecognized command-line flag: %s; --help lists the flags, and Google "
                    "Benchmark's take their values after =",
                    argv[i]);
    return argc > 1;
}
