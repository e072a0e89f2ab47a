/* Inlined calls, and where each function is defined, from the tree of scopes around an address. */
#include "core/base/strings.h"
#include "core/symbols/modules.h"

enum { MAX_NESTING = 64 };

/* It is kept from one look-up to the next, since neighbouring addresses share most of their scopes,
 * and finding a function in a large unit is slow. */
typedef struct tl_scope_search {
    const tl_libdw *dw;
    const Dwarf_Die *unit;
    uint64_t address;
    bool enters_functions;        /* even those that do not hold the address */
    Dwarf_Die found[MAX_NESTING]; /* the function and its inlined calls, outermost first */
    tl_frame frames[MAX_NESTING]; /* of the first `described`, each with the line that calls it */
    size_t count, described;
} scope_search;

/* Whether a scope that does not hold the address may have a function within it that does. */
static bool may_enclose(const scope_search *s, int tag)
{
    if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
        return s->enters_functions;
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool descend(scope_search *s, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || s->dw->dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = s->dw->dwarf_tag(&child);
        if (s->dw->dwarf_haspc(&child, s->address) > 0) {
            if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
                s->found[s->count++] = child;
            descend(s, &child, depth + 1);
            return true;
        }
        if (may_enclose(s, tag) && descend(s, &child, depth + 1))
            return true;
    } while (s->dw->dwarf_siblingof(&child, &child) == 0);
    return false;
}

/* With split DWARF the program holds only a skeleton, and the scopes are in a .dwo or .dwp file.
 * gcc puts a lambda inside the function that defines it, so a second search looks there. */
static void find_scopes(scope_search *s, Dwarf_Die *unit)
{
    size_t kept = 0;
    while (s->unit == unit && kept < s->count &&
           s->dw->dwarf_haspc(&s->found[kept], s->address) > 0)
        kept++;
    s->unit = unit;
    s->count = kept;
    s->described = TL_MIN(s->described, kept);
    s->enters_functions = false;
    if (kept) {
        descend(s, &s->found[kept - 1], (unsigned)kept);
        return;
    }
    uint8_t type = 0;
    Dwarf_Die split = {0};
    s->dw->dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    Dwarf_Die *root = type == DW_UT_skeleton && split.addr ? &split : unit;
    s->enters_functions = !descend(s, root, 0);
    if (s->enters_functions)
        descend(s, root, 0);
}

static const char *text_of(const tl_libdw *dw, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    /* cppcheck-suppress returnDanglingLifetime ; the string is the file's, not the attribute's */
    return dw->dwarf_formstring(dw->dwarf_attr_integrate(die, name, &attribute));
}

static unsigned line_of(const tl_libdw *dw, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    dw->dwarf_formudata(dw->dwarf_attr_integrate(die, name, &attribute), &line);
    return (unsigned)line;
}

/* A file's number belongs to the unit that holds the attribute, which after dwz or link-time
 * optimisation is not the unit of the code. A split unit shares its skeleton's files. */
static const char *file_of(tl_symbols *symbols, Dwarf_Die *unit, Dwarf_Die *die, unsigned name)
{
    const tl_libdw *dw = &symbols->dw;
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die holder;
    Dwarf_Files *files;
    uint8_t type;
    if (dw->dwarf_formudata(dw->dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        dw->dwarf_cu_info(attribute.cu, NULL, &type, &holder, NULL, NULL, NULL, NULL) != 0 ||
        dw->dwarf_getsrcfiles(type == DW_UT_split_compile ? unit : &holder, &files, NULL) != 0)
        return NULL;
    return tl_symbols_source(symbols, unit, dw->dwarf_filesrc(files, (size_t)number, NULL, NULL));
}

static const char *name_of(tl_symbols *symbols, Dwarf_Die *scope)
{
    const char *mangled = text_of(&symbols->dw, scope, DW_AT_linkage_name);
    mangled = mangled ? mangled : text_of(&symbols->dw, scope, DW_AT_MIPS_linkage_name);
    return mangled ? tl_symbols_readable(symbols, mangled)
                   : text_of(&symbols->dw, scope, DW_AT_name);
}

static void describe_scopes(tl_symbols *symbols, scope_search *s, Dwarf_Die *unit)
{
    for (; s->described < s->count; s->described++) {
        Dwarf_Die *scope = &s->found[s->described];
        s->frames[s->described] =
            (tl_frame){.function = name_of(symbols, scope),
                       .file = file_of(symbols, unit, scope, DW_AT_call_file),
                       .line = line_of(s->dw, scope, DW_AT_call_line),
                       .start_file = file_of(symbols, unit, scope, DW_AT_decl_file),
                       .start_line = line_of(s->dw, scope, DW_AT_decl_line)};
    }
}

size_t tl_symbols_frames(tl_symbols *symbols, const char *module, uint64_t offset, tl_frame *frames,
                         size_t capacity)
{
    tl_frame frame = tl_symbols_find(symbols, module, offset);
    const char *symbol = frame.function;
    const tl_module *opened = tl_module_get(symbols, module);
    const tl_range *range = opened ? tl_range_find(&opened->units, offset - opened->bias) : NULL;
    if (range && !symbols->scopes)
        symbols->scopes = tl_arena_alloc(&symbols->arena, 1, sizeof *symbols->scopes);
    scope_search *s = range ? symbols->scopes : NULL;
    size_t count = 0;
    if (s) {
        s->dw = &symbols->dw;
        s->address = offset - opened->bias;
        find_scopes(s, range->unit);
        describe_scopes(symbols, s, range->unit);
    }
    for (size_t depth = s ? s->count : 0; depth-- > 0 && count < capacity;) {
        const tl_frame *scope = &s->frames[depth];
        bool is_inlined = s->dw->dwarf_tag(&s->found[depth]) == DW_TAG_inlined_subroutine;
        frame.function = is_inlined || !symbol ? scope->function : symbol;
        frame.start_file = scope->start_file;
        frame.start_line = scope->start_line;
        /* After link-time optimisation, the lines are listed under the folder of the link, and the
         * definition under that of the compilation, which a prefix map may have renamed. */
        if (frame.file && frame.start_file &&
            strcmp(tl_base_name(frame.file), tl_base_name(frame.start_file)) == 0)
            frame.file = frame.start_file;
        frames[count++] = frame;
        if (!is_inlined)
            return count;
        frame = (tl_frame){.function = symbol, .file = scope->file, .line = scope->line};
    }
    if (count < capacity)
        frames[count++] = frame;
    return count;
}
