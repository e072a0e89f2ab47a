#include "measure/sampling/instructions.h"

#include <string.h>

#ifdef __x86_64__

enum {
    CALL = 0xe8,
    JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    RETURN = 0xc3,
    CALL_LENGTH = 5,
    WRAPPER_LENGTH = 40,
    INDIRECT = 0xff, /* an opcode that a ModRM byte makes a call or a jump */
    LONGEST_CALL = 7,
    PROLOGUE_LENGTH = 80,
};

static int64_t read_32(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* The length of an indirect call with this ModRM byte, without prefixes; 0 if it is no call. */
static size_t indirect_call_length(unsigned modrm)
{
    enum { IS_CALL = 2, IN_REGISTER = 3, HAS_SIB = 4, FROM_RIP = 5 };
    static const size_t displacements[] = {0, 1, 4};
    unsigned mode = modrm >> 6, base = modrm & 7;
    if ((modrm >> 3 & 7) != IS_CALL)
        return 0;
    if (mode == IN_REGISTER)
        return 2;
    return 2 + (size_t)(base == HAS_SIB) + (!mode && base == FROM_RIP ? 4 : displacements[mode]);
}

/* An entry of a PLT jumps through a pointer, perhaps after an endbr64 and a bnd prefix. */
static bool is_plt_entry(const uint8_t *code)
{
    code += memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    return memcmp(code + (*code == 0xf2), "\xff\x25", 2) == 0;
}

/* Whether an instruction with this opcode and a plausible distance may start here. */
static bool is_branch(const uint8_t *at, uint8_t opcode)
{
    return *at == opcode && (at[CALL_LENGTH - 1] == 0 || at[CALL_LENGTH - 1] == UINT8_MAX);
}

static uint64_t tail_target(const tl_elf_code *code, uint64_t function)
{
    uint8_t bytes[WRAPPER_LENGTH];
    if (!tl_elf_code_read(code, function, bytes, sizeof bytes))
        return 0;
    if (*bytes == SHORT_JUMP)
        return function + 2 + (uint64_t)(int8_t)bytes[1];
    for (size_t at = 0; at + CALL_LENGTH <= sizeof bytes; at++)
        if (is_branch(bytes + at, JUMP))
            return function + at + CALL_LENGTH + (uint64_t)read_32(bytes + at + 1);
    return 0;
}

tl_call_site tl_call_before(const tl_elf_code *code, uint64_t address)
{
    enum { TABLE_CALL_MODRM = 0x14 }; /* call *table(,%index,8), which has no base register */
    uint8_t bytes[LONGEST_CALL], callee[LONGEST_CALL];
    const uint8_t *end = bytes + sizeof bytes;
    if (!tl_elf_code_read(code, address - sizeof bytes, bytes, sizeof bytes))
        return (tl_call_site){.kind = TL_NO_CALL};
    uint64_t target = address + (uint64_t)read_32(end - sizeof(int32_t));
    if (end[-CALL_LENGTH] == CALL && tl_elf_code_read(code, target, callee, sizeof callee))
        return (tl_call_site){is_plt_entry(callee) ? TL_INDIRECT_CALL : TL_DIRECT_CALL,
                              {target, tail_target(code, target)}};
    bool is_call = bytes[0] == INDIRECT && bytes[1] == TABLE_CALL_MODRM;
    for (const uint8_t *at = bytes; at + 1 < end; at++)
        is_call |= *at == INDIRECT && at + indirect_call_length(at[1]) == end;
    return (tl_call_site){.kind = is_call ? TL_INDIRECT_CALL : TL_NO_CALL};
}

static bool is_past_prologue(const uint8_t *at)
{
    enum { POP_FP = 0x5d, LEAVE = 0xc9 };
    return is_branch(at, CALL) || ((*at == POP_FP || *at == LEAVE) && at[1] == RETURN);
}

/* It is the first `sub $N, %rsp`. A lone word only aligns the stack, and may be a later call's. */
uint64_t tl_frame_size(const tl_elf_code *code, uint64_t function)
{
    uint8_t bytes[PROLOGUE_LENGTH];
    if (!tl_elf_code_read(code, function, bytes, sizeof bytes))
        return 0;
    for (const uint8_t *at = bytes;
         at + 3 + sizeof(int32_t) <= bytes + sizeof bytes && !is_past_prologue(at); at++) {
        bool is_short = memcmp(at, "\x48\x83\xec", 3) == 0;
        if (is_short || memcmp(at, "\x48\x81\xec", 3) == 0) {
            int64_t size = is_short ? (int8_t)at[3] : read_32(at + 3);
            return size > (int64_t)sizeof(uint64_t) ? (uint64_t)size : 0;
        }
    }
    return 0;
}

#else

/* A call may go through a PLT or a veneer, so none is taken to be direct. */
tl_call_site tl_call_before(const tl_elf_code *code, uint64_t address)
{
    const uint32_t bl_mask = 0xfc000000, bl = 0x94000000, blr_mask = 0xfefff000, blr = 0xd63f0000;
    uint32_t word;
    bool is_call = tl_elf_code_read(code, address - sizeof word, &word, sizeof word) &&
                   ((word & bl_mask) == bl || (word & blr_mask) == blr);
    return (tl_call_site){.kind = is_call ? TL_INDIRECT_CALL : TL_NO_CALL};
}

uint64_t tl_frame_size(TL_UNUSED const tl_elf_code *code, TL_UNUSED uint64_t function)
{
    return 0;
}

#endif
