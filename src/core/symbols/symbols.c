#include "core/symbols/symbols.h"

#include "core/base/library.h"
#include "core/base/strings.h"
#include "core/symbols/modules.h"
#include "core/symbols/rust.h"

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
    tl_text rust = {0};
    bool is_rust = tl_demangle_rust_v0(name, &rust) || tl_demangle_rust_legacy(name, &rust);
    char *plain = is_rust ? NULL : demangle(symbols, name);
    if (is_rust || plain)
        name = tl_arena_copy(&symbols->arena, is_rust ? rust.bytes : plain);
    free(plain);
    tl_text_free(&rust);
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

static tl_frame find_function(tl_symbols *symbols, tl_module *module, uint64_t offset)
{
    tl_range *function = tl_range_find(&module->functions, offset);
    if (!function)
        return (tl_frame){.function = strcmp(module->path, TL_VDSO) == 0 ? TL_VDSO : NULL};
    if (!function->readable)
        function->readable = tl_symbols_readable(symbols, function->name);
    bool needs_file = function->source && !tl_range_find(&module->units, offset - module->bias) &&
                      tl_module_repeats_name(symbols, module, function->name);
    return (tl_frame){.function = function->readable,
                      .start_file = needs_file ? function->source : NULL,
                      .start = function->start};
}

tl_frame tl_symbols_find(tl_symbols *symbols, const char *module, uint64_t offset)
{
    tl_module *opened = tl_module_get(symbols, module);
    if (!opened)
        return (tl_frame){0};
    tl_frame frame = find_function(symbols, opened, offset);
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
