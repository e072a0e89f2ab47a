#include "run/origin.h"

#include "base/file.h"
#include "base/monotonic.h"
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static const tl_field machine_fields[] = {
    TL_FIELD(tl_machine, host, TL_STRING),
    TL_FIELD(tl_machine, os, TL_STRING),
    TL_FIELD(tl_machine, kernel, TL_STRING),
    TL_FIELD(tl_machine, arch, TL_STRING),
    TL_FIELD(tl_machine, cpu, TL_STRING),
    TL_FIELD(tl_machine, cpus, TL_INTEGER),
    TL_FIELD(tl_machine, libc, TL_STRING),
    TL_FIELD(tl_machine, governor, TL_STRING),
    TL_FIELD(tl_machine, virtual_machine, TL_BOOLEAN),
};
const tl_shape tl_machine_shape = TL_SHAPE(tl_machine, machine_fields);

static const tl_field program_fields[] = {
    TL_FIELD(tl_program, name, TL_STRING),        TL_FIELD(tl_program, arguments, TL_STRINGS),
    TL_FIELD(tl_program, pid, TL_INTEGER),        TL_FIELD(tl_program, date, TL_STRING),
    TL_FIELD(tl_program, compiler, TL_STRING),    TL_FIELD(tl_program, tally, TL_STRING),
    TL_FIELD(tl_program, exit_status, TL_NUMBER),
};
const tl_shape tl_program_shape = TL_SHAPE(tl_program, program_fields);

static const char *cpuinfo_value(tl_arena *arena, const char *cpuinfo, const char *key)
{
    const char *line = strstr(cpuinfo, key), *value = line ? strstr(line, ": ") : NULL;
    if (!value)
        return NULL;
    return tl_arena_format(arena, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
}

/* A cloud's processors often share one model name, so the model's numbers go with it. */
static void describe_cpu(tl_arena *arena, tl_machine *machine)
{
    char cpuinfo[4096];
    tl_file_read_line("/proc/cpuinfo", cpuinfo, sizeof cpuinfo);
    const char *name = cpuinfo_value(arena, cpuinfo, "\nmodel name");
    const char *family = cpuinfo_value(arena, cpuinfo, "\ncpu family");
    const char *model = cpuinfo_value(arena, cpuinfo, "\nmodel\t");
    const char *maker = cpuinfo_value(arena, cpuinfo, "\nCPU implementer");
    const char *part = cpuinfo_value(arena, cpuinfo, "\nCPU part");
    machine->cpu = name;
    if (name && family && model)
        machine->cpu = tl_arena_format(arena, "%s (family %s, model %s)", name, family, model);
    else if (maker && part)
        machine->cpu = tl_arena_format(arena, "Arm implementer %s, part %s", maker, part);
    machine->virtual_machine = strstr(cpuinfo, " hypervisor");
}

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
    describe_cpu(arena, machine);
    char line[64];
    if (confstr(_CS_GNU_LIBC_VERSION, line, sizeof line))
        machine->libc = tl_arena_copy(arena, line);
    if (!tl_file_read_line("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", line,
                           sizeof line))
        machine->governor = tl_arena_copy(arena, line);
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
    tl_file_read("/proc/self/cmdline", 1 << 24, &all);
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
    const char *path =
        program->arguments.count ? program->arguments.items[0] : program_invocation_name;
    program->name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    program->date = today(arena);
    program->tally = TL_VERSION;
    return program;
}
