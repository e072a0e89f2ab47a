/* libdw, loaded at run time so that no host program has to link it. */
#ifndef TL_CORE_SYMBOLS_LIBDW_H
#define TL_CORE_SYMBOLS_LIBDW_H

#include "core/base/error.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdbool.h>

#define TL_LIBDW_FUNCTIONS(X)  \
    X(dwarf_attr_integrate)    \
    X(dwarf_child)             \
    X(dwarf_cu_info)           \
    X(dwarf_filesrc)           \
    X(dwarf_formstring)        \
    X(dwarf_formudata)         \
    X(dwarf_getsrc_die)        \
    X(dwarf_getsrcfiles)       \
    X(dwarf_haspc)             \
    X(dwarf_lineno)            \
    X(dwarf_linesrc)           \
    X(dwarf_ranges)            \
    X(dwarf_siblingof)         \
    X(dwarf_tag)               \
    X(dwfl_begin)              \
    X(dwfl_end)                \
    X(dwfl_module_build_id)    \
    X(dwfl_module_getelf)      \
    X(dwfl_module_getsym_info) \
    X(dwfl_module_getsymtab)   \
    X(dwfl_module_info)        \
    X(dwfl_module_nextcu)      \
    X(dwfl_report_elf)         \
    X(dwfl_report_end)         \
    X(elf_getphdrnum)          \
    X(elf_rawfile)             \
    X(gelf_getphdr)

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define TL_LIBDW_FIELD(name) __typeof__(name) *name;
    TL_LIBDW_FUNCTIONS(TL_LIBDW_FIELD)
    bool is_starved;     /* memory ran short, so nothing but dwfl_end may be called again */
    bool skips_packages; /* the system's separate debug files are not to be read */
} tl_libdw;

int tl_libdw_load(tl_libdw *dw, tally_error *err);

/* libdw exits or crashes when malloc fails, so ask this first. `file_size` is of what it is about
 * to read. Once false, it stays so. */
bool tl_libdw_has_room(tl_libdw *dw, uint64_t file_size);

/* Callbacks that look for separate debug files on this machine only. libdw's own would ask the
 * servers in DEBUGINFOD_URLS. A module's user data must point at the tl_libdw. */
extern const Dwfl_Callbacks tl_libdw_local_callbacks;

#endif
