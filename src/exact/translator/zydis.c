#include "exact/translator/zydis.h"

#include "exact/translator/cpu.h"
#include "exact/translator/image.h"
#include "exact/translator/runtime.h"

#include <asm/prctl.h>

tl_zydis_library tl_zydis;

typedef struct {
    uint64_t base;
    uint64_t tags[DT_NUM];
    uint64_t packed, packed_size;
    const uint32_t *hash;
} library;

/* Newer than some C libraries' elf.h. */
enum { PACKED_SIZE_TAG = 35, PACKED_TAG = 36, HAS_FSGSBASE = 2 };

static bool has_fsgsbase;

static void trap(void)
{
    __builtin_trap();
}

/* The decoder needs only these of libc. The checked forms' extra argument is ignored. */
static uint64_t import(const char *name)
{
    if (strcmp(name, "memcpy") == 0 || strcmp(name, "__memcpy_chk") == 0)
        return (uint64_t)memcpy;
    if (strcmp(name, "memset") == 0 || strcmp(name, "__memset_chk") == 0)
        return (uint64_t)memset;
    return strcmp(name, "strlen") == 0 ? (uint64_t)strlen : (uint64_t)trap;
}

static const Elf64_Sym *symbol_at(const library *lib, uint64_t index)
{
    return (const Elf64_Sym *)(lib->base + lib->tags[DT_SYMTAB]) + index;
}

static const char *name_of(const library *lib, const Elf64_Sym *symbol)
{
    return (const char *)(lib->base + lib->tags[DT_STRTAB] + symbol->st_name);
}

static bool relocate(const library *lib, uint64_t table, uint64_t size)
{
    const Elf64_Rela *entries = (const Elf64_Rela *)(lib->base + table);
    for (const Elf64_Rela *r = entries; r < entries + size / sizeof *r; r++) {
        uint64_t type = ELF64_R_TYPE(r->r_info), value = lib->base;
        if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT) {
            const Elf64_Sym *symbol = symbol_at(lib, ELF64_R_SYM(r->r_info));
            value = symbol->st_shndx ? lib->base + symbol->st_value : import(name_of(lib, symbol));
        } else if (type != R_X86_64_RELATIVE) {
            return false;
        }
        *(uint64_t *)(lib->base + r->r_offset) = value + (uint64_t)r->r_addend;
    }
    return true;
}

/* DT_RELR: an address, then bitmaps of the words after it. */
static void relocate_packed(const library *lib)
{
    const uint64_t *entries = (const uint64_t *)(lib->base + lib->packed);
    uint64_t *next = (uint64_t *)lib->base;
    for (size_t i = 0; i < lib->packed_size / sizeof *entries; i++) {
        if (entries[i] & 1) {
            for (unsigned bit = 1; bit < 64; bit++, next++)
                if (entries[i] >> bit & 1)
                    *next += lib->base;
        } else {
            next = (uint64_t *)(lib->base + entries[i]);
            *next++ += lib->base;
        }
    }
}

static uint64_t find_export(const library *lib, const char *name)
{
    uint32_t hash = 5381, bucket_count = lib->hash[0], first = lib->hash[1];
    const uint32_t *buckets = lib->hash + 4 + 2 * lib->hash[2], *chains = buckets + bucket_count;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (uint8_t)*c;
    for (uint32_t i = buckets[hash % bucket_count]; i >= first; i++) {
        if (strcmp(name_of(lib, symbol_at(lib, i)), name) == 0)
            return lib->base + symbol_at(lib, i)->st_value;
        if (chains[i - first] & 1)
            break;
    }
    return 0;
}

static bool link_library(library *lib, const Elf64_Dyn *entry)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_GNU_HASH)
            lib->hash = (const uint32_t *)(lib->base + entry->d_un.d_ptr);
        else if (entry->d_tag == PACKED_TAG)
            lib->packed = entry->d_un.d_ptr;
        else if (entry->d_tag == PACKED_SIZE_TAG)
            lib->packed_size = entry->d_un.d_val;
        else if (entry->d_tag < DT_NUM)
            lib->tags[entry->d_tag] = entry->d_un.d_val;
    }
    relocate_packed(lib);
    return lib->hash && relocate(lib, lib->tags[DT_RELA], lib->tags[DT_RELASZ]) &&
           relocate(lib, lib->tags[DT_JMPREL], lib->tags[DT_PLTRELSZ]);
}

static bool load_from(const char *path, library *lib)
{
    tl_elf elf;
    tl_image image;
    if (tl_elf_open(&elf, path) < 0)
        return false;
    const Elf64_Phdr *dynamic = tl_elf_segment(&elf, PT_DYNAMIC);
    bool mapped = dynamic && tl_image_load_private(&elf, &image);
    tl_syscall(SYS_close, elf.fd);
    if (!mapped)
        return false;
    *lib = (library){.base = image.base};
    return link_library(lib, (const Elf64_Dyn *)(image.base + dynamic->p_vaddr));
}

static bool start_decoder(const library *lib)
{
    __typeof__(ZydisDecoderInit) *init = (__typeof__(init))find_export(lib, "ZydisDecoderInit");
    tl_zydis.decode =
        (__typeof__(tl_zydis.decode))find_export(lib, "ZydisDecoderDecodeInstruction");
    tl_zydis.decode_operands =
        (__typeof__(tl_zydis.decode_operands))find_export(lib, "ZydisDecoderDecodeOperands");
    if (!init || !tl_zydis.decode || !tl_zydis.decode_operands)
        return false;
    tl_zydis_enter();
    ZyanStatus status = init(&tl_zydis.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    tl_zydis_leave();
    return ZYAN_SUCCESS(status);
}

bool tl_zydis_load(const Elf64_auxv_t *auxv)
{
    static const char *const paths[] = {
        TL_ZYDIS_FOLDER "/" TL_ZYDIS_NAME, "/usr/lib/x86_64-linux-gnu/" TL_ZYDIS_NAME,
        "/usr/lib64/" TL_ZYDIS_NAME, "/usr/lib/" TL_ZYDIS_NAME, "/usr/local/lib/" TL_ZYDIS_NAME};
    for (; auxv->a_type != AT_NULL; auxv++)
        has_fsgsbase |= auxv->a_type == AT_HWCAP2 && (auxv->a_un.a_val & HAS_FSGSBASE);
    library lib;
    for (size_t i = 0; i < TL_COUNT(paths); i++)
        if (load_from(paths[i], &lib))
            return start_decoder(&lib);
    return false;
}

/* x87 to AVX-512, in xsave's standard layout. */
enum { VECTOR_STATE = 0xe7, VECTOR_STATE_SIZE = 4096 };

static _Alignas(64) char vector_state[VECTOR_STATE_SIZE];
static uint64_t own_tls[16], program_tls;

static uint64_t swap_tls(uint64_t next)
{
    uint64_t previous = 0;
    if (has_fsgsbase) {
        __asm__ volatile("rdfsbase %0; wrfsbase %1" : "=&r"(previous) : "r"(next) : "memory");
    } else {
        tl_syscall(SYS_arch_prctl, ARCH_GET_FS, &previous);
        tl_syscall(SYS_arch_prctl, ARCH_SET_FS, next);
    }
    return previous;
}

void tl_zydis_enter(void)
{
    if (tl_cpu_has_xsave())
        __asm__ volatile("xsave64 %0" : "+m"(vector_state) : "a"(VECTOR_STATE), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(vector_state));
    program_tls = swap_tls((uint64_t)own_tls);
}

void tl_zydis_leave(void)
{
    swap_tls(program_tls);
    if (tl_cpu_has_xsave())
        __asm__ volatile("xrstor64 %0" : : "m"(vector_state), "a"(VECTOR_STATE), "d"(0));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(vector_state));
}
