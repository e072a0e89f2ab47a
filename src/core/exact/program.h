/* Looks at a file as execve would, to see whether the translator can run it. The launcher and the
 * translator both use this, so it calls no more of libc than mem and str functions. */
#ifndef TL_CORE_EXACT_PROGRAM_H
#define TL_CORE_EXACT_PROGRAM_H

#include <elf.h>
#include <stddef.h>

/* The addresses that the translator keeps for itself. */
#define TL_RESERVED_START 0x60000000UL
#define TL_TRANSLATOR_START 0x78000000UL /* its CMakeLists.txt reads this line */
#define TL_RESERVED_END 0x7c000000UL

enum { TL_SCRIPT_DEPTH = 5, TL_SCRIPT_LINE = 256, TL_ELF_SEGMENTS = 64 };

typedef struct {
    int fd;
    Elf64_Ehdr header;
    Elf64_Phdr segments[TL_ELF_SEGMENTS];
} tl_elf;

typedef struct {
    tl_elf executable;
    tl_elf linker; /* its fd is -1 for a static program */
    /* For a script, the words that take the place of argv[0], last first. */
    const char *words[2 * TL_SCRIPT_DEPTH + 1];
    size_t word_count;
    char lines[TL_SCRIPT_DEPTH][TL_SCRIPT_LINE];
    const char *why; /* after -ENOTSUP, a phrase to follow the program's name */
} tl_program_files;

/* -ENOTSUP means that it can't be counted; other errors, that execve would fail too. */
int tl_program_open(tl_program_files *program, const char *path);
void tl_program_close(tl_program_files *program);

/* Opens an x86-64 ELF file. Gives -ENOEXEC for what isn't ELF, and -ENOTSUP for another kind. */
int tl_elf_open(tl_elf *elf, const char *path);
void tl_elf_close(tl_elf *elf);

/* The next segment of this type, or the first if `previous` is NULL. NULL if there is none. */
const Elf64_Phdr *tl_elf_next(const tl_elf *elf, uint32_t type, const Elf64_Phdr *previous);

#endif
