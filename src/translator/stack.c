/* The program's first stack. Its stack pointer is fixed, and the arguments start a page, so the
 * size of the environment moves neither. */
#include "core/exact/request.h"
#include "translator/cpu.h"
#include "translator/image.h"
#include "translator/process.h"
#include "translator/regions.h"
#include "translator/runtime.h"

#include <linux/prctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { RANDOM_BYTES = 16, AT_RSEQ_SIZE = 27, AT_RSEQ_ALIGNMENT = 28 };

#define EMULATED_DEPTH (256UL << 20)

/* The first pass, with no memory yet, only measures. */
typedef struct {
    uint64_t words, strings;
    bool writes;
    struct prctl_mm_map layout; /* where the parts ended up */
} stack_builder;

static void put_word(stack_builder *b, uint64_t word)
{
    if (b->writes)
        *(uint64_t *)b->words = word;
    b->words += sizeof word;
}

static uint64_t put_bytes(stack_builder *b, const void *bytes, size_t size)
{
    if (b->writes)
        memcpy((void *)b->strings, bytes, size);
    b->strings += size;
    return b->strings - size;
}

static uint64_t put_string(stack_builder *b, const char *text)
{
    return put_bytes(b, text, strlen(text) + 1);
}

static void put_strings(stack_builder *b, char *const *strings)
{
    while (*strings)
        put_word(b, put_string(b, *strings++));
    put_word(b, 0);
}

static void put_arguments(stack_builder *b, const tl_startup *startup)
{
    const tl_program_files *program = startup->program;
    char *const *argv = startup->argv + (program->word_count && startup->argv[0]);
    size_t count = 0;
    while (argv[count])
        count++;
    put_word(b, program->word_count + count);
    for (size_t i = program->word_count; i-- > 0;)
        put_word(b, put_string(b, program->words[i]));
    put_strings(b, argv);
}

static uint64_t auxiliary_value(stack_builder *b, const tl_startup *startup,
                                const Elf64_auxv_t *entry)
{
    uint64_t value = entry->a_un.a_val;
    switch (entry->a_type) {
    case AT_PHDR:
        return startup->executable.segments;
    case AT_PHNUM:
        return startup->program->executable.header.e_phnum;
    case AT_ENTRY:
        return startup->executable.entry;
    case AT_BASE:
        return startup->linker.base;
    case AT_EXECFN:
        return put_string(b, startup->path);
    case AT_PLATFORM:
        return put_string(b, (const char *)value);
    case AT_RANDOM:
        return put_bytes(b, (const void *)value, RANDOM_BYTES);
    case AT_HWCAP:
        return tl_cpu_is_native() ? value : TL_BASIC_FEATURES;
    case AT_HWCAP2:
        return tl_cpu_is_native() ? value : 0;
    default:
        return value;
    }
}

/* The vDSO is hidden, since its code differs between kernels and loops when a tick interrupts it.
 * libc then makes system calls for the time, which syscalls.c leaves out of the count. */
static bool is_hidden(uint64_t type)
{
    return type == AT_SYSINFO_EHDR || type == AT_RSEQ_SIZE || type == AT_RSEQ_ALIGNMENT;
}

static void put_everything(stack_builder *b, const tl_startup *startup)
{
    b->layout.arg_start = b->strings;
    put_arguments(b, startup);
    b->layout.arg_end = b->layout.env_start = b->strings;
    put_strings(b, startup->envp);
    b->layout.env_end = b->strings;
    b->layout.auxv = (__u64 *)b->words;
    for (const Elf64_auxv_t *entry = startup->auxv; entry->a_type != AT_NULL; entry++) {
        if (!is_hidden(entry->a_type)) {
            put_word(b, entry->a_type);
            put_word(b, auxiliary_value(b, startup, entry));
        }
    }
    put_word(b, TL_AT_REFUSAL);
    put_word(b, (uint64_t)tl_process.refusal);
    put_word(b, AT_NULL);
    put_word(b, 0);
    b->layout.auxv_size = (uint32_t)(b->words - (uint64_t)b->layout.auxv);
}

/* The stack grows on demand, so the kernel holds it to the limit that is in force, measured from
 * its top, and an overflow faults just where the C library says that the stack ends. */
static bool map_stack(const tl_elf *executable, uint64_t top)
{
    const Elf64_Phdr *wish = tl_elf_next(executable, PT_GNU_STACK, NULL);
    int protection = PROT_READ | PROT_WRITE | (wish && (wish->p_flags & PF_X) ? PROT_EXEC : 0);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE | MAP_GROWSDOWN;
    tl_regions_add(
        (tl_region){.start = TL_STACK_START, .end = top, .protection = (uint8_t)protection});
    if (tl_failed(tl_syscall(SYS_mmap, TL_STACK_POINTER, top - TL_STACK_POINTER, protection, flags,
                             -1, 0)))
        return false;
    if (tl_can_write(TL_STACK_POINTER - sizeof(uint64_t), sizeof(uint64_t))) {
        *(uint64_t *)(TL_STACK_POINTER - sizeof(uint64_t)) = 0;
        return true;
    }
    /* Under an emulator such as QEMU, a mapping never grows. */
    struct rlimit limit = {0};
    tl_syscall(SYS_getrlimit, RLIMIT_STACK, &limit);
    uint64_t bottom = top - tl_page_down(TL_MIN(limit.rlim_cur, EMULATED_DEPTH));
    return bottom < TL_STACK_POINTER &&
           tl_reserve_at(bottom, TL_STACK_POINTER - bottom, protection);
}

/* Has the kernel describe the program, and not the translator, in PR_GET_AUXV and in /proc's auxv,
 * cmdline, environ, stat and maps. With no new executable named, this takes no privilege. */
static void tell_kernel(struct prctl_mm_map *layout, const tl_image *executable)
{
    layout->start_code = executable->start;
    layout->end_code = layout->start_data = layout->end_data = executable->end;
    layout->start_brk = layout->brk = (uint64_t)tl_syscall(SYS_brk, 0);
    layout->start_stack = TL_STACK_POINTER;
    layout->exe_fd = UINT32_MAX;
    tl_syscall(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, layout, sizeof *layout);
}

uint64_t tl_stack_build(const tl_startup *startup)
{
    stack_builder size = {0};
    put_everything(&size, startup);
    stack_builder b = {.words = TL_STACK_POINTER,
                       .strings = TL_STACK_POINTER + tl_page_up(size.words),
                       .writes = true};
    if (!map_stack(&startup->program->executable, tl_page_up(b.strings + size.strings + 8)))
        return 0;
    put_everything(&b, startup);
    tell_kernel(&b.layout, &startup->executable);
    return TL_STACK_POINTER;
}
