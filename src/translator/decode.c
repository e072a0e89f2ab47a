#include "translator/decode.h"

#include "core/exact/request.h"
#include "translator/cpu.h"
#include "translator/runtime.h"
#include "translator/zydis.h"

typedef struct {
    ZydisDecoderContext context;
    ZydisDecodedInstruction in;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} decoded;

static const char *find_obstacle(const ZydisDecodedInstruction *in)
{
    if ((in->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) || in->mnemonic == ZYDIS_MNEMONIC_WRGSBASE ||
        in->mnemonic == ZYDIS_MNEMONIC_RDGSBASE)
        return "uses the gs segment, which the translator needs for itself";
    if (in->mnemonic == ZYDIS_MNEMONIC_XBEGIN)
        return "uses transactional memory (xbegin), whose aborts cannot be counted";
    if (in->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || in->mnemonic == ZYDIS_MNEMONIC_IRET ||
        in->mnemonic == ZYDIS_MNEMONIC_IRETD || in->mnemonic == ZYDIS_MNEMONIC_IRETQ)
        if (in->mnemonic != ZYDIS_MNEMONIC_SYSCALL)
            return "makes a far jump, which the translator cannot follow";
    if (in->mnemonic == ZYDIS_MNEMONIC_SYSENTER ||
        (in->mnemonic == ZYDIS_MNEMONIC_INT && (uint8_t)in->raw.imm[0].value.u == 0x80))
        return "makes 32-bit system calls, which the translator cannot follow";
    return NULL;
}

static tl_instruction_kind classify_branch(const ZydisDecodedInstruction *in)
{
    bool is_direct = in->raw.imm[0].is_relative;
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return is_direct ? TL_JUMP : TL_JUMP_INDIRECT;
    case ZYDIS_MNEMONIC_CALL:
        return is_direct ? TL_CALL : TL_CALL_INDIRECT;
    case ZYDIS_MNEMONIC_RET:
        return TL_RETURN;
    default:
        if (!is_direct)
            return TL_PLAIN;
        return in->opcode >= 0xe0 && in->opcode <= 0xe3 ? TL_LOOP : TL_JUMP_IF;
    }
}

static tl_instruction_kind classify(const ZydisDecodedInstruction *in)
{
    const ZyanU64 repeats = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
    if (in->meta.category == ZYDIS_CATEGORY_STRINGOP && (in->attributes & repeats))
        return in->cpu_flags->modified ? TL_REP_UNTIL : TL_REP;
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return TL_SYSCALL;
    case ZYDIS_MNEMONIC_CPUID:
        return TL_CPUID;
    case ZYDIS_MNEMONIC_XGETBV:
        return tl_cpu_is_native() ? TL_PLAIN : TL_XGETBV;
    case ZYDIS_MNEMONIC_NOP:
        return in->length == 8 && in->raw.disp.value == TL_REQUEST_MARK ? TL_REQUEST : TL_PLAIN;
    default:
        return classify_branch(in);
    }
}

/* Shifts are not here, since a count of zero leaves the flags alone. */
static bool sets_flags(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_ADC:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_SBB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_VCOMISS:
    case ZYDIS_MNEMONIC_VCOMISD:
    case ZYDIS_MNEMONIC_VUCOMISS:
    case ZYDIS_MNEMONIC_VUCOMISD:
        return true;
    default:
        return false;
    }
}

static uint8_t hints_of(ZydisMnemonic mnemonic)
{
    if (mnemonic == ZYDIS_MNEMONIC_RDRAND || mnemonic == ZYDIS_MNEMONIC_RDSEED)
        return TL_HINT_RANDOM;
    return mnemonic == ZYDIS_MNEMONIC_RDTSC || mnemonic == ZYDIS_MNEMONIC_RDTSCP ? TL_HINT_CLOCK
                                                                                 : 0;
}

/* The prefix bit that would extend a base register. RIP-relative operands ignore it. */
static bool extends_base(const ZydisDecodedInstruction *in)
{
    switch (in->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return in->raw.vex.size == 3 && !in->raw.vex.B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return !in->raw.evex.B;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return !in->raw.xop.B;
    default:
        return in->raw.rex.B;
    }
}

static void study_operands(decoded *d, tl_instruction *out)
{
    unsigned used = 1U << TL_RSP | 1U << TL_R12; /* as a base, these need a SIB byte */
    tl_zydis.decode_operands(&tl_zydis.decoder, &d->context, &d->in, d->operands,
                             d->in.operand_count);
    for (const ZydisDecodedOperand *o = d->operands; o < d->operands + d->in.operand_count; o++) {
        if (o->type == ZYDIS_OPERAND_TYPE_REGISTER)
            used |= tl_general_bit(o->reg.value);
        if (o->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            used |= tl_general_bit(o->mem.base);
            out->may_store |= (o->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
        }
    }
    out->scratch = extends_base(&d->in) ? TL_R15 : TL_RDI;
    while (used >> out->scratch & 1)
        out->scratch--;
}

static void describe(const ZydisDecodedInstruction *in, tl_instruction *out)
{
    bool has_memory = (in->attributes & ZYDIS_ATTRIB_HAS_MODRM) && in->raw.modrm.mod != 3;
    out->kind = classify(in);
    out->length = in->length;
    out->opcode = in->opcode;
    out->rex = in->attributes & ZYDIS_ATTRIB_HAS_REX ? out->bytes[in->raw.rex.offset] : 0;
    out->modrm_at = in->raw.modrm.offset;
    out->displacement_at = in->raw.disp.offset;
    out->hints = hints_of(in->mnemonic);
    out->uses_fs = in->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS;
    out->has_short_address = in->address_width == 32;
    out->sets_flags = sets_flags(in->mnemonic);
    out->sets_carry = in->mnemonic != ZYDIS_MNEMONIC_INC && in->mnemonic != ZYDIS_MNEMONIC_DEC &&
                      in->mnemonic != ZYDIS_MNEMONIC_ADC && in->mnemonic != ZYDIS_MNEMONIC_SBB;
    out->may_fault = has_memory;
    out->is_rip_relative =
        has_memory && in->raw.modrm.mod == 0 && in->raw.modrm.rm == 5 && in->raw.disp.size == 32;
    if (out->is_rip_relative) {
        out->target = tl_next_pc(out) + (uint64_t)in->raw.disp.value;
        out->is_far = out->target > TL_CACHE_START + INT32_MAX;
    } else if (out->kind == TL_RETURN) {
        out->target = (uint16_t)in->raw.imm[0].value.u;
    } else if (tl_is_branch(out->kind)) {
        out->target = tl_next_pc(out) + in->raw.imm[0].value.u;
    }
}

void tl_decode(uint64_t pc, size_t room, bool find_stores, tl_instruction *out,
               tl_operation *operation)
{
    decoded d;
    *out = (tl_instruction){.pc = pc};
    /* Decode a copy: another thread may be rewriting the original. */
    room = TL_MIN(room, sizeof out->bytes);
    memcpy(out->bytes, (const void *)pc, room);
    ZyanStatus status = tl_zydis.decode(&tl_zydis.decoder, &d.context, out->bytes, room, &d.in);
    if (!ZYAN_SUCCESS(status)) {
        out->kind = status == ZYDIS_STATUS_NO_MORE_DATA ? TL_TRUNCATED : TL_UNSUPPORTED;
        out->why = "runs an instruction that is invalid, or newer than Zydis";
        return;
    }
    describe(&d.in, out);
    out->why = find_obstacle(&d.in);
    if (tl_is_repeat(out->kind) && out->has_short_address)
        out->why = "repeats a string instruction with 32-bit addresses, which cannot be counted";
    if (out->why)
        out->kind = TL_UNSUPPORTED;
    else if (out->is_far || find_stores || operation)
        study_operands(&d, out);
    if (operation && !out->why) {
        tl_operation_describe(&d.in, d.operands, operation);
        operation->uses |= (uint16_t)(out->is_far << out->scratch);
    }
}
