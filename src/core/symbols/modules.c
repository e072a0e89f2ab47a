#include "core/symbols/modules.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int compare_ranges(const void *left, const void *right)
{
    const tl_range *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank - b->rank;
    return a->name && b->name ? strcmp(b->name, a->name) : 0;
}

static void sort_ranges(tl_ranges *ranges)
{
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof(tl_range), compare_ranges);
}

tl_range *tl_range_find(const tl_ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < ranges->items[low - 1].end ? &ranges->items[low - 1] : NULL;
}

/* Of aliases such as malloc, __libc_malloc and __GI___libc_malloc, the one that people call. */
static int rank_of(const char *name, const Elf64_Sym *symbol)
{
    int is_local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
    int is_obsolete = strchr(name, '@') && !strstr(name, "@@");
    return -4 * (int)strspn(name, "_") - 16 * is_obsolete - is_local;
}

static void list_functions(tl_symbols *symbols, tl_module *module)
{
    int count = symbols->dw.dwfl_module_getsymtab(module->handle);
    for (int i = 1; i < count; i++) {
        Elf64_Sym symbol;
        uint64_t address;
        uint32_t section;
        const char *name = symbols->dw.dwfl_module_getsym_info(module->handle, i, &symbol, &address,
                                                               &section, NULL, NULL);
        if (!name || !*name || section == SHN_UNDEF || !symbol.st_size)
            continue;
        int type = ELF64_ST_TYPE(symbol.st_info);
        if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE)
            TL_APPEND(
                &symbols->arena, &module->functions,
                {address, address + symbol.st_size, name, NULL, rank_of(name, &symbol), false});
    }
    sort_ranges(&module->functions);
}

static void list_units(tl_symbols *symbols, tl_module *module)
{
    const tl_libdw *dw = &symbols->dw;
    for (Dwarf_Die *unit = NULL;
         (unit = dw->dwfl_module_nextcu(module->handle, unit, &module->bias));) {
        uint64_t base, start, end;
        for (ptrdiff_t at = 0; (at = dw->dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
            if (start && start < end) /* code that the linker dropped is left at 0 */
                TL_APPEND(&symbols->arena, &module->units,
                          {.start = start, .end = end, .unit = unit});
    }
    sort_ranges(&module->units);
}

static void open_module(tl_symbols *symbols, tl_module *module)
{
    tl_libdw *dw = &symbols->dw;
    struct stat about;
    if (stat(module->path, &about) != 0 || !tl_libdw_has_room(dw, (uint64_t)about.st_size))
        return;
    module->session = dw->dwfl_begin(&tl_libdw_local_callbacks);
    if (!module->session)
        return;
    module->handle = dw->dwfl_report_elf(module->session, module->path, module->path, -1, 0, true);
    dw->dwfl_report_end(module->session, NULL, NULL);
    if (!module->handle)
        return;
    void **user;
    dw->dwfl_module_info(module->handle, &user, NULL, NULL, NULL, NULL, NULL, NULL);
    *user = &symbols->dw;
    list_functions(symbols, module);
    list_units(symbols, module);
}

tl_module *tl_module_get(tl_symbols *symbols, const char *path)
{
    enum { LOOKUPS_PER_CHECK = 64 };
    if (!symbols->has_libdw || symbols->dw.is_starved ||
        (++symbols->lookups % LOOKUPS_PER_CHECK == 0 && !tl_libdw_has_room(&symbols->dw, 0)))
        return NULL;
    tl_module *module = symbols->modules.count ? &symbols->modules.items[symbols->latest] : NULL;
    if (module && strcmp(module->path, path) != 0)
        module = TL_FIND(&symbols->modules, path);
    if (!module) {
        module = TL_PUSH(&symbols->arena, &symbols->modules);
        if (!module)
            return NULL;
        module->path = tl_arena_copy(&symbols->arena, path);
        open_module(symbols, module);
    }
    symbols->latest = (size_t)(module - symbols->modules.items);
    return module->handle ? module : NULL;
}
