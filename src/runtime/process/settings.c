#include "runtime/process/settings.h"

#include "core/base/environment.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/pid_pattern.h"
#include "core/base/platform.h"
#include "core/base/process.h"
#include "core/base/strings.h"
#include "core/base/variables.h"
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_PERIOD = 1000000, MOST_EVENTS = 2000000 };

static tl_settings settings;
static tl_arena arena;
static const char *directory, *pattern; /* TALLY_OUT, and where it was relative to */
static uint64_t path_owner;             /* the process that may use that name as it stands */

static void refuse(tl_variable variable, const char *wanted)
{
    tl_complain("%s='%s' is ignored; it takes %s", tl_variable_name(variable),
                tl_variable_get(variable), wanted);
}

/* Whether a variable that takes one of two words has the first. */
static bool is_first_of(tl_variable variable, const char *first, const char *second)
{
    const char *value = tl_variable_get(variable);
    if (value && strcmp(value, first) != 0 && strcmp(value, second) != 0)
        refuse(variable, tl_arena_format(&arena, "%s or %s", first, second));
    return value && strcmp(value, first) == 0;
}

/* A whole number within bounds, or else the least. */
static uint64_t read_count(tl_variable variable, uint64_t least, uint64_t most, const char *wanted)
{
    const char *text = tl_variable_get(variable);
    uint64_t count;
    if (text && tl_parse_u64(text, &count) && count >= least && count <= most)
        return count;
    if (text)
        refuse(variable, wanted);
    return least;
}

static void read_interval(void)
{
    const char *text = tl_variable_get(TL_TALLY_INTERVAL);
    double seconds = 0;
    if (text && tl_parse_seconds(text, &seconds))
        settings.interval = seconds;
    else if (text)
        refuse(TL_TALLY_INTERVAL, "a time above zero, such as 0.5 or 200ms");
}

static bool is_real_time(TL_UNUSED uint64_t signal)
{
#ifdef SIGRTMIN
    return signal >= (uint64_t)SIGRTMIN && signal <= (uint64_t)SIGRTMAX;
#else
    return false;
#endif
}

static void read_signal(void)
{
    static const struct {
        const char *name;
        int number;
    } known[] = {
        {"USR1", SIGUSR1}, {"USR2", SIGUSR2}, {"HUP", SIGHUP},
        {"QUIT", SIGQUIT}, {"URG", SIGURG},   {"WINCH", SIGWINCH},
#ifdef SIGPWR
        {"PWR", SIGPWR},
#endif
    };
    const char *text = tl_variable_get(TL_TALLY_SIGNAL);
    settings.no_handlers = text && strcmp(text, "none") == 0;
    if (!text || settings.no_handlers)
        return;
    uint64_t number = 0;
    if (tl_parse_u64(text, &number) && is_real_time(number))
        settings.signal = (int)number;
    const char *name = strncasecmp(text, "SIG", strlen("SIG")) ? text : text + strlen("SIG");
    for (size_t i = 0; i < TL_COUNT(known); i++)
        if (number == (uint64_t)known[i].number || strcasecmp(name, known[i].name) == 0)
            settings.signal = known[i].number;
    if (!settings.signal)
        refuse(TL_TALLY_SIGNAL,
               TL_ON_LINUX
                   ? "none, USR1, USR2, HUP, QUIT, URG, WINCH, PWR or a real-time signal's number"
                   : "none, USR1, USR2, HUP, QUIT, URG or WINCH");
}

static void read_view(void)
{
    const char *text = tl_variable_get(TL_TALLY_REPORT);
    tl_strings words = tl_split(&arena, text ? text : "", " \t");
    if (!words.count || !TL_PUSH(&arena, &words)) /* which ends the list with NULL */
        return;
    tl_arguments arguments = {0};
    tally_error err = {0};
    if (tl_flags_parse(tl_view_flags, (char **)words.items, &settings.view, &arguments, &err) ||
        tl_view_check(&settings.view, &err) || arguments.words.count) {
        tl_complain("TALLY_REPORT is ignored: %s",
                    err.code ? err.message : "it takes the flags of tally report, such as --flat");
        settings.view = (tl_view){0};
    }
    tl_arena_free(&arguments.arena);
}

/* setenv would call malloc, before the hooks have loaded and can be told whose work it is. */
static void export_setting(const char *name, const char *value)
{
    tl_environment environment = tl_environment_from(&arena, environ);
    tl_environment_set(&environment, name, value);
    if (!arena.failed)
        environ = tl_environment_entries(&environment);
}

/* The mark in the environment tells the programs that this one starts to leave its file alone. */
static void claim_path(void)
{
    char here[PATH_MAX];
    pattern = tl_arena_copy(&arena, tl_variable_get(TL_TALLY_OUT));
    if (!pattern)
        return;
    if (!strcmp(pattern, "-"))
        pattern = "/dev/stdout";
    bool relative = pattern[0] != '/' && getcwd(here, sizeof here);
    directory = relative ? tl_arena_format(&arena, "%s/", here) : "";
    if (tl_pid_pattern_varies(pattern))
        return;
    const char *mark = tl_variable_get(TL_TALLY_OUT_OWNER),
               *colon = mark ? strchr(mark, ':') : NULL;
    const char *whole = tl_arena_format(&arena, "%s%s", directory, pattern);
    if (colon && strcmp(colon + 1, whole) == 0 &&
        tl_parse_u64(tl_arena_format(&arena, "%.*s", (int)(colon - mark), mark), &path_owner))
        return;
    path_owner = (uint64_t)getpid();
    export_setting(tl_variable_name(TL_TALLY_OUT_OWNER),
                   tl_arena_format(&arena, "%d:%s", getpid(), whole));
}

bool tl_settings_path(char path[PATH_MAX])
{
    if (!pattern)
        return false;
    size_t length = tl_format(path, PATH_MAX, "%s", directory);
    if (length >= PATH_MAX ||
        !tl_pid_pattern_expand(pattern, getpid(), path + length, PATH_MAX - length))
        return false;
    bool is_device = tl_starts_with(pattern, "/dev/") && !tl_starts_with(pattern, "/dev/shm/");
    if (!path_owner || path_owner == (uint64_t)getpid() || is_device)
        return true;
    length = strlen(path);
    return tl_format(path + length, PATH_MAX - length, ".%d", getpid()) < PATH_MAX - length;
}

static void read_all(void)
{
    TL_KEEP_ERRNO;
    settings.metrics = tl_arena_copy(&arena, tl_variable_get(TL_TALLY_METRICS));
    settings.stopped = is_first_of(TL_TALLY_SPANS, "off", "on");
    settings.keep_probing = is_first_of(TL_TALLY_BASELINE, "1", "0");
    settings.period =
        (uint32_t)read_count(TL_TALLY_SAMPLE, 1, MOST_PERIOD, "a whole number from 1 to 1000000");
    settings.timeline = read_count(TL_TALLY_TIMELINE, 0, MOST_EVENTS,
                                   "the number of events to keep, up to 2000000");
    read_interval();
    read_signal();
    read_view();
    claim_path();
}

const tl_settings *tl_settings_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_all);
    return &settings;
}
