#include "translator/dynamic.h"

#include "translator/runtime.h"

/* DT_RELRSZ and DT_RELR, which are newer than some C libraries' elf.h. */
enum { PACKED_SIZE_TAG = 35, PACKED_TAG = 36 };

uint64_t tl_dynamic_value(const Elf64_Dyn *dynamic, int64_t tag)
{
    for (; dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag == tag)
            return dynamic->d_un.d_val;
    return 0;
}

/* Some dynamic linkers have added the base already. */
static const void *table(tl_library library, int64_t tag)
{
    uint64_t address = tl_dynamic_value(library.dynamic, tag);
    return (const void *)(address && address < library.base ? address + library.base : address);
}

const Elf64_Sym *tl_dynamic_find(tl_library library, const char *name)
{
    const uint32_t *header = table(library, DT_GNU_HASH);
    const Elf64_Sym *symbols = table(library, DT_SYMTAB);
    const char *names = table(library, DT_STRTAB);
    if (!header || !header[0] || !symbols || !names)
        return NULL;
    uint32_t hash = 5381, bucket_count = header[0], first = header[1];
    const uint32_t *buckets = header + 4 + 2 * header[2], *chains = buckets + bucket_count;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (uint8_t)*c;
    for (uint32_t i = buckets[hash % bucket_count]; i && i >= first; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
        if (chains[i - first] & 1)
            break;
    }
    return NULL;
}

static bool relocate(tl_library library, int64_t tag, int64_t size_tag,
                     uint64_t (*import)(const char *name))
{
    const Elf64_Rela *entries = table(library, tag);
    const Elf64_Sym *symbols = table(library, DT_SYMTAB);
    const char *names = table(library, DT_STRTAB);
    size_t count = entries ? tl_dynamic_value(library.dynamic, size_tag) / sizeof *entries : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t type = ELF64_R_TYPE(entries[i].r_info), value = library.base;
        if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT) {
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
            value = symbol->st_shndx ? value + symbol->st_value : import(names + symbol->st_name);
        } else if (type != R_X86_64_RELATIVE) {
            return false;
        }
        *(uint64_t *)(library.base + entries[i].r_offset) = value + (uint64_t)entries[i].r_addend;
    }
    return true;
}

/* An address, then bitmaps of the words after it. */
static void relocate_packed(tl_library library)
{
    const uint64_t *entries = table(library, PACKED_TAG);
    size_t size = entries ? tl_dynamic_value(library.dynamic, PACKED_SIZE_TAG) : 0;
    uint64_t *next = (uint64_t *)library.base;
    for (size_t i = 0; i < size / sizeof *entries; i++) {
        if (entries[i] & 1) {
            for (unsigned bit = 1; bit < 64; bit++, next++)
                if (entries[i] >> bit & 1)
                    *next += library.base;
        } else {
            next = (uint64_t *)(library.base + entries[i]);
            *next++ += library.base;
        }
    }
}

bool tl_dynamic_relocate(tl_library library, uint64_t (*import)(const char *name))
{
    relocate_packed(library);
    return table(library, DT_SYMTAB) && table(library, DT_STRTAB) &&
           relocate(library, DT_RELA, DT_RELASZ, import) &&
           relocate(library, DT_JMPREL, DT_PLTRELSZ, import);
}
