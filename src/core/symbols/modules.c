#include "core/symbols/modules.h"

#include "core/base/sort.h"
#include "core/symbols/vdso.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
    size_t begun = tl_count_up_to(ranges->items, ranges->count, sizeof(tl_range), address);
    return begun && address < ranges->items[begun - 1].end ? &ranges->items[begun - 1] : NULL;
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
    const char *source = NULL; /* a file's symbol comes before those of its static functions */
    for (int i = 1; i < count; i++) {
        Elf64_Sym symbol;
        uint64_t address;
        uint32_t section;
        const char *name = symbols->dw.dwfl_module_getsym_info(module->handle, i, &symbol, &address,
                                                               &section, NULL, NULL);
        if (!name)
            continue;
        int type = ELF64_ST_TYPE(symbol.st_info);
        if (type == STT_FILE)
            source = *name ? name : NULL;
        if (!*name || section == SHN_UNDEF || !symbol.st_size ||
            (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
            continue;
        TL_APPEND(&symbols->arena, &module->functions,
                  {.start = address,
                   .end = address + symbol.st_size,
                   .name = name,
                   .source = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ? source : NULL,
                   .rank = rank_of(name, &symbol)});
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

bool tl_module_repeats_name(tl_symbols *symbols, tl_module *module, const char *name)
{
    if (!module->names.arena) {
        module->names.arena = &symbols->arena;
        TL_EACH(function, &module->functions) {
            unsigned *count = TL_INDEXED(&module->names, &module->name_counts, function->name, 0);
            if (count)
                ++*count;
        }
    }
    const unsigned *count = TL_INDEXED(&module->names, &module->name_counts, name, 0);
    return count && *count > 1;
}

/* On x86-64, some of the vDSO's functions only jump to one whose symbol was stripped. */
static void name_jump_targets(tl_symbols *symbols, tl_module *module)
{
    enum { JUMP = 0xe9, JUMP_SIZE = 5, ENDBR_SIZE = 4 };
    if (tl_vdso_image()->e_machine != EM_X86_64)
        return;
    for (size_t i = 0, count = module->functions.count; i < count; i++) {
        tl_range stub = module->functions.items[i];
        uint64_t size = stub.end - stub.start;
        if ((size != JUMP_SIZE && size != ENDBR_SIZE + JUMP_SIZE) ||
            stub.end > tl_vdso_image()->e_shoff)
            continue;
        const uint8_t *jump = (const uint8_t *)tl_vdso_image() + stub.end - JUMP_SIZE;
        int32_t distance;
        memcpy(&distance, jump + 1, sizeof distance);
        stub.start = stub.end + (uint64_t)(int64_t)distance;
        stub.end = tl_module_unwind_range(&symbols->dw, module, stub.start).end;
        if (*jump == JUMP)
            TL_APPEND(&symbols->arena, &module->functions, stub);
    }
    sort_ranges(&module->functions);
}

/* Debug files are looked for beside `home`, with its links followed. */
static void open_module(tl_symbols *symbols, tl_module *module, const char *home)
{
    tl_libdw *dw = &symbols->dw;
    bool is_vdso = strcmp(module->path, TL_VDSO) == 0;
    int fd = is_vdso ? tl_vdso_open() : open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat about;
    if (fd < 0)
        return;
    if (fstat(fd, &about) == 0 && tl_libdw_has_room(dw, (uint64_t)about.st_size))
        module->session = dw->dwfl_begin(&tl_libdw_local_callbacks);
    if (module->session) {
        char *real = realpath(home, NULL);
        module->handle =
            dw->dwfl_report_elf(module->session, home, real ? real : home, fd, 0, true);
        dw->dwfl_report_end(module->session, NULL, NULL);
        free(real);
    }
    if (!module->handle) { /* otherwise the descriptor is libdw's */
        close(fd);
        return;
    }
    void **user;
    dw->dwfl_module_info(module->handle, &user, NULL, NULL, NULL, NULL, NULL, NULL);
    *user = &symbols->dw;
    list_functions(symbols, module);
    if (is_vdso)
        name_jump_targets(symbols, module);
    list_units(symbols, module);
}

static tl_module *add_module(tl_symbols *symbols, const char *path, const char *home)
{
    tl_module *module = TL_PUSH(&symbols->arena, &symbols->modules);
    if (module) {
        module->path = tl_arena_copy(&symbols->arena, path);
        open_module(symbols, module, home);
    }
    return module;
}

void tl_symbols_skip_debug_packages(tl_symbols *symbols)
{
    symbols->dw.skips_packages = true;
}

void tl_symbols_note_copy(tl_symbols *symbols, const char *copy, const char *original)
{
    if (symbols->has_libdw && !TL_FIND(&symbols->modules, copy))
        add_module(symbols, copy, original);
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
    if (!module && !(module = add_module(symbols, path, path)))
        return NULL;
    symbols->latest = (size_t)(module - symbols->modules.items);
    return module->handle ? module : NULL;
}
