#include "runtime/stacks/loaded.h"

#include "core/base/sandbox.h"
#include "core/base/strings.h"
#include "core/base/variables.h"
#include "core/symbols/copies.h"
#include "runtime/journal/journal.h"
#include <link.h>
#include <string.h>

enum { TABLE_SIZE = 4096, MOST_PROBES = 16 };

/* An entry is overwritten when another object is loaded in the same way at the same place. Writers
 * hold the loader's lock. */
static struct {
    _Atomic uint64_t key, stamp;
} table[TABLE_SIZE];

static atomic_bool started;

static uint64_t key_of(const tl_object *object)
{
    return tl_mix(tl_mix(0, object->bias), (uintptr_t)object->index) | 1;
}

/* The place that has this key, or else a free one, or else one to give up. */
static size_t place_of(uint64_t key)
{
    size_t at = key / 2 % TABLE_SIZE;
    for (int i = 1; i < MOST_PROBES && table[at].key && table[at].key != key; i++)
        at = (at + 1) % TABLE_SIZE;
    return at;
}

uint64_t tl_loaded_stamp(const tl_object *object)
{
    uint64_t key = key_of(object);
    size_t at = place_of(key);
    return table[at].key == key ? table[at].stamp : 0;
}

static uint64_t stamp_file(const char *name)
{
    char program[256];
    const char *path = *name ? name : "/proc/self/exe";
    if (!*name && tl_self_path(program, sizeof program))
        name = program;
    if (!strchr(path, '/')) /* the vDSO, which has no file */
        return 0;
    if (tl_code_is_packaged(name) || tl_starts_with(tl_base_name(name), "libtally"))
        return tl_file_stamp(path);
    /* A sandbox that lets the loader read a file may still kill us for writing one. */
    return tl_code_keep(path, tl_sandbox_is_new() ? NULL : tl_variable_get(TL_TALLY_RECORD));
}

static void note_object(const void *address)
{
    tl_object object;
    if (!tl_object_find((uintptr_t)address, &object) ||
        (object.permanent && tl_loaded_stamp(&object)))
        return;
    uint64_t key = key_of(&object);
    size_t at = place_of(key);
    table[at].stamp = stamp_file(object.name ? object.name : "");
    table[at].key = key;
}

static int note_each(struct dl_phdr_info *info, TL_UNUSED size_t size, TL_UNUSED void *unused)
{
    const ElfW(Phdr) *segment = info->dlpi_phdr, *end = segment + info->dlpi_phnum;
    while (segment < end && segment->p_type != PT_LOAD)
        segment++;
    if (segment < end)
        note_object((const void *)(info->dlpi_addr + segment->p_vaddr));
    return 0;
}

void tl_loaded_start(void)
{
    TL_KEEP_ERRNO;
    if (!atomic_exchange(&started, true))
        dl_iterate_phdr(note_each, NULL);
}

/* Other libraries' constructors run before ours, and may load plug-ins of their own. */
void tl_loaded_note(const void *address)
{
    TL_KEEP_ERRNO;
    if (started)
        note_object(address);
    else if (tl_variable_get(TL_TALLY_RECORD))
        tl_loaded_start();
}
