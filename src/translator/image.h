/* Maps ELF files, as the kernel would for execve. */
#ifndef TL_TRANSLATOR_IMAGE_H
#define TL_TRANSLATOR_IMAGE_H

#include "translator/layout.h"

typedef struct {
    uint64_t base; /* what was added to the file's addresses */
    uint64_t start, end;
    uint64_t entry;
    uint64_t segments; /* the address of its program headers */
} tl_image;

/* Loads part of the program, and enters it in the map of regions. A private image is a library for
 * the translator's own use, and stays out of the map. */
bool tl_image_load(const tl_elf *elf, bool is_private, tl_image *image);

typedef struct {
    const char *path;
    const tl_program_files *program;
    char *const *argv, *const *envp;
    const Elf64_auxv_t *auxv;
    tl_image executable, linker;
} tl_startup;

/* Builds the program's first stack, and returns its stack pointer, or 0. */
uint64_t tl_stack_build(const tl_startup *startup);

#endif
