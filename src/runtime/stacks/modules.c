/* The modules that a journal's frames lie in.
 *
 * Text is compared and copied in plain loops. ThreadSanitizer sees libc's functions but not our
 * atomics, and would report races. */
#include "core/symbols/copies.h"
#include "runtime/journal/journal.h"
#include "runtime/stacks/loaded.h"
#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool has_name(const tl_module_entry *module, const char *name)
{
    const char *known = module->path + module->name_at;
    while (*name && *known == *name)
        known++, name++;
    return *known == *name;
}

/* Writes what must come before the loader's name to make a whole path, and returns its length. */
static uint32_t write_prefix(char *path, const char *name, const char *program)
{
    long length = 0;
    if (program) {
        for (; program[length]; length++)
            ((volatile char *)path)[length] = program[length];
    } else if (!*name) {
        length = readlink("/proc/self/exe", path, PATH_MAX);
    } else if (*name != '/') {
        length = syscall(SYS_getcwd, path, PATH_MAX);
        if (length > 0)
            path[length - 1] = '/';
    }
    return length > 0 ? (uint32_t)length : 0;
}

/* The path is made in place, since the caller may have little stack. */
static uint32_t add_module(tl_journal *journal, const char *name, uint64_t stamp, uint32_t hash)
{
    TL_KEEP_ERRNO;
    size_t size = 1, room = name[0] == '/' ? 0 : PATH_MAX;
    const char *program = *name ? NULL : journal->program;
    while (name[size - 1])
        size++;
    for (room = program ? 0 : room; program && program[room];)
        room++;
    tl_module_entry *module = tl_journal_add(journal, sizeof *module + room + size);
    if (!module)
        return 0;
    module->name_at = write_prefix(module->path, name, program);
    for (size_t i = 0; i < size; i++)
        ((volatile char *)module->path)[module->name_at + i] = name[i];
    module->stamp = stamp ? stamp : tl_file_stamp(module->path);
    tl_journal_publish(journal, &module->entry, TL_ENTRY_MODULE, hash);
    return tl_journal_offset(journal, module);
}

/* This is asked afresh for code that can be unloaded, since another library, or another build of
 * the same one, may have taken its address. */
uint32_t tl_journal_module(tl_journal *journal, const tl_object *object)
{
    const char *name = object->name ? object->name : "";
    uint64_t stamp = tl_loaded_stamp(object);
    uint32_t hash = (uint32_t)tl_mix(stamp, (uintptr_t)object->index - object->bias);
    const tl_module_entry *module = NULL;
    while ((module = tl_journal_find(journal, TL_ENTRY_MODULE, hash, module)))
        if (has_name(module, name))
            return tl_journal_offset(journal, module);
    return add_module(journal, name, stamp, hash);
}
