#include "core/run/origin.h"
#include <sys/sysctl.h>

static bool is_set(const char *name)
{
    int value = 0;
    return sysctlbyname(name, &value, &(size_t){sizeof value}, NULL, 0) == 0 && value;
}

void tl_machine_add_details(tl_arena *arena, tl_machine *machine)
{
    char brand[128] = "";
    if (sysctlbyname("machdep.cpu.brand_string", brand, &(size_t){sizeof brand - 1}, NULL, 0) == 0)
        machine->cpu = tl_arena_format(arena, "%s%s", brand,
                                       is_set("sysctl.proc_translated") ? " (under Rosetta)" : "");
    machine->virtual_machine = is_set("kern.hv_vmm_present");
}
