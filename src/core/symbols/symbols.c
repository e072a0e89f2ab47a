#include "core/symbols/symbols.h"

#include "core/base/library.h"
#include "core/base/strings.h"
#include "core/symbols/modules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

int tl_symbols_open(tl_symbols **symbols)
{
    *symbols = tl_map(sizeof **symbols);
    if (!*symbols)
        return -ENOMEM;
    (*symbols)->has_libdw = tl_libdw_load(&(*symbols)->dw, &(*symbols)->absence) == 0;
    return 0;
}

void tl_symbols_close(tl_symbols *symbols)
{
    if (!symbols)
        return;
    TL_EACH(module, &symbols->modules)
        symbols->dw.dwfl_end(module->session);
    tl_arena_free(&symbols->arena);
    tl_unmap(symbols, sizeof *symbols);
}

const char *tl_symbols_why(const tl_symbols *symbols)
{
    if (symbols->dw.is_starved)
        return "there is too little memory to read them; raise ulimit -v";
    return symbols->has_libdw ? NULL : symbols->absence.message;
}

static char *demangle(tl_symbols *symbols, const char *name)
{
    /* The demangler takes any type's code too, and would turn a C function `f` into `float`. */
    if (strncmp(name, "_Z", 2) != 0)
        return NULL;
    const tl_symbol wanted = {"__cxa_demangle", &symbols->demangle};
    if (!symbols->sought_demangler &&
        tl_library_load("libstdc++.so.6", "libstdc++6", &wanted, 1, NULL) < 0)
        symbols->demangle = NULL;
    symbols->sought_demangler = true;
    int status;
    return symbols->demangle ? symbols->demangle(name, NULL, NULL, &status) : NULL;
}

const char *tl_symbols_readable(tl_symbols *symbols, const char *name)
{
    const char *version = strchr(name, '@');
    if (version)
        name = tl_arena_format(&symbols->arena, "%.*s", (int)(version - name), name);
    char *plain = demangle(symbols, name);
    if (plain)
        name = tl_arena_copy(&symbols->arena, plain);
    free(plain);
    return name;
}

const char *tl_symbols_source(tl_symbols *symbols, Dwarf_Die *unit, const char *file)
{
    if (!file || file[0] == '/')
        return file;
    if (file != symbols->latest_file) {
        Dwarf_Attribute attribute;
        const char *folder = symbols->dw.dwarf_formstring(
            symbols->dw.dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
        symbols->latest_file = file;
        symbols->latest_path = folder && folder[0] == '/'
                                   ? tl_arena_format(&symbols->arena, "%s/%s", folder, file)
                                   : file;
    }
    return symbols->latest_path;
}

static const char *find_function(tl_symbols *symbols, const tl_module *module, uint64_t offset)
{
    tl_range *function = tl_range_find(&module->functions, offset);
    if (!function)
        return NULL;
    if (!function->is_readable)
        function->name = tl_symbols_readable(symbols, function->name);
    function->is_readable = true;
    return function->name;
}

tl_frame tl_symbols_find(tl_symbols *symbols, const char *module, uint64_t offset)
{
    const tl_module *opened = tl_module_get(symbols, module);
    if (!opened)
        return (tl_frame){0};
    tl_frame frame = {.function = find_function(symbols, opened, offset)};
    const tl_range *unit = tl_range_find(&opened->units, offset - opened->bias);
    Dwarf_Line *row = unit ? symbols->dw.dwarf_getsrc_die(unit->unit, offset - opened->bias) : NULL;
    int line = 0;
    if (row && symbols->dw.dwarf_lineno(row, &line) == 0) {
        frame.file =
            tl_symbols_source(symbols, unit->unit, symbols->dw.dwarf_linesrc(row, NULL, NULL));
        frame.line = (unsigned)line;
    }
    return frame;
}

const char *tl_symbols_label(tl_symbols *symbols, const char *module, uint64_t offset)
{
    const char *label =
        tl_arena_format(&symbols->arena, "%s+0x%" PRIx64, tl_base_name(module), offset);
    return *label ? label : NULL;
}

/* .eh_frame_hdr, in the encodings that linkers write. Its addresses are relative to itself. */
typedef struct {
    uint8_t encodings[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start, entry;
    } functions[];
} unwind_index;

static const unwind_index *find_index(const tl_libdw *dw, const tl_module *module,
                                      uint64_t *address)
{
    uint64_t bias;
    size_t count = 0, size = 0;
    Elf *elf = dw->dwfl_module_getelf(module->handle, &bias);
    const char *file = elf ? dw->elf_rawfile(elf, &size) : NULL;
    if (!file || dw->elf_getphdrnum(elf, &count) != 0)
        return NULL;
    for (int i = 0; i < (int)count; i++) {
        Elf64_Phdr s;
        if (!dw->gelf_getphdr(elf, i, &s) || s.p_type != PT_GNU_EH_FRAME || s.p_offset % 4 ||
            s.p_offset > size || s.p_filesz > size - s.p_offset ||
            s.p_filesz < sizeof(unwind_index))
            continue;
        const unwind_index *index = (const unwind_index *)(const void *)(file + s.p_offset);
        *address = s.p_vaddr;
        if (memcmp(index->encodings, "\x01\x1b\x03\x3b", 4) == 0 &&
            index->count <= (s.p_filesz - sizeof *index) / sizeof *index->functions)
            return index;
    }
    return NULL;
}

uint64_t tl_symbols_function_start(tl_symbols *symbols, const char *module, uint64_t offset)
{
    const tl_module *opened = tl_module_get(symbols, module);
    uint64_t base = 0, start = offset;
    const unwind_index *index = opened ? find_index(&symbols->dw, opened, &base) : NULL;
    for (size_t low = 0, high = index ? index->count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        uint64_t candidate = base + (uint64_t)(int64_t)index->functions[middle].start;
        if (candidate <= offset) {
            start = candidate;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return start;
}
