/* Writes the instructions that replay code is made of. */
#ifndef TL_TRANSLATOR_MODEL_ASSEMBLE_H
#define TL_TRANSLATOR_MODEL_ASSEMBLE_H

#include "translator/model/operation.h"

/* Where the next instruction goes, and the next one for a rare case. Those lie apart from the rest.
 */
extern uint8_t *tl_assembly, *tl_rare_assembly;

bool tl_assembly_has_room(size_t bytes);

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

/* An opcode is its last byte, with these added. Those that name no register have an extension,
 * which goes in the register's place. */
enum {
    TL_ESCAPED = 1 << 8, /* by 0f */
    TL_ESCAPED_38 = 1 << 9,
    TL_PREFIX_66 = 1 << 10,
    TL_PREFIX_F3 = 1 << 11,
    TL_WIDE = 1 << 12,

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
    TL_SHIFT = 0xc1,
    TL_MOV_BYTE_IMMEDIATE = 0xc6,
    TL_MOV_IMMEDIATE = 0xc7,
    TL_UNARY = 0xff,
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

enum {
    TL_AS_ADD = 0,
    TL_AS_INC = 0,
    TL_AS_DEC = 1,
    TL_AS_JMP = 4,
    TL_AS_SHR = 5,

    TL_AS_CMP = 7
};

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

void tl_assemble_constant(unsigned reg, uint64_t value);
void tl_assemble_addition(unsigned reg, uint32_t value);
void tl_assemble_call(const void *function);

/* Returns the jump's end, for tl_assemble_landing. */
uint8_t *tl_assemble_jump(unsigned condition, const uint8_t *destination);

/* Makes an earlier jump lead to the next instruction. */
void tl_assemble_landing(uint8_t *jump_end);

/* Between these two calls, instructions go among the rare code, to be run when `condition` holds.
 * The program then goes on after the place where they began. */
void tl_rare_begin(unsigned condition);
void tl_rare_end(void);

/* Changes between the two places, with no jump. */
void tl_swap_assemblies(void);

#endif
