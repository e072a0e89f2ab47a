#include "core/run/origin.h"

#include "core/base/monotonic.h"
#include "core/base/self.h"
#include "core/base/strings.h"
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static const tl_field machine_fields[] = {
    TL_FIELD(tl_machine, host, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_machine, os, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_machine, kernel, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_machine, arch, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_machine, cpu, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_machine, cpus, TL_INTEGER, .merge = TL_IF_AGREED),
    TL_FIELD(tl_machine, libc, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_machine, governor, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_machine, virtual_machine, TL_BOOLEAN),
};
const tl_shape tl_machine_shape = TL_SHAPE(tl_machine, machine_fields);

static const tl_field program_fields[] = {
    TL_FIELD(tl_program, name, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_program, arguments, TL_STRINGS, .merge = TL_BY_CALLER),
    TL_FIELD(tl_program, pid, TL_INTEGER, .merge = TL_BY_CALLER),
    TL_FIELD(tl_program, date, TL_STRING, .merge = TL_LEAST),
    TL_FIELD(tl_program, compiler, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_program, tally, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_program, exit_status, TL_NUMBER, .merge = TL_BY_CALLER),
    TL_FIELD(tl_program, commit, TL_STRING, .merge = TL_IF_AGREED),
    TL_FIELD(tl_program, dirty, TL_BOOLEAN),
};
const tl_shape tl_program_shape = TL_SHAPE(tl_program, program_fields);

tl_machine *tl_machine_describe(tl_arena *arena)
{
    tl_machine *machine = tl_shape_new(&tl_machine_shape, arena);
    struct utsname system;
    if (!machine || uname(&system) != 0)
        return machine;
    machine->host = tl_arena_copy(arena, system.nodename);
    machine->os = tl_arena_copy(arena, system.sysname);
    machine->kernel = tl_arena_copy(arena, system.release);
    machine->arch = tl_arena_copy(arena, system.machine);
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    machine->cpus = cpus > 0 ? (uint64_t)cpus : 0;
    tl_machine_add_details(arena, machine);
    return machine;
}

static unsigned days_in(unsigned year, unsigned month)
{
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 ? 28U + leap : 30 + (month + month / 8) % 2;
}

/* gmtime_r would load the time zone, which allocates and takes a lock. */
static const char *today(tl_arena *arena)
{
    uint64_t seconds = tl_clock_ns(CLOCK_REALTIME) / 1000000000;
    unsigned day = (unsigned)(seconds / 86400), time = (unsigned)(seconds % 86400);
    unsigned year = 1970, month = 1;
    while (day >= days_in(year, month)) {
        day -= days_in(year, month);
        year += month == 12;
        month = month % 12 + 1;
    }
    return tl_arena_format(arena, "%u-%02u-%02uT%02u:%02u:%02uZ", year, month, day + 1, time / 3600,
                           time / 60 % 60, time % 60);
}

static void add_own_arguments(tl_arena *arena, tl_strings *arguments)
{
    tl_text all = {0};
    tl_self_arguments(&all);
    for (size_t at = 0; at < all.length; at += strlen(all.bytes + at) + 1)
        TL_APPEND(arena, arguments, tl_arena_copy(arena, all.bytes + at));
    tl_text_free(&all);
}

tl_program *tl_program_describe(tl_arena *arena, char *const *command)
{
    tl_program *program = tl_shape_new(&tl_program_shape, arena);
    if (!program)
        return NULL;
    if (!command) {
        add_own_arguments(arena, &program->arguments);
        program->pid = (uint64_t)getpid();
    }
    for (; command && *command; command++)
        TL_APPEND(arena, &program->arguments, tl_arena_copy(arena, *command));
    const char *path = program->arguments.count ? program->arguments.items[0] : tl_self_name();
    program->name = tl_base_name(path);
    program->date = today(arena);
    program->tally = TL_VERSION;
    return program;
}
