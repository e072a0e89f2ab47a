#include "translator/assemble.h"

#include "translator/runtime.h"

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1, GS_PREFIX = 0x65 };

/* Values of the fields of the ModRM and SIB bytes. */
enum { BYTE_OFFSET = 0x40, LONG_OFFSET = 0x80, IN_REGISTER = 0xc0, HAS_SIB = 4, NO_BASE = 5 };

uint8_t *tl_cursor;
atomic_int tl_assembler_lock;

static uint8_t **cursors_place;

void tl_assembler_begin(uint8_t **place)
{
    tl_mutex_lock(&tl_assembler_lock);
    cursors_place = place;
    tl_cursor = *place;
}

void tl_assembler_end(void)
{
    *cursors_place = tl_cursor;
    tl_mutex_unlock(&tl_assembler_lock);
}

void tl_put(const void *bytes, size_t size)
{
    memcpy(tl_cursor, bytes, size);
    tl_cursor += size;
}

void tl_put8(unsigned byte)
{
    *tl_cursor++ = (uint8_t)byte;
}

void tl_put32(uint64_t value)
{
    *(uint32_t *)tl_cursor = (uint32_t)value;
    tl_cursor += sizeof(uint32_t);
}

static void put_distance_to(uint64_t address)
{
    tl_put32(address - (tl_here() + sizeof(uint32_t)));
}

/* Whether it is one of r8 to r15. */
static bool is_extended(unsigned reg)
{
    return reg & TL_R8;
}

static void put_memory(unsigned reg, tl_operand at)
{
    if (at.base == TL_RIP) {
        tl_put8(reg << 3 | NO_BASE);
        put_distance_to((uint64_t)at.displacement);
        return;
    }
    bool has_base = at.base < TL_REGISTERS, has_index = at.index < TL_REGISTERS;
    bool is_short = has_base && at.displacement == (int8_t)at.displacement;
    unsigned mode = is_short ? BYTE_OFFSET : LONG_OFFSET, base = has_base ? at.base & 7U : NO_BASE;
    if (has_base && !has_index && base != HAS_SIB) {
        tl_put8(mode | reg << 3 | base);
    } else {
        tl_put8((has_base ? mode : 0) | reg << 3 | HAS_SIB);
        tl_put8(has_index ? (unsigned)__builtin_ctz(at.scale) << 6 | (at.index & 7U) << 3 | base
                          : HAS_SIB << 3 | base);
    }
    if (is_short)
        tl_put8((unsigned)at.displacement);
    else
        tl_put32((uint64_t)at.displacement);
}

void tl_assemble(unsigned opcode, unsigned reg, tl_operand operand)
{
    unsigned rex = (opcode & TL_WIDE ? REX_W : 0) | (is_extended(reg) ? REX_R : 0) |
                   (is_extended(operand.index) ? REX_X : 0) |
                   (is_extended(operand.base) ? REX_B : 0);
    if (operand.base == TL_GS)
        tl_put8(GS_PREFIX);
    if (opcode >> TL_PREFIX_SHIFT)
        tl_put8(opcode >> TL_PREFIX_SHIFT);
    if (rex)
        tl_put8(REX | rex);
    if (opcode & TL_ESCAPED)
        tl_put8(0x0f);
    if (opcode & TL_ESCAPED_38)
        tl_put8(0x38);
    tl_put8(opcode);
    if (operand.is_memory)
        put_memory(reg & 7, operand);
    else
        tl_put8(IN_REGISTER | (reg & 7) << 3 | (operand.base & 7U));
}

void tl_assemble_with(unsigned opcode, unsigned reg, tl_operand operand, unsigned byte)
{
    tl_assemble(opcode, reg, operand);
    tl_put8(byte);
}

void tl_assemble_sized(unsigned opcode, unsigned reg, tl_operand operand, unsigned size,
                       uint32_t immediate)
{
    opcode |= (size == 2 ? TL_PREFIX_66 : 0U) | (size == 8 ? TL_WIDE : 0U);
    tl_assemble(size == 1 ? opcode - 1 : opcode, reg, operand);
    for (unsigned byte = 0; byte < TL_MIN(size, sizeof immediate); byte++)
        tl_put8(immediate >> 8 * byte);
}

void tl_assemble_constant(unsigned reg, uint64_t value)
{
    unsigned rex = (value > UINT32_MAX ? REX_W : 0) | (is_extended(reg) ? REX_B : 0);
    if (rex)
        tl_put8(REX | rex);
    tl_put8(0xb8 | (reg & 7));
    tl_put32(value);
    if (value > UINT32_MAX)
        tl_put32(value >> 32);
}

void tl_assemble_addition(unsigned reg, int64_t value)
{
    tl_assemble(TL_WIDE | TL_LEA, reg, tl_offset_from(reg, value));
}

void tl_assemble_move(unsigned to, unsigned from)
{
    tl_assemble(TL_WIDE | TL_MOV, to, tl_in_register(from));
}

void tl_assemble_load(unsigned reg, unsigned base, int64_t offset)
{
    tl_assemble(TL_WIDE | TL_MOV, reg, tl_offset_from(base, offset));
}

void tl_assemble_store(unsigned reg, unsigned base, int64_t offset)
{
    tl_assemble(TL_WIDE | TL_MOV_TO, reg, tl_offset_from(base, offset));
}

void tl_assemble_call(const void *function)
{
    tl_put8(0xe8);
    put_distance_to((uint64_t)function);
}

uint32_t tl_assemble_jump(unsigned condition, uint64_t destination)
{
    if (condition != TL_ALWAYS)
        tl_put8(0x0f);
    tl_put8(condition == TL_ALWAYS ? 0xe9 : 0x80 | condition);
    put_distance_to(destination);
    return tl_here() - (uint32_t)sizeof(uint32_t);
}

void tl_patch(uint32_t jump, uint64_t destination)
{
    TL_BARRIER(); /* the code that it leads to is written first */
    *(volatile uint32_t *)(uintptr_t)jump = (uint32_t)(destination - jump - sizeof(uint32_t));
}

uint8_t *tl_begin_skip(unsigned opcode)
{
    tl_put8(opcode);
    return ++tl_cursor;
}

void tl_end_skip(uint8_t *skip)
{
    skip[-1] = (uint8_t)(tl_cursor - skip);
}
