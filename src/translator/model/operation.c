#include "translator/model/operation.h"

#include "translator/model/parameters.h"
#include "translator/runtime.h"

#define ARITHMETIC_FLAGS                                                         \
    (ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF | \
     ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF)

/* Thread-local variables are taken to lie here, wherever the C library put them. */
#define THREAD_POINTER (TL_STACK_POINTER + (64 << 20))

static uint64_t bit_in(ZydisRegister reg, ZydisRegister first, ZydisRegister last, unsigned value)
{
    return reg >= first && reg <= last ? TL_VALUE_BIT(value + (reg - first)) : 0;
}

static uint64_t vector_bit(ZydisRegister reg)
{
    return bit_in(reg, ZYDIS_REGISTER_XMM0, ZYDIS_REGISTER_XMM31, TL_VALUE_VECTORS) |
           bit_in(reg, ZYDIS_REGISTER_YMM0, ZYDIS_REGISTER_YMM31, TL_VALUE_VECTORS) |
           bit_in(reg, ZYDIS_REGISTER_ZMM0, ZYDIS_REGISTER_ZMM31, TL_VALUE_VECTORS) |
           bit_in(reg, ZYDIS_REGISTER_MM0, ZYDIS_REGISTER_MM7, TL_VALUE_VECTORS);
}

/* The stack pointer has no bit: a real processor works it out as it decodes. */
static uint64_t value_bit(ZydisRegister reg)
{
    unsigned general = tl_general_register(reg);
    if (general != TL_NO_REGISTER)
        return general == TL_RSP ? 0 : TL_VALUE_BIT(general);
    if (reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_ST7)
        return TL_VALUE_BIT(TL_VALUE_X87);
    return vector_bit(reg) | bit_in(reg, ZYDIS_REGISTER_K1, ZYDIS_REGISTER_K7, TL_VALUE_MASKS);
}

static void add_register(const ZydisDecodedOperand *operand, tl_operation *out)
{
    uint64_t bit = value_bit(operand->reg.value);
    uint16_t general = tl_general_bit(operand->reg.value);
    bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    bool keeps_part = (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE) ||
                      (general && operand->size < 32) || bit == TL_VALUE_BIT(TL_VALUE_X87);
    if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) || keeps_part)
        out->reads |= bit;
    out->writes |= writes ? bit : 0;
    out->uses |= general;
    out->changes |= writes ? general : 0;
    out->is_vector |= vector_bit(operand->reg.value) != 0;
    out->shape = out->shape * 31 + (uint32_t)(bit ? __builtin_ctzll(bit) : 0);
}

static void add_memory(const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operand,
                       tl_operation *out)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    out->uses |= tl_general_bit(memory->base) | tl_general_bit(memory->index);
    /* The addresses of a gather are in a vector, which is not traced. They are taken to hit. */
    if (memory->type != ZYDIS_MEMOP_TYPE_MEM || out->access_count == TL_COUNT(out->accesses)) {
        out->reads |= value_bit(memory->base) | value_bit(memory->index);
        return;
    }
    bool is_prefetch = in->meta.category == ZYDIS_CATEGORY_PREFETCH;
    out->accesses[out->access_count++] = (tl_access){
        .displacement = memory->disp.value +
                        (memory->segment == ZYDIS_REGISTER_FS ? (int64_t)THREAD_POINTER : 0),
        .base = (uint8_t)tl_general_register(memory->base),
        .index = (uint8_t)tl_general_register(memory->index),
        .scale = memory->scale,
        .size = (uint8_t)TL_MIN(operand->size / 8, 64),
        .loads = !is_prefetch && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ),
        .stores = !is_prefetch && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE),
        .is_prefetch = is_prefetch};
}

static void add_flags(const ZydisAccessedFlags *flags, tl_operation *out)
{
    if (flags && (flags->tested & ARITHMETIC_FLAGS))
        out->reads |= TL_VALUE_BIT(TL_VALUE_FLAGS);
    if (flags &&
        ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & ARITHMETIC_FLAGS))
        out->writes |= TL_VALUE_BIT(TL_VALUE_FLAGS);
}

/* The last of the accesses is the stack's. Return addresses are left out: returns are predicted,
 * so nothing waits for them. */
static void add_stack_step(const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operands,
                           tl_operation *out)
{
    int8_t size = (int8_t)(in->operand_width / 8);
    if (in->mnemonic == ZYDIS_MNEMONIC_CALL || in->mnemonic == ZYDIS_MNEMONIC_RET) {
        out->access_count--;
        out->stack_step = in->mnemonic == ZYDIS_MNEMONIC_CALL ? -8 : 8;
    } else if (in->mnemonic == ZYDIS_MNEMONIC_PUSH) {
        out->stack_step = (int8_t)-size;
        out->accesses[out->access_count - 1].displacement = -(int64_t)(in->operand_width / 8);
    } else if (in->mnemonic == ZYDIS_MNEMONIC_POP &&
               operands->type == ZYDIS_OPERAND_TYPE_REGISTER &&
               tl_general_register(operands->reg.value) != TL_RSP) {
        out->stack_step = size;
    }
    if (out->stack_step)
        out->changes &= (uint16_t) ~(1U << TL_RSP);
}

/* An instruction such as `xor %eax, %eax`, whose result does not depend on its register. */
static bool is_constant_idiom(const ZydisDecodedInstruction *in,
                              const ZydisDecodedOperand *operands)
{
    static const ZydisMnemonic idioms[] = {
        ZYDIS_MNEMONIC_XOR,     ZYDIS_MNEMONIC_SUB,      ZYDIS_MNEMONIC_PXOR,
        ZYDIS_MNEMONIC_VPXOR,   ZYDIS_MNEMONIC_XORPS,    ZYDIS_MNEMONIC_VXORPS,
        ZYDIS_MNEMONIC_XORPD,   ZYDIS_MNEMONIC_VXORPD,   ZYDIS_MNEMONIC_VPXORD,
        ZYDIS_MNEMONIC_VPXORQ,  ZYDIS_MNEMONIC_PCMPEQB,  ZYDIS_MNEMONIC_VPCMPEQB,
        ZYDIS_MNEMONIC_PCMPEQD, ZYDIS_MNEMONIC_VPCMPEQD, ZYDIS_MNEMONIC_SBB};
    if (in->operand_count_visible < 2)
        return false;
    const ZydisDecodedOperand *last = &operands[in->operand_count_visible - 1];
    if (last[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        last[-1].type != ZYDIS_OPERAND_TYPE_REGISTER || last[0].reg.value != last[-1].reg.value)
        return false;
    for (size_t i = 0; i < TL_COUNT(idioms); i++)
        if (in->mnemonic == idioms[i])
            return true;
    return false;
}

static bool has_slow_address(const ZydisDecodedOperandMem *memory)
{
    return memory->index != ZYDIS_REGISTER_NONE && memory->base != ZYDIS_REGISTER_NONE &&
           memory->disp.value;
}

/* Corrects the mnemonic's price for what its operands show. */
static void adjust_price(const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operands,
                         tl_operation *out)
{
    enum { LONG_DOUBLE_BYTES = 10 };
    const uint64_t generals = TL_VALUE_BIT(TL_REGISTERS) - 1;
    tl_price *price = &out->price;
    if (out->is_atomic) {
        *price = (tl_price){7 * TL_CYCLE, 7 * TL_CYCLE, TL_PORT_LOCK, 4};
    } else if (out->accesses->size == LONG_DOUBLE_BYTES) {
        *price = (tl_price){4 * TL_CYCLE, 4 * TL_CYCLE, TL_PORT_FRONT, 1};
    } else if (is_constant_idiom(in, operands)) {
        out->reads &= TL_VALUE_BIT(TL_VALUE_FLAGS);
        if (!out->reads)
            *price = (tl_price){.micro_operations = 1};
    } else if (in->mnemonic == ZYDIS_MNEMONIC_LEA && has_slow_address(&operands[1].mem)) {
        price->latency += TL_CYCLE;
        price->busy *= 2;
    } else if (price->port == TL_PORT_DIVIDER && in->operand_width == 64) {
        price->latency += 3 * TL_CYCLE;
        price->busy += 2 * TL_CYCLE;
    } else if (out->is_vector && !price->latency && ((out->reads | out->writes) & generals)) {
        *price = (tl_price){3 * TL_CYCLE, TL_CYCLE, TL_PORT_TRANSFER, 1};
    } else if (in->meta.category == ZYDIS_CATEGORY_DATAXFER && out->access_count &&
               price->latency <= TL_CYCLE) {
        *price = (tl_price){.micro_operations = 1}; /* it is only a load or a store */
    }
    if (in->avx.vector_length == 512) /* which goes through the units in two halves */
        price->busy *= 2;
}

void tl_operation_describe(const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operands,
                           tl_operation *out)
{
    *out = (tl_operation){0};
    /* Padding is free, so that where the linker puts code changes nothing. */
    out->is_nop = in->mnemonic == ZYDIS_MNEMONIC_NOP || in->mnemonic == ZYDIS_MNEMONIC_ENDBR64;
    if (out->is_nop)
        return;
    for (const ZydisDecodedOperand *o = operands; o < operands + in->operand_count; o++) {
        if (o->type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(o, out);
        else if (o->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(in, o, out);
    }
    if (in->mnemonic == ZYDIS_MNEMONIC_SYSCALL) /* those that are traced, and one that it sets */
        out->uses |= 1U << TL_RAX | 1U << TL_RDI | 1U << TL_RSI | 1U << TL_R11;
    add_flags(in->cpu_flags, out);
    add_stack_step(in, operands, out);
    out->shape = out->shape * 1021 + ((uint32_t)in->opcode_map << 8 | in->opcode);
    /* A linker may choose between a jump's short and long forms. */
    if (in->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
        out->shape = in->mnemonic == ZYDIS_MNEMONIC_JMP ? 1 : 2U + (in->opcode & 15);
    out->is_atomic = (in->attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
                     (in->mnemonic == ZYDIS_MNEMONIC_XCHG && out->access_count);
    out->is_comparison = in->mnemonic == ZYDIS_MNEMONIC_CMP || in->mnemonic == ZYDIS_MNEMONIC_TEST;
    out->is_renamed = in->mnemonic == ZYDIS_MNEMONIC_MOV || in->mnemonic == ZYDIS_MNEMONIC_POP ||
                      out->accesses->stores || out->accesses->index != TL_NO_REGISTER;
    out->price = tl_price_of(in, out->is_vector);
    adjust_price(in, operands, out);
}
