#include "instruction.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    ZydisDecodedInstruction whole;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} decoded;

static bool decode(const uint8_t *code, decoded *out)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, code, LONGEST_INSTRUCTION, &out->whole, out->operands));
}

static bool only_computes(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_BITBYTE: /* in memory, a bit's index can reach anywhere */
        return instruction->raw.modrm.mod == 3;
    case ZYDIS_CATEGORY_FLAGOP:
        return !(instruction->cpu_flags->set_1 & ZYDIS_CPUFLAG_DF) &&
               !(instruction->cpu_flags->modified & ZYDIS_CPUFLAG_IF);
    case ZYDIS_CATEGORY_ADOX_ADCX:
    case ZYDIS_CATEGORY_AES:
    case ZYDIS_CATEGORY_AVX:
    case ZYDIS_CATEGORY_AVX2:
    case ZYDIS_CATEGORY_AVX512:
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BMI1:
    case ZYDIS_CATEGORY_BMI2:
    case ZYDIS_CATEGORY_BROADCAST:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_LOGICAL_FP:
    case ZYDIS_CATEGORY_LZCNT:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_SSE:
    case ZYDIS_CATEGORY_STTNI:
    case ZYDIS_CATEGORY_VFMA:
        return true;
    default:
        return false;
    }
}

static bool is_ours(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return operand->mem.base == ZYDIS_REGISTER_RIP &&
               operand->mem.segment != ZYDIS_REGISTER_FS &&
               operand->mem.segment != ZYDIS_REGISTER_GS;
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return true;
    ZydisRegister reg = operand->reg.value;
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64)
        return whole != ZYDIS_REGISTER_RSP;
    return (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15) ||
           reg == ZYDIS_REGISTER_K0 || ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_FLAGS;
}

size_t adopt_instruction(uint8_t *code, const uint8_t *data)
{
    decoded d;
    if (!decode(code, &d))
        return 0;
    bool has_memory = d.whole.attributes & ZYDIS_ATTRIB_HAS_MODRM && d.whole.raw.modrm.mod != 3;
    if (has_memory) {
        code[d.whole.raw.modrm.offset] = (uint8_t)(d.whole.raw.modrm.reg << 3 | 5);
        if (!decode(code, &d) || d.whole.raw.disp.size != 32)
            return 0;
        int32_t distance = (int32_t)(data - (code + d.whole.length));
        memcpy(code + d.whole.raw.disp.offset, &distance, sizeof distance);
    }
    for (size_t i = 0; i < d.whole.operand_count; i++)
        if (!is_ours(&d.operands[i]))
            return 0;
    return only_computes(&d.whole) ? d.whole.length : 0;
}
