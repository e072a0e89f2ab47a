#include "runtime/heap/rebind.h"

#include "core/base/compiler.h"
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Defined by the linker. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

bool tl_is_in_this_library(const void *address)
{
    return (uintptr_t)address >= (uintptr_t)__ehdr_start && (uintptr_t)address < (uintptr_t)__etext;
}

typedef struct object_visitor {
    bool (*visit)(const tl_elf_object *object, void *ctx);
    void *ctx;
} object_visitor;

static int visit_object(struct dl_phdr_info *object, TL_UNUSED size_t size, void *visitor)
{
    return ((object_visitor *)visitor)->visit(object, ((object_visitor *)visitor)->ctx);
}

void tl_objects_each(bool (*visit)(const tl_elf_object *object, void *ctx), void *ctx)
{
    dl_iterate_phdr(visit_object, &(object_visitor){visit, ctx});
}

/* With `address`, the segment must hold it. */
static const ElfW(Phdr) * segment(const tl_elf_object *object, uint32_t type, uintptr_t address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        if (header->p_type == type &&
            (!address || address - object->dlpi_addr - header->p_vaddr < header->p_memsz))
            return header;
    }
    return NULL;
}

bool tl_object_holds(const tl_elf_object *object, const void *address)
{
    return address && segment(object, PT_LOAD, (uintptr_t)address);
}

static uintptr_t dynamic_value(const tl_elf_object *object, long tag)
{
    const ElfW(Phdr) *header = segment(object, PT_DYNAMIC, 0);
    const ElfW(Dyn) *entry = header ? (const void *)(object->dlpi_addr + header->p_vaddr) : NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* glibc has relocated these in place; other loaders have not. */
static const void *dynamic_table(const tl_elf_object *object, long tag)
{
    uintptr_t address = dynamic_value(object, tag);
    return (const void *)(address && address < object->dlpi_addr ? address + object->dlpi_addr
                                                                 : address);
}

/* The symbols that may have this name are those from `*first` up to the number returned. GNU's hash
 * table gives a few; with only the older kind, all are tried. */
static uint32_t candidates(const tl_elf_object *object, const char *name, uint32_t *first)
{
    enum { BUCKET_COUNT, FIRST_HASHED, FILTER_WORDS, HEADER_SIZE = 4 };
    const uint32_t *table = dynamic_table(object, DT_GNU_HASH);
    *first = 0;
    if (!table) {
        table = dynamic_table(object, DT_HASH);
        return table ? table[1] : 0;
    }
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    const uint32_t *buckets = table + HEADER_SIZE + table[FILTER_WORDS] * (sizeof(size_t) / 4);
    uint32_t last = *first = table[BUCKET_COUNT] ? buckets[hash % table[BUCKET_COUNT]] : 0;
    if (!last)
        return 0;
    while (!(buckets[table[BUCKET_COUNT] + last - table[FIRST_HASHED]] & 1)) /* ends a chain */
        last++;
    return last + 1;
}

void *tl_object_export(const tl_elf_object *object, const char *name)
{
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    uint32_t at, end = candidates(object, name, &at);
    for (; symbols && names && at < end; at++)
        if (symbols[at].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[at].st_info) == STT_FUNC &&
            strcmp(names + symbols[at].st_name, name) == 0)
            return (void *)(object->dlpi_addr + symbols[at].st_value);
    return NULL;
}

static void overwrite(const tl_elf_object *object, void **slot, void *target)
{
    uintptr_t size = (uintptr_t)getpagesize(), page = (uintptr_t)slot & ~(size - 1);
    const ElfW(Phdr) *load = segment(object, PT_LOAD, (uintptr_t)slot);
    bool sealed = segment(object, PT_GNU_RELRO, page + size - 1); /* only its whole pages are */
    if (!load || !(load->p_flags & PF_W))
        return;
    if (sealed && mprotect((void *)page, size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, target, __ATOMIC_RELAXED);
    if (sealed)
        mprotect((void *)page, size, PROT_READ);
}

static void rebind_table(const tl_elf_object *object, bool is_lazy,
                         void *(*choose)(const tl_import *import, void *ctx), void *ctx)
{
    const ElfW(Rela) *table = dynamic_table(object, is_lazy ? DT_JMPREL : DT_RELA);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    size_t count = dynamic_value(object, is_lazy ? DT_PLTRELSZ : DT_RELASZ) / sizeof *table;
    size_t nameless = is_lazy ? 0 : dynamic_value(object, DT_RELACOUNT); /* these come first */
    for (size_t i = nameless; table && symbols && names && i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM((uint64_t)table[i].r_info)];
        void **slot = (void **)(object->dlpi_addr + table[i].r_offset);
        int type = ELF64_ST_TYPE(symbol->st_info);
        if (symbol == symbols || (type != STT_FUNC && type != STT_NOTYPE) ||
            (uintptr_t)slot % sizeof *slot || !*slot)
            continue;
        bool is_unbound = is_lazy && tl_object_holds(object, *slot);
        void *target = choose(&(tl_import){names + symbol->st_name, is_unbound ? NULL : *slot,
                                           symbol->st_shndx != SHN_UNDEF},
                              ctx);
        if (target)
            overwrite(object, slot, target);
    }
}

void tl_rebind(const tl_elf_object *object, void *(*choose)(const tl_import *import, void *ctx),
               void *ctx)
{
    TL_KEEP_ERRNO;
    rebind_table(object, false, choose, ctx);
    if (dynamic_value(object, DT_PLTREL) == DT_RELA)
        rebind_table(object, true, choose, ctx);
}
