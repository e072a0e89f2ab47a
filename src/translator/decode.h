/* One instruction, reduced to what translating it takes. */
#ifndef TL_TRANSLATOR_DECODE_H
#define TL_TRANSLATOR_DECODE_H

#include "translator/model/operation.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TL_PLAIN,
    TL_REP,       /* runs until rcx is 0 */
    TL_REP_UNTIL, /* may stop sooner */

    TL_JUMP, /* the first of the branches */
    TL_CALL,
    TL_JUMP_IF,
    TL_LOOP, /* loop and jrcxz, which have only a short form */
    TL_JUMP_INDIRECT,
    TL_CALL_INDIRECT,
    TL_RETURN, /* the last of them */

    TL_SYSCALL,
    TL_CPUID,
    TL_XGETBV,
    TL_REQUEST,

    TL_TRUNCATED, /* it runs off the end of the code, and will fault */
    TL_UNSUPPORTED
} tl_instruction_kind;

typedef struct {
    uint64_t pc;
    uint64_t target; /* of a direct branch or a RIP-relative operand; for a return, bytes to pop */
    const char *why; /* it is unsupported */
    tl_instruction_kind kind;
    uint8_t bytes[16], length;
    uint8_t opcode, rex, modrm_at, displacement_at;
    uint8_t scratch; /* for a RIP-relative operand out of reach, a register that it doesn't use */
    uint8_t hints;
    bool is_rip_relative, is_far, uses_fs, has_short_address;
    bool sets_flags; /* it overwrites every flag that `inc` does, and reads none of them */
    bool sets_carry; /* if so, whether it does the same for the carry flag */
    bool may_fault;
    bool may_store; /* found only when asked for */
} tl_instruction;

/* `room` is how many bytes of code lie at `pc`. `operation` is for the simulated processor, and may
 * be NULL. Call between tl_zydis_enter and tl_zydis_leave. */
void tl_decode(uint64_t pc, size_t room, bool find_stores, tl_instruction *out,
               tl_operation *operation);

static inline bool tl_is_branch(tl_instruction_kind kind)
{
    return kind >= TL_JUMP && kind <= TL_RETURN;
}

static inline bool tl_is_indirect(tl_instruction_kind kind)
{
    return kind >= TL_JUMP_INDIRECT && kind <= TL_RETURN;
}

/* Whether it is an indirect jump or call, but no return. */
static inline bool tl_has_target_operand(tl_instruction_kind kind)
{
    return kind == TL_JUMP_INDIRECT || kind == TL_CALL_INDIRECT;
}

static inline bool tl_is_repeat(tl_instruction_kind kind)
{
    return kind == TL_REP || kind == TL_REP_UNTIL;
}

static inline uint64_t tl_next_pc(const tl_instruction *instruction)
{
    return instruction->pc + instruction->length;
}

#endif
