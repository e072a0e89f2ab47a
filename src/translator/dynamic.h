/* The dynamic section of a library in memory. */
#ifndef TL_TRANSLATOR_DYNAMIC_H
#define TL_TRANSLATOR_DYNAMIC_H

#include <elf.h>
#include <stdbool.h>

typedef struct {
    uint64_t base;
    const Elf64_Dyn *dynamic;
} tl_library;

/* 0 if there is no such entry. */
uint64_t tl_dynamic_value(const Elf64_Dyn *dynamic, int64_t tag);

/* A symbol that the library defines and exports, or NULL. */
const Elf64_Sym *tl_dynamic_find(tl_library library, const char *name);

/* `import` gives the address of each symbol that the library lacks. */
bool tl_dynamic_relocate(tl_library library, uint64_t (*import)(const char *name));

#endif
