/* Runs DWARF's call frame instructions, following only what leads to the caller. */
#include "runtime/stacks/entry.h"
#include "runtime/stacks/unwind.h"
#include <string.h>

enum {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_EXTENDED_SF = 0x11,
    DEF_CFA_SF = 0x12,
    DEF_CFA_OFFSET_SF = 0x13,
    VAL_OFFSET = 0x14,
    VAL_OFFSET_SF = 0x15,
    VAL_EXPRESSION = 0x16,
    NEGATE_RA_STATE = 0x2d,
    ARGS_SIZE = 0x2e,
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};
enum { OP_DEREF = 0x06, OP_BREG = 0x70, STATE_DEPTH = 4 };

/* Where a register is saved: an offset from the frame's address, or one of these. */
enum { IN_PLACE = 0, NOWHERE = 1, ELSEWHERE = 2 };

typedef struct row {
    tl_unwind_rule_kind kind;
    int64_t frame, pc, fp;
} row;

struct __attribute__((may_alias)) machine {
    tl_unwind_entry entry;
    uintptr_t location, target;
    row now, initial, remembered[STATE_DEPTH];
    unsigned depth;
};
typedef struct machine machine;
_Static_assert(sizeof(machine) <= sizeof(tl_unwind_space), "it lives in the caller's space");

static void save(machine *m, uint64_t column, int64_t where)
{
    if (column == m->entry.return_column)
        m->now.pc = where;
    else if (column == TL_DWARF_FP)
        m->now.fp = where;
}

static void restore(machine *m, uint64_t column)
{
    save(m, column, column == TL_DWARF_FP ? m->initial.fp : m->initial.pc);
}

static tl_unwind_rule_kind kind_of(uint64_t column)
{
    if (column == TL_DWARF_SP)
        return TL_RULE_FROM_SP;
    return column == TL_DWARF_FP ? TL_RULE_FROM_FP : TL_RULE_UNKNOWN;
}

/* Compilers and linkers write two expressions: for a realigned stack, and for x86's PLT. */
static void define_by_expression(machine *m, tl_bytes code)
{
    /* The second says that an entry has pushed one more word, once it is this far along. */
    enum { PLT_ENTRY_SIZE = 16, PLT_AFTER_PUSH = 11 };
    static const uint8_t plt[] = {0x80, 0x00, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22};
    uint64_t base = tl_bytes_fixed(&code, 1) - OP_BREG;
    m->now.frame = tl_bytes_signed(&code);
    m->now.kind = TL_RULE_UNKNOWN;
    size_t rest = (size_t)(code.end - code.at);
    if (base == TL_DWARF_FP && rest == 1 && *code.at == OP_DEREF) {
        m->now.kind = TL_RULE_REALIGNED;
    } else if (base == TL_DWARF_SP && rest == sizeof plt && memcmp(code.at, plt, rest) == 0) {
        m->now.kind = TL_RULE_FROM_SP;
        m->now.frame += m->target % PLT_ENTRY_SIZE >= PLT_AFTER_PUSH ? 8 : 0;
    }
}

static bool describe_register(machine *m, unsigned op, tl_bytes *code)
{
    uint64_t column = tl_bytes_unsigned(code);
    switch (op) {
    case OFFSET_EXTENDED:
        save(m, column, (int64_t)tl_bytes_unsigned(code) * m->entry.data_unit);
        return true;
    case OFFSET_EXTENDED_SF:
        save(m, column, tl_bytes_signed(code) * m->entry.data_unit);
        return true;
    case RESTORE_EXTENDED:
        restore(m, column);
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        save(m, column, op == UNDEFINED ? NOWHERE : IN_PLACE);
        return true;
    case REGISTER:
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        tl_bytes_unsigned(code);
        save(m, column, ELSEWHERE);
        return true;
    case EXPRESSION:
    case VAL_EXPRESSION:
        tl_bytes_block(code);
        save(m, column, ELSEWHERE);
        return true;
    default:
        return op == ARGS_SIZE;
    }
}

static bool execute_extended(machine *m, unsigned op, tl_bytes *code)
{
    if (op == DEF_CFA || op == DEF_CFA_SF || op == DEF_CFA_REGISTER)
        m->now.kind = kind_of(tl_bytes_unsigned(code));
    switch (op) {
    case NOP:
    case NEGATE_RA_STATE: /* signatures are stripped from every return address */
    case DEF_CFA_REGISTER:
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        m->location += tl_bytes_fixed(code, (size_t)1 << (op - ADVANCE_1)) * m->entry.code_unit;
        return true;
    case REMEMBER_STATE:
        m->remembered[m->depth++ % STATE_DEPTH] = m->now;
        return m->depth <= STATE_DEPTH;
    case RESTORE_STATE:
        m->now = m->remembered[--m->depth % STATE_DEPTH];
        return m->depth < STATE_DEPTH;
    case DEF_CFA:
    case DEF_CFA_OFFSET:
        m->now.frame = (int64_t)tl_bytes_unsigned(code);
        return true;
    case DEF_CFA_SF:
    case DEF_CFA_OFFSET_SF:
        m->now.frame = tl_bytes_signed(code) * m->entry.data_unit;
        return true;
    case DEF_CFA_EXPRESSION:
        define_by_expression(m, tl_bytes_block(code));
        return true;
    default:
        return describe_register(m, op, code);
    }
}

static bool execute(machine *m, tl_bytes code)
{
    while (code.at < code.end && m->location <= m->target) {
        unsigned op = *code.at++, operand = op & 0x3f;
        if (op - operand == ADVANCE)
            m->location += operand * m->entry.code_unit;
        else if (op - operand == OFFSET)
            save(m, operand, (int64_t)tl_bytes_unsigned(&code) * m->entry.data_unit);
        else if (op - operand == RESTORE)
            restore(m, operand);
        else if (!execute_extended(m, op, &code))
            return false;
    }
    return true;
}

static bool fits(int64_t value, unsigned bits)
{
    return value >= -(INT64_C(1) << (bits - 1)) && value < INT64_C(1) << (bits - 1);
}

#pragma GCC diagnostic ignored "-Wconversion" /* `fits` checks what goes into the bit-fields */

tl_unwind_rule tl_unwind_rule_find(const tl_object *object, uintptr_t pc, tl_unwind_space *space)
{
    const tl_unwind_rule unknown = {.kind = TL_RULE_UNKNOWN};
    machine *m = (machine *)space;
    if (!tl_unwind_entry_find(object->index, pc, &m->entry))
        return unknown;
    if (m->entry.signal)
        return (tl_unwind_rule){.kind = TL_RULE_SIGNAL};
    m->location = m->entry.start;
    m->target = pc;
    m->now = m->initial = (row){0};
    m->depth = 0;
    if (!execute(m, m->entry.shared))
        return unknown;
    m->initial = m->now;
    if (!execute(m, m->entry.own))
        return unknown;
    row r = m->now;
    if (r.pc == NOWHERE)
        return (tl_unwind_rule){.kind = TL_RULE_OUTERMOST};
    int64_t pc_slot = r.pc / 8, fp_slot = r.fp / 8 ? r.fp / 8 - pc_slot : 0;
    if (r.pc == ELSEWHERE || !fits(r.frame, 26) || !fits(pc_slot, 23) || !fits(fp_slot, 11))
        return unknown;
    return (tl_unwind_rule){
        .frame = r.frame, .pc_slot = pc_slot, .fp_slot = fp_slot, .kind = r.kind};
}
