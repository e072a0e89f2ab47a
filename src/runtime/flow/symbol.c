#include "runtime/flow/symbol.h"

#include "core/base/compiler.h"
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct image {
    const char *bytes;
    size_t size;
} image;

/* NULL unless it lies within the file. */
static const void *part(image file, size_t offset, size_t size, size_t alignment)
{
    bool fits = offset <= file.size && size <= file.size - offset && offset % alignment == 0;
    return fits ? file.bytes + offset : NULL;
}

static bool search_table(image file, const ElfW(Shdr) * table, const ElfW(Shdr) * strings,
                         size_t address, tl_elf_symbol *out)
{
    const ElfW(Sym) *symbols = part(file, table->sh_offset, table->sh_size, sizeof(size_t));
    const char *names = part(file, strings->sh_offset, strings->sh_size, 1);
    for (size_t i = 0; symbols && names && i < table->sh_size / sizeof *symbols; i++) {
        const ElfW(Sym) *symbol = &symbols[i];
        int type = ELF64_ST_TYPE(symbol->st_info);
        if (address - symbol->st_value >= symbol->st_size || symbol->st_name >= strings->sh_size ||
            (type != STT_OBJECT && type != STT_FUNC))
            continue;
        *out = (tl_elf_symbol){.offset = address - symbol->st_value, .size = symbol->st_size};
        size_t room = TL_MIN(strings->sh_size - symbol->st_name, sizeof out->name - 1);
        memcpy(out->name, names + symbol->st_name, strnlen(names + symbol->st_name, room));
        return out->name[0];
    }
    return false;
}

static bool search(image file, size_t address, tl_elf_symbol *out)
{
    const ElfW(Ehdr) *head = part(file, 0, sizeof *head, 1);
    if (!head || memcmp(head->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    const ElfW(Shdr) *sections =
        part(file, head->e_shoff, head->e_shnum * sizeof *sections, sizeof(size_t));
    for (size_t i = 0; sections && i < head->e_shnum; i++) {
        const ElfW(Shdr) *table = &sections[i];
        if ((table->sh_type == SHT_SYMTAB || table->sh_type == SHT_DYNSYM) &&
            table->sh_link < head->e_shnum &&
            search_table(file, table, &sections[table->sh_link], address, out))
            return true;
    }
    return false;
}

bool tl_elf_symbol_at(const char *path, size_t address, tl_elf_symbol *symbol)
{
    struct stat about;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    size_t size = fstat(fd, &about) == 0 ? (size_t)about.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    bool found = search((image){bytes, size}, address, symbol);
    munmap(bytes, size);
    return found;
}
