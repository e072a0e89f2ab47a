/* Part of libtally.so, for when it was not preloaded or linked ahead of libc. After dlopen, or as
 * another library's dependency, its sigaction and signal come too late in the loader's order to
 * hide our handlers, and its prctl too late to see a seccomp filter. So the objects that are loaded
 * have their imports of libc's pointed at ours. */
#include "core/base/compiler.h"
#include "runtime/heap/rebind.h"
#include <dlfcn.h>
#include <string.h>

static const char *const names[] = {"sigaction", "signal",       "bsd_signal",
                                    "ssignal",   "sysv_signal",  "__sysv_signal",
                                    "sigset",    "siginterrupt", "prctl"};

typedef struct libc_stand_ins {
    void *ours[TL_COUNT(names)], *libcs[TL_COUNT(names)];
} libc_stand_ins;

static bool find_calls(const tl_elf_object *object, void *found)
{
    libc_stand_ins *calls = found;
    bool is_ours = tl_object_holds(object, names);
    if (is_ours || tl_object_export(object, "gnu_get_libc_version"))
        for (size_t i = 0; i < TL_COUNT(names); i++)
            (is_ours ? calls->ours : calls->libcs)[i] = tl_object_export(object, names[i]);
    return false;
}

static void *choose_ours(const tl_import *import, void *found)
{
    const libc_stand_ins *calls = found;
    for (size_t i = 0; i < TL_COUNT(names) && !import->is_own; i++)
        if (import->name[0] == names[i][0] && strcmp(import->name, names[i]) == 0)
            return !import->target || import->target == calls->libcs[i] ? calls->ours[i] : NULL;
    return NULL;
}

static bool rebind_object(const tl_elf_object *object, void *calls)
{
    tl_rebind(object, choose_ours, calls);
    return false;
}

/* If the loader's first choice is anyone's but libc's, it is ours already, or another tool's. */
__attribute__((constructor(101))) static void stand_in_late(void)
{
    TL_KEEP_ERRNO;
    if (tl_is_in_this_library(dlsym(RTLD_DEFAULT, "sigaction")))
        return;
    libc_stand_ins calls = {0};
    tl_objects_each(find_calls, &calls);
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (!calls.libcs[i] || dlsym(RTLD_DEFAULT, names[i]) != calls.libcs[i])
            return;
    tl_objects_each(rebind_object, &calls);
}
