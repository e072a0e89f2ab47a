/* Stands in for libdw away from Linux, and in a build without its headers. It knows no names. */
#include "core/base/platform.h"
#include "core/symbols/symbols.h"

struct tl_symbols {
    char unused;
};

int tl_symbols_open(tl_symbols **symbols)
{
    static tl_symbols none;
    *symbols = &none;
    return 0;
}

void tl_symbols_close(TL_UNUSED tl_symbols *symbols)
{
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

uint64_t tl_symbols_function_start(TL_UNUSED tl_symbols *symbols, TL_UNUSED const char *module,
                                   uint64_t offset)
{
    return offset;
}
