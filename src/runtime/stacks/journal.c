/* The modules that a journal's frames lie in. */
#include "runtime/stacks/journal.h"

#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The path is made in place, since a signal handler may have little stack. */
static uint32_t add_module(tl_journal *journal, const char *name, uint32_t hash)
{
    TL_KEEP_ERRNO;
    size_t length = strlen(name), room = name[0] == '/' ? 0 : PATH_MAX;
    tl_module_entry *module = tl_journal_add(journal, sizeof *module + room + length + 1);
    if (!module)
        return 0;
    long lead = 0;
    if (!length)
        lead = readlink("/proc/self/exe", module->path, room);
    else if (room && (lead = syscall(SYS_getcwd, module->path, room)) > 0)
        module->path[lead - 1] = '/';
    module->name_at = lead > 0 ? (uint32_t)lead : 0;
    memcpy(module->path + module->name_at, name, length + 1);
    module->stamp = tl_file_stamp(module->path);
    tl_journal_publish(journal, &module->entry, TL_ENTRY_MODULE, hash);
    return tl_journal_offset(journal, module);
}

/* The name is compared each time, since dlclose lets another library take the same address. */
uint32_t tl_journal_module(tl_journal *journal, const tl_object *object)
{
    const char *name = object->name ? object->name : "";
    uint32_t hash = (uint32_t)tl_mix(0, (uintptr_t)object->index - object->bias);
    const tl_module_entry *module;
    for (uint32_t at = tl_journal_first(journal, hash); at; at = module->entry.next) {
        module = tl_journal_at(journal, at);
        if (module->entry.kind == TL_ENTRY_MODULE && module->entry.hash == hash &&
            strcmp(module->path + module->name_at, name) == 0)
            return at;
    }
    return add_module(journal, name, hash);
}
