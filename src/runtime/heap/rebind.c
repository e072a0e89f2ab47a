#include "runtime/heap/rebind.h"

#include "core/base/compiler.h"
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct module {
    const struct dl_phdr_info *info;
    const tl_rebinding *rebindings;
    size_t count;
} module;

/* Defined by the linker. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

bool tl_is_in_this_library(const void *address)
{
    return (uintptr_t)address >= (uintptr_t)__ehdr_start && (uintptr_t)address < (uintptr_t)__etext;
}

/* With `address`, the segment must hold it. */
static const ElfW(Phdr) * segment(const module *m, uint32_t type, uintptr_t address)
{
    for (size_t i = 0; i < m->info->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &m->info->dlpi_phdr[i];
        if (header->p_type == type &&
            (!address || address - m->info->dlpi_addr - header->p_vaddr < header->p_memsz))
            return header;
    }
    return NULL;
}

static uintptr_t dynamic_value(const module *m, long tag)
{
    const ElfW(Phdr) *header = segment(m, PT_DYNAMIC, 0);
    const ElfW(Dyn) *entry = header ? (const void *)(m->info->dlpi_addr + header->p_vaddr) : NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* glibc has relocated these in place; other loaders have not. */
static const void *dynamic_table(const module *m, long tag)
{
    uintptr_t address = dynamic_value(m, tag);
    return (const void *)(address && address < m->info->dlpi_addr ? address + m->info->dlpi_addr
                                                                  : address);
}

static void overwrite(const module *m, void **slot, void *target)
{
    uintptr_t size = (uintptr_t)getpagesize(), page = (uintptr_t)slot & ~(size - 1);
    const ElfW(Phdr) *load = segment(m, PT_LOAD, (uintptr_t)slot);
    bool sealed = segment(m, PT_GNU_RELRO, page + size - 1); /* only its whole pages are */
    if (!load || !(load->p_flags & PF_W))
        return;
    if (sealed && mprotect((void *)page, size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, target, __ATOMIC_RELAXED);
    if (sealed)
        mprotect((void *)page, size, PROT_READ);
}

static void rebind_table(const module *m, long table_tag, long size_tag)
{
    const ElfW(Rela) *table = dynamic_table(m, table_tag);
    const ElfW(Sym) *symbols = dynamic_table(m, DT_SYMTAB);
    const char *names = dynamic_table(m, DT_STRTAB);
    size_t count = table && symbols && names ? dynamic_value(m, size_tag) / sizeof *table : 0;
    for (size_t i = 0; i < count; i++) {
        size_t symbol = (size_t)ELF64_R_SYM((uint64_t)table[i].r_info);
        void **slot = (void **)(m->info->dlpi_addr + table[i].r_offset);
        for (size_t j = 0; symbol && j < m->count; j++) {
            if (!m->rebindings[j].target ||
                strcmp(names + symbols[symbol].st_name, m->rebindings[j].name) != 0)
                continue;
            bool unbound = table_tag == DT_JMPREL && segment(m, PT_LOAD, (uintptr_t)*slot);
            if (unbound || tl_is_in_this_library(*slot))
                overwrite(m, slot, m->rebindings[j].target);
        }
    }
}

static int rebind_module(struct dl_phdr_info *info, TL_UNUSED size_t size, void *ctx)
{
    module *m = ctx;
    m->info = info;
    rebind_table(m, DT_RELA, DT_RELASZ);
    if (dynamic_value(m, DT_PLTREL) == DT_RELA)
        rebind_table(m, DT_JMPREL, DT_PLTRELSZ);
    return 0;
}

void tl_rebind(const tl_rebinding *rebindings, size_t count)
{
    TL_KEEP_ERRNO;
    dl_iterate_phdr(rebind_module, &(module){NULL, rebindings, count});
}
