/* The ELF files that have been opened, each with sorted tables of its functions and of its
 * compilation units. libdw's own look-ups are linear, and fail on some of clang's output. */
#ifndef TL_CORE_SYMBOLS_MODULES_H
#define TL_CORE_SYMBOLS_MODULES_H

#include "core/base/index.h"
#include "core/symbols/libdw.h"
#include "core/symbols/symbols.h"

/* The addresses of a function, or some of those of a compilation unit. */
typedef struct {
    uint64_t start, end;
    const char *name;     /* a function's symbol */
    const char *readable; /* the same demangled, once it has been asked for */
    const char *source;   /* the file that the symbol table gives for a static function */
    int rank;             /* among names for one address, the highest is shown */
    Dwarf_Die *unit;
} tl_range;

typedef TL_LIST(tl_range) tl_ranges;

typedef struct {
    const char *path;
    Dwfl *session;
    Dwfl_Module *handle; /* NULL if the file could not be read */
    uint64_t bias;       /* an address less what the debug information calls it */
    tl_ranges functions, units;
    tl_index names; /* these two count the functions of each name, once that has been asked */
    TL_LIST(unsigned) name_counts;
} tl_module;

struct tl_symbols {
    struct tl_scope_search *scopes; /* around the latest address */
    tl_arena arena;
    tl_libdw dw;
    tally_error absence;
    bool has_libdw, sought_demangler;
    char *(*demangle)(const char *, char *, size_t *, int *);
    TL_LIST(tl_module) modules;
    size_t latest, lookups;
    const char *latest_file, *latest_path; /* the last source file named, and its whole path */
};

/* NULL if nothing can be known of it. The pointer lasts until the next call. */
tl_module *tl_module_get(tl_symbols *symbols, const char *path);

tl_range *tl_range_find(const tl_ranges *ranges, uint64_t address);

/* Whether more than one of the module's functions has this symbol. */
bool tl_module_repeats_name(tl_symbols *symbols, tl_module *module, const char *name);

/* From the start of the function that holds an address to the start of the next, going by the
 * unwind tables. Where they do not say, it starts at `offset`, or ends at UINT64_MAX. */
tl_range tl_module_unwind_range(const tl_libdw *dw, const tl_module *module, uint64_t offset);

/* A source file's path, made absolute with its unit's directory. */
const char *tl_symbols_source(tl_symbols *symbols, Dwarf_Die *unit, const char *file);

#endif
