#include "core/base/compiler.h"
#include "runtime/stacks/object.h"
#include <dlfcn.h>
#include <link.h>
#include <stddef.h>

#ifdef DLFO_STRUCT_HAS_EH_DBASE

/* What comes before the loader in its own list was loaded at start-up. That part never changes. */
static bool is_permanent(const struct link_map *object)
{
    const struct link_map *map = _r_debug.r_ldbase ? _r_debug.r_map : NULL;
    while (map && map != object && map->l_addr != _r_debug.r_ldbase)
        map = map->l_next;
    return map == object || !*object->l_name;
}

bool tl_object_find(uintptr_t address, tl_object *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *object = (tl_object){(uintptr_t)found.dlfo_map_start,
                          (uintptr_t)found.dlfo_map_end,
                          found.dlfo_link_map->l_addr,
                          found.dlfo_link_map->l_name,
                          found.dlfo_eh_frame,
                          is_permanent(found.dlfo_link_map)};
    return true;
}

#else

/* Before glibc 2.35 there is only this way, which takes the loader's lock. */
static int match(struct dl_phdr_info *info, TL_UNUSED size_t size, void *result)
{
    tl_object *object = result;
    tl_object seen = {.bias = info->dlpi_addr, .name = info->dlpi_name};
    for (const ElfW(Phdr) *s = info->dlpi_phdr; s < info->dlpi_phdr + info->dlpi_phnum; s++) {
        uintptr_t start = info->dlpi_addr + s->p_vaddr;
        if (s->p_type == PT_GNU_EH_FRAME)
            seen.index = (const void *)start;
        if (s->p_type == PT_LOAD && object->start - start < s->p_memsz) {
            seen.start = start;
            seen.end = start + s->p_memsz;
        }
    }
    if (seen.end)
        *object = seen;
    return seen.end != 0;
}

bool tl_object_find(uintptr_t address, tl_object *object)
{
    *object = (tl_object){.start = address};
    return dl_iterate_phdr(match, object);
}

#endif
