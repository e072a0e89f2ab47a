/* Away from Linux every lock is annotated, and so has its annotation's text for a name. */
#include "core/base/compiler.h"
#include "runtime/flow/symbol.h"

bool tl_elf_symbol_at(TL_UNUSED const char *path, TL_UNUSED size_t address,
                      TL_UNUSED tl_elf_symbol *symbol)
{
    return false;
}
