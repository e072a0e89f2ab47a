#include "core/base/file.h"
#include "core/base/strings.h"
#include "core/run/origin.h"
#include <unistd.h>

static const char *cpuinfo_value(tl_arena *arena, const char *cpuinfo, const char *key)
{
    const char *line = strstr(cpuinfo, key), *value = line ? tl_past(line, ": ") : NULL;
    return value ? tl_arena_format(arena, "%.*s", (int)strcspn(value, "\n"), value) : NULL;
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

void tl_machine_add_details(tl_arena *arena, tl_machine *machine)
{
    describe_cpu(arena, machine);
    char line[64];
    if (confstr(_CS_GNU_LIBC_VERSION, line, sizeof line))
        machine->libc = tl_arena_copy(arena, line);
    if (!tl_file_read_line("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", line,
                           sizeof line))
        machine->governor = tl_arena_copy(arena, line);
}
