/* The part of libdw that we call. It is declared here so that a build without libdw's headers
 * still finds names wherever the library is installed. These layouts are part of its ABI. */
#ifndef TL_CORE_SYMBOLS_LIBDW_H
#define TL_CORE_SYMBOLS_LIBDW_H

#include "core/base/error.h"

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *address, *unit, *abbreviation;
    long padding;
} tl_dw_die;

typedef struct {
    unsigned code, form;
    void *value, *unit;
} tl_dw_attribute;

typedef int tl_dw_find_debug(void *module, void **user, const char *name, uint64_t base,
                             const char *file, const char *link, uint32_t crc, char **found);

typedef struct {
    void *find_elf;
    tl_dw_find_debug *find_debuginfo;
    void *section_address;
    char **debuginfo_path;
} tl_dw_callbacks;

enum {
    TL_DW_TAG_INLINED = 0x1d,
    TL_DW_AT_NAME = 0x03,
    TL_DW_AT_COMP_DIR = 0x1b,
    TL_DW_AT_CALL_FILE = 0x58,
    TL_DW_AT_CALL_LINE = 0x59,
    TL_DW_AT_LINKAGE_NAME = 0x6e
};

#define TL_LIBDW_FUNCTIONS(X)                                                                   \
    X(void *, dwfl_begin, const tl_dw_callbacks *)                                              \
    X(void, dwfl_end, void *)                                                                   \
    X(void *, dwfl_report_elf, void *, const char *, const char *, int, uint64_t, bool)         \
    X(int, dwfl_report_end, void *, void *, void *)                                             \
    X(int, dwfl_module_build_id, void *, const unsigned char **, uint64_t *)                    \
    X(const char *, dwfl_module_info, void *, void ***, void *, void *, void *, void *, void *, \
      void *)                                                                                   \
    X(void *, dwfl_module_getelf, void *, uint64_t *)                                           \
    X(int, dwfl_module_getsymtab, void *)                                                       \
    X(const char *, dwfl_module_getsym_info, void *, int, Elf64_Sym *, uint64_t *, uint32_t *,  \
      void **, uint64_t *)                                                                      \
    X(tl_dw_die *, dwfl_module_nextcu, void *, tl_dw_die *, uint64_t *)                         \
    X(ptrdiff_t, dwarf_ranges, tl_dw_die *, ptrdiff_t, uint64_t *, uint64_t *, uint64_t *)      \
    X(void *, dwarf_getsrc_die, tl_dw_die *, uint64_t)                                          \
    X(const char *, dwarf_linesrc, void *, uint64_t *, uint64_t *)                              \
    X(int, dwarf_lineno, void *, int *)                                                         \
    X(int, dwarf_getsrcfiles, tl_dw_die *, void **, size_t *)                                   \
    X(const char *, dwarf_filesrc, void *, size_t, uint64_t *, uint64_t *)                      \
    X(int, dwarf_child, tl_dw_die *, tl_dw_die *)                                               \
    X(int, dwarf_siblingof, tl_dw_die *, tl_dw_die *)                                           \
    X(int, dwarf_haspc, tl_dw_die *, uint64_t)                                                  \
    X(int, dwarf_tag, tl_dw_die *)                                                              \
    X(tl_dw_attribute *, dwarf_attr_integrate, tl_dw_die *, unsigned, tl_dw_attribute *)        \
    X(const char *, dwarf_formstring, tl_dw_attribute *)                                        \
    X(int, dwarf_formudata, tl_dw_attribute *, uint64_t *)                                      \
    X(char *, elf_rawfile, void *, size_t *)                                                    \
    X(int, elf_getphdrnum, void *, size_t *)                                                    \
    X(Elf64_Phdr *, gelf_getphdr, void *, int, Elf64_Phdr *)

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define TL_LIBDW_FIELD(result, name, ...) result (*name)(__VA_ARGS__);
    TL_LIBDW_FUNCTIONS(TL_LIBDW_FIELD)
    bool is_starved; /* so it must not be called again, but to close */
} tl_libdw;

int tl_libdw_load(tl_libdw *dw, tally_error *err);

/* libdw exits or crashes when malloc fails, so ask this first. `file_size` is of what it is about
 * to read. Once false, it stays so. */
bool tl_libdw_has_room(tl_libdw *dw, uint64_t file_size);

/* Callbacks that look for separate debug files on this machine only. libdw's own would ask the
 * servers in DEBUGINFOD_URLS. A module's user data must point at the tl_libdw. */
extern const tl_dw_callbacks tl_libdw_local_callbacks;

#endif
