#include "translator/model/assemble.h"

#include "translator/runtime.h"

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1, HAS_SIB = 4, NO_BASE = 5 };

uint8_t *tl_assembly = (uint8_t *)TL_REPLAY_START;
uint8_t *tl_rare_assembly = (uint8_t *)TL_RARE_REPLAY_START;

bool tl_assembly_has_room(size_t bytes)
{
    return (uint64_t)tl_assembly < TL_RARE_REPLAY_START - bytes &&
           (uint64_t)tl_rare_assembly < TL_REPLAY_END - bytes;
}

static void put8(unsigned byte)
{
    *tl_assembly++ = (uint8_t)byte;
}

static void put32(uint64_t value)
{
    *(uint32_t *)tl_assembly = (uint32_t)value;
    tl_assembly += sizeof(uint32_t);
}

static bool is_extended(unsigned reg)
{
    return reg >= TL_R8 && reg != TL_NO_REGISTER;
}

static void put_memory(unsigned reg, tl_operand at)
{
    bool has_base = at.base != TL_NO_REGISTER, has_index = at.index != TL_NO_REGISTER;
    bool is_short = has_base && at.displacement == (int8_t)at.displacement;
    unsigned mode = is_short ? 0x40 : 0x80, base = has_base ? at.base & 7U : NO_BASE;
    if (has_base && !has_index && base != HAS_SIB) {
        put8(mode | reg << 3 | base);
    } else {
        put8((has_base ? mode : 0) | reg << 3 | HAS_SIB);
        put8(has_index ? (unsigned)__builtin_ctz(at.scale) << 6 | (at.index & 7U) << 3 | base
                       : HAS_SIB << 3 | base);
    }
    if (is_short)
        put8((unsigned)at.displacement);
    else
        put32((uint64_t)at.displacement);
}

void tl_assemble(unsigned opcode, unsigned reg, tl_operand operand)
{
    unsigned rex = (opcode & TL_WIDE ? REX_W : 0) | (is_extended(reg) ? REX_R : 0) |
                   (is_extended(operand.index) ? REX_X : 0) |
                   (is_extended(operand.base) ? REX_B : 0);
    if (opcode & (TL_PREFIX_66 | TL_PREFIX_F3))
        put8(opcode & TL_PREFIX_66 ? 0x66 : 0xf3);
    if (rex)
        put8(REX | rex);
    if (opcode & TL_ESCAPED)
        put8(0x0f);
    if (opcode & TL_ESCAPED_38)
        put8(0x38);
    put8(opcode);
    if (operand.is_memory)
        put_memory(reg & 7, operand);
    else
        put8(0xc0 | (reg & 7) << 3 | (operand.base & 7U));
}

void tl_assemble_with(unsigned opcode, unsigned reg, tl_operand operand, unsigned byte)
{
    tl_assemble(opcode, reg, operand);
    put8(byte);
}

void tl_assemble_sized(unsigned opcode, unsigned reg, tl_operand operand, unsigned size,
                       uint32_t immediate)
{
    opcode |= (size == 2 ? TL_PREFIX_66 : 0U) | (size == 8 ? TL_WIDE : 0U);
    tl_assemble(size == 1 ? opcode - 1 : opcode, reg, operand);
    for (unsigned byte = 0; byte < TL_MIN(size, sizeof immediate); byte++)
        put8(immediate >> 8 * byte);
}

/* For the first eight registers only. */
void tl_assemble_constant(unsigned reg, uint64_t value)
{
    if (value > UINT32_MAX)
        put8(REX | REX_W);
    put8(0xb8 | reg);
    put32(value);
    if (value > UINT32_MAX)
        put32(value >> 32);
}

void tl_assemble_addition(unsigned reg, uint32_t value)
{
    tl_assemble(TL_WIDE | TL_LEA, reg, tl_offset_from(reg, value));
}

void tl_assemble_call(const void *function)
{
    put8(0xe8);
    put32((uint64_t)function - ((uint64_t)tl_assembly + sizeof(uint32_t)));
}

uint8_t *tl_assemble_jump(unsigned condition, const uint8_t *destination)
{
    if (condition != TL_ALWAYS)
        put8(0x0f);
    put8(condition == TL_ALWAYS ? 0xe9 : 0x80 | condition);
    put32((uint64_t)destination - ((uint64_t)tl_assembly + sizeof(uint32_t)));
    return tl_assembly;
}

void tl_assemble_landing(uint8_t *jump_end)
{
    *(uint32_t *)(jump_end - sizeof(uint32_t)) = (uint32_t)(tl_assembly - jump_end);
}

void tl_swap_assemblies(void)
{
    uint8_t *other = tl_rare_assembly;
    tl_rare_assembly = tl_assembly;
    tl_assembly = other;
}

void tl_rare_begin(unsigned condition)
{
    tl_assemble_jump(condition, tl_rare_assembly);
    tl_swap_assemblies();
}

void tl_rare_end(void)
{
    tl_assemble_jump(TL_ALWAYS, tl_rare_assembly);
    tl_swap_assemblies();
}
