#include "translator/pauses.h"

#include "translator/decode.h"
#include "translator/dynamic.h"
#include "translator/process.h"
#include "translator/runtime.h"
#include "translator/zydis.h"

#include <link.h>

static tl_image linker;
static const Elf64_Dyn *program_dynamic;
static uint64_t getenv_start, getenv_end;

/* Matches bytes at `*pc`, and moves past them and `operand` more. */
static bool skip(const tl_region *region, uint64_t *pc, const char *bytes, size_t operand)
{
    if (*pc < region->start || *pc >= region->end || *(const char *)*pc != bytes[0])
        return false;
    size_t length = strlen(bytes);
    if (length + operand > region->end - *pc || memcmp((const void *)*pc, bytes, length) != 0)
        return false;
    *pc += length + operand;
    return true;
}

static uint64_t relative_target(uint64_t end)
{
    int32_t displacement;
    memcpy(&displacement, (const void *)(end - sizeof displacement), sizeof displacement);
    return end + (uint64_t)(int64_t)displacement;
}

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND "\xf2"

/* Lazy binding starts at a PLT entry's `push $index; jmp first`, or
 * mold's `push %r11`, and goes on `push GOT+8; jmp *GOT+16`. */
static bool starts_binding(const tl_region *region, uint64_t pc)
{
    skip(region, &pc, ENDBR64, 0);
    if (skip(region, &pc, "\x68", 4)) {
        skip(region, &pc, BND, 0);
        if (!skip(region, &pc, "\xe9", 4))
            return false;
        pc = relative_target(pc);
    } else if (!skip(region, &pc, "\x41\x53", 0)) {
        return false;
    }
    if (!skip(region, &pc, "\xff\x35", 4))
        return false;
    uint64_t pushed = relative_target(pc);
    skip(region, &pc, BND, 0);
    return skip(region, &pc, "\xff\x25", 4) && relative_target(pc) == pushed + 8;
}

/* The dynamic linker's resolver ends in `jmp *%r11`. */
static bool ends_binding(const tl_region *region, uint64_t pc)
{
    if (pc < linker.start || pc >= linker.end)
        return false;
    skip(region, &pc, BND, 0);
    return skip(region, &pc, "\x41\xff\xe3", 0);
}

/* glibc's linker begins `mov %rsp,%rdi; call _dl_start`, and runs constructors on return. */
void tl_pauses_start(const tl_startup *startup)
{
    const Elf64_Phdr *dynamic = tl_elf_next(&startup->program->executable, PT_DYNAMIC, NULL);
    uint64_t pc = startup->linker.entry;
    const tl_region *region = tl_code_at(pc);
    linker = startup->linker;
    if (region && dynamic)
        program_dynamic = (const Elf64_Dyn *)(startup->executable.base + dynamic->p_vaddr);
    if (region)
        skip(region, &pc, ENDBR64, 0);
    bool is_glibc = region && skip(region, &pc, "\x48\x89\xe7\xe8", 4);
    tl_process.start = is_glibc ? pc : startup->executable.entry;
    if (tl_process.ledger->start == TL_START_NEVER)
        tl_process.ledger->start = is_glibc ? TL_START_CONSTRUCTORS : TL_START_ENTRY;
}

/* A function that might end in a tail call would leave counting paused. */
static bool leaves_only_by_returning(uint64_t start, uint64_t end)
{
    tl_instruction in = {.pc = start};
    bool stays = tl_code_at(start) && tl_code_at(start)->end >= end;
    tl_zydis_enter();
    while (stays && tl_next_pc(&in) < end) {
        tl_decode(tl_next_pc(&in), end - tl_next_pc(&in), false, &in, NULL);
        if (in.kind == TL_JUMP || in.kind == TL_JUMP_IF)
            stays = in.target >= start && in.target < end;
        else if (in.kind == TL_RETURN)
            stays = in.length == 1;
        else
            stays = in.kind != TL_JUMP_INDIRECT && in.kind < TL_TRUNCATED;
    }
    tl_zydis_leave();
    return stays;
}

/* Through the list of libraries that the dynamic linker keeps for debuggers. */
static void find_getenv(void)
{
    const struct r_debug *debug =
        program_dynamic ? (const struct r_debug *)tl_dynamic_value(program_dynamic, DT_DEBUG)
                        : NULL;
    for (const struct link_map *map = debug ? debug->r_map : NULL; map; map = map->l_next) {
        tl_library library = {map->l_addr, map->l_ld};
        const Elf64_Sym *symbol = tl_dynamic_find(library, "getenv");
        if (!symbol || !tl_dynamic_find(library, "__libc_start_main"))
            continue;
        uint64_t start = library.base + symbol->st_value;
        if (leaves_only_by_returning(start, start + symbol->st_size)) {
            getenv_start = start;
            getenv_end = start + symbol->st_size;
        }
    }
}

bool tl_starts_binding(uint64_t pc)
{
    const tl_region *region = tl_code_at(pc);
    return region && starts_binding(region, pc);
}

tl_exit_kind tl_pause_exit_at(const tl_region *region, uint64_t pc, bool is_quiet)
{
    if (!is_quiet)
        return pc == getenv_start || starts_binding(region, pc) ? TL_EXIT_PAUSE : TL_EXIT_LINK;
    if (pc == tl_process.start)
        return TL_EXIT_START;
    if (pc >= getenv_start && pc < getenv_end && *(const uint8_t *)pc == 0xc3)
        return TL_EXIT_RETURN;
    return ends_binding(region, pc) ? TL_EXIT_BOUND : TL_EXIT_LINK;
}

uint64_t tl_pause_serve(tl_thread *thread, const tl_exit *exit)
{
    uint64_t *stack_pointer = &thread->registers[TL_RSP];
    if (exit->kind == TL_EXIT_START) {
        tl_process.start = 0;
        thread->pause.suspensions = 0;
        find_getenv();
        return exit->pc;
    }
    if (exit->kind == TL_EXIT_PAUSE) {
        thread->pause.frame = *stack_pointer;
        return exit->pc;
    }
    if (thread->pause.frame == *stack_pointer)
        thread->pause.frame = 0;
    if (exit->kind == TL_EXIT_BOUND)
        return thread->registers[TL_R11];
    *stack_pointer += sizeof(uint64_t);
    return ((const uint64_t *)*stack_pointer)[-1];
}
