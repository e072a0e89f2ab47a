/* Addresses to names, through libdw, which is loaded privately when first needed.
 *
 * libdw allocates with malloc and reads files, so keep this out of measured code. It makes no
 * network request. One tl_symbols serves one thread at a time. */
#ifndef TL_CORE_SYMBOLS_SYMBOLS_H
#define TL_CORE_SYMBOLS_SYMBOLS_H

#include "core/base/memory.h"
#include "core/base/strings.h"
#include <inttypes.h>

typedef struct tl_symbols tl_symbols;

/* Its strings last until tl_symbols_close. */
typedef struct {
    const char *function; /* demangled; NULL when unknown */
    const char *file;     /* NULL when unknown */
    unsigned line;        /* 0 when unknown */
    /* Where the function is defined, which tells apart two that have one name. Without debug
     * information there is only a file's name, and only where it is needed for that. */
    unsigned start_line;
    const char *start_file;
    uint64_t start; /* the address of the symbol that holds the code, or 0 */
} tl_frame;

/* Returns 0 or -ENOMEM. It succeeds without libdw, and then knows no names. */
int tl_symbols_open(tl_symbols **symbols);
void tl_symbols_close(tl_symbols *symbols);

/* Why no names can be had, with the remedy; NULL when libdw is at work. */
const char *tl_symbols_why(const tl_symbols *symbols);

/* Leaves unread the debug files that packages install by build id. libc's alone takes a tenth of a
 * second. Such libraries then have only their exported names. Call it before any look-up. */
void tl_symbols_skip_debug_packages(tl_symbols *symbols);

/* The module that the kernel maps into every process. It has no file, so ours is read. */
#define TL_VDSO "[vdso]"

/* Says that the module `copy` was once at `original`, beside which its debug files may still be.
 * Call it before any look-up in the copy. */
void tl_symbols_note_copy(tl_symbols *symbols, const char *copy, const char *original);

/* `offset` is an address in the ELF file `module`: the run-time address less dlpi_addr. For a
 * return address, pass one less. */

/* The function whose machine code holds the address, and the source line that it came from,
 * which may lie in an inlined function. It does not look for `start_line`. */
tl_frame tl_symbols_find(tl_symbols *symbols, const char *module, uint64_t offset);

/* The same with a frame for each inlined call, innermost first. Returns how many frames were
 * stored: at least one, given the room. Much slower than tl_symbols_find. */
size_t tl_symbols_frames(tl_symbols *symbols, const char *module, uint64_t offset, tl_frame *frames,
                         size_t capacity);

/* A symbol as its author would write it. */
const char *tl_symbols_readable(tl_symbols *symbols, const char *name);

/* Where the function that holds the address begins, going by the unwind tables, which stripping
 * leaves in place. Returns `offset` itself when they don't say. */
uint64_t tl_symbols_function_start(tl_symbols *symbols, const char *module, uint64_t offset);

/* "libz.so.1+0x3f20", to stand for a function with no name that begins there. */
static inline const char *tl_function_label(tl_arena *arena, const char *module, uint64_t start)
{
    return tl_arena_format(arena, "%s+0x%" PRIx64, tl_base_name(module), start);
}

#endif
