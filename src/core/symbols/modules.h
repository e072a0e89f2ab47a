/* The ELF files that have been opened, each with sorted tables of its functions and of its
 * compilation units. libdw's own look-ups are linear, and fail on some of clang's output. */
#ifndef TL_CORE_SYMBOLS_MODULES_H
#define TL_CORE_SYMBOLS_MODULES_H

#include "core/base/memory.h"
#include "core/symbols/libdw.h"
#include "core/symbols/symbols.h"

typedef struct {
    uint64_t start, end;
    const char *name; /* a function's */
    Dwarf_Die *unit;
    int rank;         /* among names for one address, the highest is shown */
    bool is_readable; /* the name has been demangled */
} tl_range;

typedef TL_LIST(tl_range) tl_ranges;

typedef struct {
    const char *path;
    Dwfl *session;
    Dwfl_Module *handle; /* NULL if the file could not be read */
    uint64_t bias;       /* an address less what the debug information calls it */
    tl_ranges functions, units;
} tl_module;

struct tl_symbols {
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

/* A source file's path, made absolute with its unit's directory. */
const char *tl_symbols_source(tl_symbols *symbols, Dwarf_Die *unit, const char *file);

#endif
