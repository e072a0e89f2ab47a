#include "runtime/filter/program.h"

#include <stdbool.h>
#include <string.h>

enum { SHIFT_MASK = 31 };

typedef struct filter_machine {
    uint32_t a, x, memory[BPF_MEMWORDS];
} filter_machine;

static bool load(const filter_machine *machine, struct sock_filter step,
                 const struct seccomp_data *call, uint32_t *to)
{
    if (BPF_MODE(step.code) == BPF_ABS && step.k <= sizeof *call - sizeof *to)
        memcpy(to, (const char *)call + step.k, sizeof *to);
    else if (BPF_MODE(step.code) == BPF_MEM && step.k < BPF_MEMWORDS)
        *to = machine->memory[step.k];
    else if (BPF_MODE(step.code) == BPF_IMM)
        *to = step.k;
    else if (BPF_MODE(step.code) == BPF_LEN)
        *to = sizeof *call;
    else
        return false;
    return true;
}

/* The operation is the upper four bits of an instruction's low byte. */
static bool compute(unsigned operation, uint32_t *a, uint32_t operand)
{
    const uint32_t results[] = {[BPF_ADD >> 4] = *a + operand,
                                [BPF_SUB >> 4] = *a - operand,
                                [BPF_MUL >> 4] = *a * operand,
                                [BPF_DIV >> 4] = operand ? *a / operand : 0,
                                [BPF_OR >> 4] = *a | operand,
                                [BPF_AND >> 4] = *a & operand,
                                [BPF_LSH >> 4] = *a << (operand & SHIFT_MASK),
                                [BPF_RSH >> 4] = *a >> (operand & SHIFT_MASK),
                                [BPF_NEG >> 4] = -*a,
                                [BPF_XOR >> 4] = *a ^ operand};
    if (operation > BPF_XOR || operation == BPF_MOD || (operation == BPF_DIV && !operand))
        return false;
    *a = results[operation >> 4];
    return true;
}

static uint32_t jump_length(struct sock_filter step, uint32_t a, uint32_t operand)
{
    switch (BPF_OP(step.code)) {
    case BPF_JA:
        return step.k;
    case BPF_JEQ:
        return a == operand ? step.jt : step.jf;
    case BPF_JGT:
        return a > operand ? step.jt : step.jf;
    case BPF_JGE:
        return a >= operand ? step.jt : step.jf;
    default:
        return a & operand ? step.jt : step.jf;
    }
}

uint32_t tl_filter_program_run(const struct sock_fprog *program, const struct seccomp_data *call)
{
    filter_machine machine = {0};
    bool is_valid = true;
    for (uint64_t at = 0; is_valid && at < program->len; at++) {
        struct sock_filter step = program->filter[at];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;
        switch (BPF_CLASS(step.code)) {
        case BPF_LD:
            is_valid = load(&machine, step, call, &machine.a);
            break;
        case BPF_LDX:
            is_valid = load(&machine, step, call, &machine.x);
            break;
        case BPF_ST:
        case BPF_STX:
            is_valid = step.k < BPF_MEMWORDS;
            machine.memory[step.k % BPF_MEMWORDS] = step.code == BPF_ST ? machine.a : machine.x;
            break;
        case BPF_ALU:
            is_valid = compute(BPF_OP(step.code), &machine.a, operand);
            break;
        case BPF_JMP:
            at += jump_length(step, machine.a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step.code) == BPF_A ? machine.a : step.k;
        default:
            machine.a = machine.x = BPF_MISCOP(step.code) == BPF_TAX ? machine.a : machine.x;
        }
    }
    return SECCOMP_RET_KILL;
}
