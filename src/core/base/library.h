/* Optional libraries, loaded privately when first needed. */
#ifndef TL_CORE_BASE_LIBRARY_H
#define TL_CORE_BASE_LIBRARY_H

#include "core/base/error.h"

typedef struct tl_symbol {
    const char *name;
    void *slot; /* the address of the function pointer to fill */
} tl_symbol;

/* Loads `soname` for good and fills every slot. On failure the message names the Debian `package`
 * to install. The loader calls malloc. */
int tl_library_load(const char *soname, const char *package, const tl_symbol *symbols, size_t count,
                    tally_error *err);

#endif
