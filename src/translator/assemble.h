/* The x86-64 assembler, which writes both translated code and the simulator's replay code. */
#ifndef TL_TRANSLATOR_ASSEMBLE_H
#define TL_TRANSLATOR_ASSEMBLE_H

#include "translator/thread.h"

#include <stdatomic.h>
#include <stddef.h>

/* Where the next instruction goes. */
extern uint8_t *tl_cursor;

/* Threads compile warming code as they replay, which they do without the translator's lock. A fork
 * must hold this one too, lest the child find another thread's code half written. */
extern atomic_int tl_assembler_lock;

/* Code is written between these calls, which hold that lock. It starts at `*place`, which is
 * afterwards moved past it. */
void tl_assembler_begin(uint8_t **place);
void tl_assembler_end(void);

/* All of our code lies below 4 GiB. */
static inline uint32_t tl_here(void)
{
    return (uint32_t)(uintptr_t)tl_cursor;
}

/* Bytes as they are. TL_PUT takes them as a string. */
#define TL_PUT(bytes) tl_put(bytes, sizeof(bytes) - 1)
void tl_put(const void *bytes, size_t size);
void tl_put8(unsigned byte);
void tl_put32(uint64_t value);

/* Two more bases, which take no index. With TL_RIP, the displacement is given as the address
 * itself, and no immediate may follow. */
enum { TL_RIP = TL_NO_REGISTER + 1, TL_GS };

/* A register, or else the memory at base + index * scale + displacement. */
typedef struct {
    bool is_memory;
    uint8_t base, index, scale;
    int32_t displacement;
} tl_operand;

static inline tl_operand tl_in_register(unsigned number)
{
    return (tl_operand){.base = (uint8_t)number};
}

static inline tl_operand tl_indexed(unsigned base, unsigned index, unsigned scale, int64_t offset)
{
    return (tl_operand){true, (uint8_t)base, (uint8_t)index, (uint8_t)scale, (int32_t)offset};
}

static inline tl_operand tl_offset_from(unsigned base, int64_t offset)
{
    return tl_indexed(base, TL_NO_REGISTER, 1, offset);
}

static inline tl_operand tl_at_address(const void *low_address)
{
    return tl_offset_from(TL_NO_REGISTER, (int64_t)low_address);
}

/* An opcode is its last byte, with these added. Those that name no register have an extension,
 * which goes in the register's place. */
enum {
    TL_ESCAPED = 1 << 8, /* by 0f */
    TL_ESCAPED_38 = 1 << 9,
    TL_WIDE = 1 << 10,
    TL_PREFIX_SHIFT = 16,
    TL_PREFIX_66 = 0x66 << TL_PREFIX_SHIFT,
    TL_PREFIX_F2 = 0xf2 << TL_PREFIX_SHIFT,
    TL_PREFIX_F3 = 0xf3 << TL_PREFIX_SHIFT,

    TL_ADD_TO = 0x01,
    TL_ADD = 0x03,
    TL_AND = 0x23,
    TL_SUB = 0x2b,
    TL_CMP_WITH = 0x39,
    TL_CMP = 0x3b,
    TL_BYTE_IMMEDIATE = 0x80,
    TL_IMMEDIATE = 0x81,
    TL_SHORT_IMMEDIATE = 0x83,
    TL_TEST_BYTE = 0x84,
    TL_MOV_TO = 0x89,
    TL_MOV = 0x8b,
    TL_LEA = 0x8d,
    TL_NOP = 0x90, /* which has no operand */
    TL_SHIFT = 0xc1,
    TL_MOV_BYTE_IMMEDIATE = 0xc6,
    TL_MOV_IMMEDIATE = 0xc7,
    TL_UNARY = 0xff,
    TL_SET_IF = TL_ESCAPED | 0x90, /* plus a condition */
    TL_CRC32 = TL_PREFIX_F2 | TL_ESCAPED | TL_ESCAPED_38 | 0xf1,
    TL_IMUL = TL_ESCAPED | 0xaf,
    TL_MOVZX_BYTE = TL_ESCAPED | 0xb6,
    TL_MOVZX_WORD = TL_ESCAPED | 0xb7,
    TL_MOVUPS_TO = TL_ESCAPED | 0x11,
    TL_MOVAPS = TL_ESCAPED | 0x28,
    TL_MAXSS = TL_PREFIX_F3 | TL_ESCAPED | 0x5f,
    TL_MOVD = TL_PREFIX_66 | TL_ESCAPED | 0x6e,
    TL_PSHUFD = TL_PREFIX_66 | TL_ESCAPED | 0x70,
    TL_MOVD_TO = TL_PREFIX_66 | TL_ESCAPED | 0x7e,
    TL_PADDD = TL_PREFIX_66 | TL_ESCAPED | 0xfe,
    TL_PMAXSD = TL_PREFIX_66 | TL_ESCAPED | TL_ESCAPED_38 | 0x3d
};

/* Extensions: of TL_UNARY, and of the shifts and the opcodes that take an immediate. */
enum { TL_AS_INC = 0, TL_AS_DEC = 1, TL_AS_JMP = 4, TL_AS_PUSH = 6 };
enum { TL_AS_ADD = 0, TL_AS_SHR = 5, TL_AS_CMP = 7 };

/* Conditions. */
enum {
    TL_IF_BELOW = 2,
    TL_IF_NOT_BELOW = 3,
    TL_IF_EQUAL = 4,
    TL_IF_UNEQUAL = 5,
    TL_IF_ABOVE = 7,
    TL_IF_NEGATIVE = 8,
    TL_ALWAYS = 16
};

void tl_assemble(unsigned opcode, unsigned reg, tl_operand operand);

/* The same, with an immediate of one byte. */
void tl_assemble_with(unsigned opcode, unsigned reg, tl_operand operand, unsigned byte);

/* The same, for TL_IMMEDIATE or TL_MOV_IMMEDIATE on an operand of 1, 2, 4 or 8 bytes. */
void tl_assemble_sized(unsigned opcode, unsigned reg, tl_operand operand, unsigned size,
                       uint32_t immediate);

/* These work on whole registers, and leave the flags alone. */
void tl_assemble_constant(unsigned reg, uint64_t value);
void tl_assemble_addition(unsigned reg, int64_t value);
void tl_assemble_move(unsigned to, unsigned from);
void tl_assemble_load(unsigned reg, unsigned base, int64_t offset);
void tl_assemble_store(unsigned reg, unsigned base, int64_t offset);
void tl_assemble_call(const void *function);

/* A jump is known by the address of its 32-bit displacement, which this returns. */
uint32_t tl_assemble_jump(unsigned condition, uint64_t destination);

/* Points a jump elsewhere. That is safe while other threads run it, unless its displacement
 * straddles two cache lines: a store within one line is atomic for instruction fetch. */
void tl_patch(uint32_t jump, uint64_t destination);

static inline bool tl_straddles_lines(uint64_t address, size_t size)
{
    return address % TL_HOST_LINE > TL_HOST_LINE - size;
}

static inline uint64_t tl_destination_of(uint32_t jump)
{
    return (uint32_t)(jump + sizeof(uint32_t) + *(const uint32_t *)(uintptr_t)jump);
}

/* A short jump forwards, whose opcode is one of these two. It returns what tl_end_skip takes, which
 * makes it lead to the next instruction. */
enum { TL_SKIP_ALWAYS = 0xeb, TL_SKIP_IF_RCX_ZERO = 0xe3 };
uint8_t *tl_begin_skip(unsigned opcode);
void tl_end_skip(uint8_t *skip);

#endif
