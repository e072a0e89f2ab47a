/* Inlined calls, from the tree of scopes around an address. */
#include "core/symbols/modules.h"

enum { MAX_NESTING = 64, TAG_CLASS = 0x02, TAG_STRUCTURE = 0x13, TAG_NAMESPACE = 0x39 };

typedef struct {
    const tl_libdw *dw;
    uint64_t address;
    tl_dw_die calls[MAX_NESTING]; /* the inlined calls around it, outermost first */
    size_t count;
} search;

static bool descend(search *s, tl_dw_die *parent, unsigned depth)
{
    tl_dw_die child;
    if (depth == MAX_NESTING || s->dw->dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = s->dw->dwarf_tag(&child);
        if (s->dw->dwarf_haspc(&child, s->address) > 0) {
            if (tag == TL_DW_TAG_INLINED)
                s->calls[s->count++] = child;
            descend(s, &child, depth + 1);
            return true;
        }
        /* These have no addresses, but may hold functions that do. */
        if ((tag == TAG_NAMESPACE || tag == TAG_CLASS || tag == TAG_STRUCTURE) &&
            descend(s, &child, depth + 1))
            return true;
    } while (s->dw->dwarf_siblingof(&child, &child) == 0);
    return false;
}

static const char *text_of(const tl_libdw *dw, tl_dw_die *die, unsigned name)
{
    tl_dw_attribute attribute;
    /* cppcheck-suppress returnDanglingLifetime ; the string is the file's, not the attribute's */
    return dw->dwarf_formstring(dw->dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(const tl_libdw *dw, tl_dw_die *die, unsigned name, uint64_t *number)
{
    tl_dw_attribute attribute;
    return dw->dwarf_formudata(dw->dwarf_attr_integrate(die, name, &attribute), number) == 0;
}

static const char *callee_of(tl_symbols *symbols, tl_dw_die *call)
{
    const char *mangled = text_of(&symbols->dw, call, TL_DW_AT_LINKAGE_NAME);
    return mangled ? tl_symbols_readable(symbols, mangled)
                   : text_of(&symbols->dw, call, TL_DW_AT_NAME);
}

static tl_frame site_of(tl_symbols *symbols, tl_dw_die *unit, tl_dw_die *call)
{
    const tl_libdw *dw = &symbols->dw;
    tl_frame site = {0};
    uint64_t number;
    void *files;
    size_t file_count;
    if (number_of(dw, call, TL_DW_AT_CALL_LINE, &number))
        site.line = (unsigned)number;
    if (number_of(dw, call, TL_DW_AT_CALL_FILE, &number) &&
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
            tl_dw_die *call = &s.calls[--s.count];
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
