#include "translator/zydis.h"

#include "translator/cpu.h"
#include "translator/dynamic.h"
#include "translator/image.h"
#include "translator/runtime.h"

#include <asm/prctl.h>

tl_zydis_library tl_zydis;

enum { HAS_FSGSBASE = 2 };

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

static bool load_from(const char *path, tl_library *lib)
{
    tl_elf elf;
    tl_image image;
    if (tl_elf_open(&elf, path) < 0)
        return false;
    const Elf64_Phdr *dynamic = tl_elf_next(&elf, PT_DYNAMIC, NULL);
    bool mapped = dynamic && tl_image_load(&elf, true, &image);
    tl_elf_close(&elf);
    if (!mapped)
        return false;
    *lib = (tl_library){image.base, (const Elf64_Dyn *)(image.base + dynamic->p_vaddr)};
    return tl_dynamic_relocate(*lib, import);
}

static uint64_t find_export(const tl_library *lib, const char *name)
{
    const Elf64_Sym *symbol = tl_dynamic_find(*lib, name);
    return symbol ? lib->base + symbol->st_value : 0;
}

/* Zydis renumbers its mnemonics and registers, and rearranges its structs, in minor versions. */
static bool matches_headers(const tl_library *lib)
{
    __typeof__(ZydisGetVersion) *get = (__typeof__(get))find_export(lib, "ZydisGetVersion");
    if (!get)
        return false;
    tl_zydis_enter();
    ZyanU64 version = get();
    tl_zydis_leave();
    return ZYDIS_VERSION_MAJOR(version) == ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) &&
           ZYDIS_VERSION_MINOR(version) == ZYDIS_VERSION_MINOR(ZYDIS_VERSION);
}

static bool start_decoder(const tl_library *lib)
{
    __typeof__(ZydisDecoderInit) *init = (__typeof__(init))find_export(lib, "ZydisDecoderInit");
    tl_zydis.decode =
        (__typeof__(tl_zydis.decode))find_export(lib, "ZydisDecoderDecodeInstruction");
    tl_zydis.decode_operands =
        (__typeof__(tl_zydis.decode_operands))find_export(lib, "ZydisDecoderDecodeOperands");
    tl_zydis.name_of = (__typeof__(tl_zydis.name_of))find_export(lib, "ZydisMnemonicGetString");
    if (!init || !tl_zydis.name_of || !tl_zydis.decode || !tl_zydis.decode_operands)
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
    tl_library lib;
    for (size_t i = 0; i < TL_COUNT(paths); i++)
        if (load_from(paths[i], &lib) && matches_headers(&lib))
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
    if (tl_host_has(bit_OSXSAVE))
        __asm__ volatile("xsave64 %0" : "+m"(vector_state) : "a"(VECTOR_STATE), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(vector_state));
    program_tls = swap_tls((uint64_t)own_tls);
}

void tl_zydis_leave(void)
{
    swap_tls(program_tls);
    if (tl_host_has(bit_OSXSAVE))
        __asm__ volatile("xrstor64 %0" : : "m"(vector_state), "a"(VECTOR_STATE), "d"(0));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(vector_state));
}
