/* Stands in for libdw away from Linux, and in a build without its headers. It knows no names. */
#include "core/base/memory.h"
#include "core/base/platform.h"
#include "core/base/strings.h"
#include "core/symbols/symbols.h"
#include <inttypes.h>
#include <string.h>

struct tl_symbols {
    tl_arena arena;
};

int tl_symbols_open(tl_symbols **symbols)
{
    return (*symbols = tl_map(sizeof **symbols)) ? 0 : -ENOMEM;
}

void tl_symbols_close(tl_symbols *symbols)
{
    if (!symbols)
        return;
    tl_arena_free(&symbols->arena);
    tl_unmap(symbols, sizeof *symbols);
}

const char *tl_symbols_why(TL_UNUSED const tl_symbols *symbols)
{
    if (TL_ON_LINUX)
        return "tally was built without libdw's headers; install them (Debian package libdw-dev) "
               "and build it again";
    return TL_NEEDS_LINUX("reading debug information");
}

void tl_symbols_skip_debug_packages(TL_UNUSED tl_symbols *symbols)
{
}

void tl_symbols_note_copy(TL_UNUSED tl_symbols *symbols, TL_UNUSED const char *copy,
                          TL_UNUSED const char *original)
{
}

tl_frame tl_symbols_find(TL_UNUSED tl_symbols *symbols, TL_UNUSED const char *module,
                         TL_UNUSED uint64_t offset)
{
    return (tl_frame){0};
}

size_t tl_symbols_frames(tl_symbols *symbols, const char *module, uint64_t offset, tl_frame *frames,
                         size_t capacity)
{
    if (capacity)
        *frames = tl_symbols_find(symbols, module, offset);
    return capacity > 0;
}

const char *tl_symbols_readable(TL_UNUSED tl_symbols *symbols, const char *name)
{
    return name;
}

const char *tl_symbols_label(tl_symbols *symbols, const char *module, uint64_t offset)
{
    const char *label =
        tl_arena_format(&symbols->arena, "%s+0x%" PRIx64, tl_base_name(module), offset);
    return *label ? label : NULL;
}

uint64_t tl_symbols_function_start(TL_UNUSED tl_symbols *symbols, TL_UNUSED const char *module,
                                   uint64_t offset)
{
    return offset;
}
