/* Names from an ELF file's symbol table. Unlike libdw, this knows variables and never calls malloc,
 * whose own lock may be the one that is being named. */
#ifndef TL_RUNTIME_FLOW_SYMBOL_H
#define TL_RUNTIME_FLOW_SYMBOL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tl_elf_symbol {
    char name[256];
    size_t offset, size; /* of the address within it, and of all of it */
} tl_elf_symbol;

/* The function or variable that holds an address in the file. It may change errno. */
bool tl_elf_symbol_at(const char *path, size_t address, tl_elf_symbol *symbol);

#endif
