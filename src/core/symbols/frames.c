/* Inlined calls, from the tree of scopes around an address. */
#include "core/symbols/modules.h"

enum { MAX_NESTING = 64 };

typedef struct {
    const tl_libdw *dw;
    uint64_t address;
    Dwarf_Die calls[MAX_NESTING]; /* the inlined calls around it, outermost first */
    size_t count;
} search;

static bool descend(search *s, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || s->dw->dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = s->dw->dwarf_tag(&child);
        if (s->dw->dwarf_haspc(&child, s->address) > 0) {
            if (tag == DW_TAG_inlined_subroutine)
                s->calls[s->count++] = child;
            descend(s, &child, depth + 1);
            return true;
        }
        /* These have no addresses, but may hold functions that do. */
        if ((tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type) &&
            descend(s, &child, depth + 1))
            return true;
    } while (s->dw->dwarf_siblingof(&child, &child) == 0);
    return false;
}

static const char *text_of(const tl_libdw *dw, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    /* cppcheck-suppress returnDanglingLifetime ; the string is the file's, not the attribute's */
    return dw->dwarf_formstring(dw->dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(const tl_libdw *dw, Dwarf_Die *die, unsigned name, uint64_t *number)
{
    Dwarf_Attribute attribute;
    return dw->dwarf_formudata(dw->dwarf_attr_integrate(die, name, &attribute), number) == 0;
}

static const char *callee_of(tl_symbols *symbols, Dwarf_Die *call)
{
    const char *mangled = text_of(&symbols->dw, call, DW_AT_linkage_name);
    return mangled ? tl_symbols_readable(symbols, mangled)
                   : text_of(&symbols->dw, call, DW_AT_name);
}

static tl_frame site_of(tl_symbols *symbols, Dwarf_Die *unit, Dwarf_Die *call)
{
    const tl_libdw *dw = &symbols->dw;
    tl_frame site = {0};
    uint64_t number;
    Dwarf_Files *files;
    size_t file_count;
    if (number_of(dw, call, DW_AT_call_line, &number))
        site.line = (unsigned)number;
    if (number_of(dw, call, DW_AT_call_file, &number) &&
        dw->dwarf_getsrcfiles(unit, &files, &file_count) == 0)
        site.file =
            tl_symbols_source(symbols, unit, dw->dwarf_filesrc(files, (size_t)number, NULL, NULL));
    return site;
}

size_t tl_symbols_frames(tl_symbols *symbols, const char *module, uint64_t offset, tl_frame *frames,
                         size_t capacity)
{
    tl_frame frame = tl_symbols_find(symbols, module, offset);
    const char *outermost = frame.function;
    const tl_module *opened = tl_module_get(symbols, module);
    search s = {.dw = &symbols->dw, .address = opened ? offset - opened->bias : 0};
    const tl_range *unit = opened ? tl_range_find(&opened->units, s.address) : NULL;
    size_t count = 0;
    if (unit) {
        descend(&s, unit->unit, 0);
        while (s.count > 0 && count < capacity) {
            Dwarf_Die *call = &s.calls[--s.count];
            frame.function = callee_of(symbols, call);
            frames[count++] = frame;
            frame = site_of(symbols, unit->unit, call);
        }
    }
    frame.function = outermost;
    if (count < capacity)
        frames[count++] = frame;
    return count;
}
