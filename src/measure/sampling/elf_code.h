/* The code in a 64-bit ELF file, and the rules by which to unwind it.
 *
 * The file is another program's, so nothing in it is trusted, and it is never mapped: it may be cut
 * short at any moment. Its .eh_frame is copied, up to TL_LARGEST_TABLE bytes, and indexed here,
 * since static programs come without an index. */
#ifndef TL_MEASURE_SAMPLING_ELF_CODE_H
#define TL_MEASURE_SAMPLING_ELF_CODE_H

#include "runtime/stacks/unwind.h"

enum { TL_LARGEST_TABLE = 128 << 20, TL_MOST_CODE_SEGMENTS = 4 };

/* Addresses are the file's own, as its symbols have them. */
typedef struct tl_elf_code {
    int fd; /* the caller's */
    struct {
        uint64_t offset, address, size;
    } segments[TL_MOST_CODE_SEGMENTS];
    size_t segment_count;
    bool has_read_table;
    void *table;
    size_t table_size;
    char *go_table;
    size_t go_table_size;
} tl_elf_code;

/* False if the file has no code that we know how to read. */
bool tl_elf_code_open(tl_elf_code *code, int fd);
void tl_elf_code_close(tl_elf_code *code);

/* The address of what is at an offset in the file; the offset itself, if no code is there. */
uint64_t tl_elf_code_address(const tl_elf_code *code, uint64_t offset);

/* Copies instructions. False unless they all lie in one segment. */
bool tl_elf_code_read(const tl_elf_code *code, uint64_t address, void *bytes, size_t size);

/* The rule at an address, with the start of its function, which is 0 if no table covers it. */
tl_unwind_rule tl_elf_code_rule(tl_elf_code *code, uint64_t address, uint64_t *function);

/* The start of the function that Go compiled at an address, or 0. */
uint64_t tl_elf_code_go_function(tl_elf_code *code, uint64_t address);

/* A copy of Go's table of functions, which the caller frees; NULL if there is none. */
char *tl_elf_go_table(int fd, size_t *size);

/* Stores the path of a program's loader in zeroed room. False for a static program. */
bool tl_elf_loader(int fd, char *path, size_t size);

/* Whether one of the file's symbols has a name that starts so. */
bool tl_elf_has_symbol(int fd, const char *prefix);

#endif
