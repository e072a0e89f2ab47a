#include "measure/stat/fixture.h"

#include "core/base/format.h"

#define FLAG(...) TL_FLAG(tl_fixture_options, __VA_ARGS__)
const tl_flag tl_fixture_flags[] = {
    FLAG("warmup", TEXT, warmup, "N", "run a command N times before measuring it"),
    FLAG("prepare", TEXTS, prepare, "COMMAND", "run this, unmeasured, before every run"),
    FLAG("input", TEXT, input, "FILE", "what every run reads; - is our own input, null is none"),
    FLAG("output", TEXT, output, "WHERE", "where every run writes: a FILE, pipe, null or inherit"),
    {0},
};

int tl_fixture_warmups(const tl_fixture_options *options, uint64_t *runs, tally_error *err)
{
    if (options->warmup && !tl_parse_u64(options->warmup, runs))
        return tl_fail(err, EINVAL, "--warmup takes a whole number of runs, not '%s'",
                       options->warmup);
    return 0;
}

const char *tl_fixture_shell(const tl_fixture *fixture)
{
    return fixture->shell ? fixture->shell : "/bin/sh";
}

int tl_fixture_run_aside(const tl_fixture *fixture, const char *flag, const char *command,
                         tally_error *err)
{
    tl_child child = {.command = TL_WORDS(tl_fixture_shell(fixture), "-c", command),
                      .role = TL_CHILD_OWNED,
                      .directory = fixture->place.directory,
                      .environment = fixture->place.environment};
    if (tl_streams_open_aside(fixture->streams, fixture->output, &child, err) ||
        tl_fixture_leave(fixture, tl_child_run(&child, err), err))
        return err->code;
    return child.exit_status
               ? tl_fail(err, ECHILD, "%s '%.100s' %s; if that may happen, end it with '|| true'",
                         flag, command,
                         tl_fixture_failure(fixture, &child, &fixture->streams->arena))
               : 0;
}

int tl_fixture_enter(const tl_fixture *fixture, tl_child *child, tally_error *err)
{
    if (fixture->prepare && tl_fixture_run_aside(fixture, "--prepare", fixture->prepare, err) != 0)
        return err->code;
    child->directory = fixture->place.directory;
    child->environment = fixture->place.environment;
    return tl_streams_open(fixture->streams, fixture->input, fixture->output, child, err);
}

int tl_fixture_leave(const tl_fixture *fixture, int status, tally_error *err)
{
    int closing = tl_streams_close(fixture->streams, status ? NULL : err);
    return status ? status : closing;
}

const char *tl_fixture_failure(const tl_fixture *fixture, const tl_child *child, tl_arena *arena)
{
    const char *said = fixture->streams->last_error;
    const char *ending = child->signal
                             ? tl_arena_format(arena, "died of signal %d (%s)", child->signal,
                                               strsignal(child->signal))
                             : tl_arena_format(arena, "exited with status %d", child->exit_status);
    return *said ? tl_arena_format(arena, "%s, and said \"%s\"", ending, said) : ending;
}
