#include "generate.h"

#include "instruction.h"

#include <stdbool.h>
#include <string.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, DEPTH = 2 };

#define PUT(bytes) put(bytes, sizeof(bytes) - 1)
#define FIELD(name) offsetof(machine, name)

static uint8_t *start, *at;
static uint64_t state;
static const uint8_t *chosen, *choices_end;

uint64_t next_random(uint64_t *s)
{
    uint64_t z = *s += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static unsigned pick(unsigned limit)
{
    if (chosen != choices_end && limit <= 256)
        return *chosen++ % limit;
    return (unsigned)(next_random(&state) % limit);
}

static unsigned any_register(void)
{
    unsigned reg = pick(15);
    return reg + (reg >= RSP);
}

static void put(const void *bytes, size_t size)
{
    memcpy(at, bytes, size);
    at += size;
}

static void put8(unsigned byte)
{
    *at++ = (uint8_t)byte;
}

static uint8_t *put32(uint32_t value)
{
    put(&value, sizeof value);
    return at;
}

/* Points the displacement that ends at `end` here. */
static void land(uint8_t *end)
{
    int32_t distance = (int32_t)(at - end);
    memcpy(end - sizeof distance, &distance, sizeof distance);
}

static void put_relative(unsigned reg, size_t field, size_t immediate_size)
{
    put8((reg & 7) << 3 | 5);
    put32((uint32_t)(start + CODE_SIZE + field - (at + 4 + immediate_size)));
}

/* The base-extension bit is set at random: it means nothing to a RIP-relative operand. */
static void with_field(unsigned opcode, unsigned reg, size_t field)
{
    put8(0x48 | (reg >> 3) << 2 | pick(2));
    put8(opcode);
    put_relative(reg, field, 0);
}

static void with_stack(unsigned opcode, unsigned reg, int offset)
{
    put8(0x48 | (reg >> 3) << 2);
    put8(opcode);
    put8(0x44 | (reg & 7) << 3);
    put8(0x24);
    put8((unsigned)offset);
}

static void with_registers(unsigned opcode, unsigned reg, unsigned other)
{
    put8(0x40 | pick(2) << 3 | (reg >> 3) << 2 | other >> 3);
    if (opcode > 0xff)
        put8(opcode >> 8);
    put8(opcode);
    put8(0xc0 | (reg & 7) << 3 | (other & 7));
}

static size_t any_data(void)
{
    return FIELD(data) + 16UL * pick(16);
}

static void put_arithmetic(void)
{
    unsigned opcode = pick(8) << 3 | pick(2) << 1 | 1; /* add, or, adc, sbb, and, sub, xor, cmp */
    switch (pick(5)) {
    case 0:
        with_field(opcode, any_register(), any_data());
        break;
    case 1:
        with_stack(opcode, any_register(), -8 * (1 + (int)pick(16)));
        break;
    case 2: /* an immediate follows the displacement */
        PUT("\x48\x81");
        put_relative(pick(8), any_data(), 4);
        put32(pick(UINT32_MAX));
        break;
    case 3: /* inc and dec, which keep the carry */
        with_registers(0xff, pick(2), any_register());
        break;
    default:
        with_registers(opcode, any_register(), any_register());
    }
}

static void put_flag_keeper(void)
{
    switch (pick(6)) {
    case 0:
        with_registers(0x0f40 | pick(16), any_register(), any_register()); /* cmov */
        break;
    case 1:
        with_registers(0x0f90 | pick(16), 0, any_register()); /* set */
        break;
    case 2:
        with_field(0x89 | pick(2) << 1, any_register(), any_data()); /* mov */
        break;
    case 3:
        with_stack(0x89 | pick(2) << 1, any_register(), -8 * (1 + (int)pick(16)));
        break;
    case 4:
        PUT("\xb1\x00\x48\xd3\xe2"); /* mov $0, %cl; shl %cl, %rdx */
        break;
    default:
        PUT("\x48\x0f\xc7"); /* cmpxchg16b, with four implied registers */
        put_relative(1, any_data(), 0);
    }
}

static void put_vector(void)
{
    unsigned reg = pick(4);
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") || pick(4) == 0) {
        PUT("\x66\x0f\xd4"); /* paddq */
    } else if (__builtin_cpu_supports("avx512vl") && pick(4) == 0) {
        put8(0x62); /* vpaddq, in EVEX */
        put8(0xd1 | pick(2) << 5);
        PUT("\xfd\x08\xd4");
    } else if (pick(3) == 0) {
        PUT("\xc5\xf9\xef"); /* vpxor, in two-byte VEX */
    } else {
        reg = any_register(); /* shlx, which names a general register in the VEX prefix */
        put8(0xc4);
        put8((reg < 8) << 7 | 0x42 | pick(2) << 5);
        put8(0x81 | (~any_register() & 15) << 3);
        put8(0xf7);
    }
    put_relative(reg, any_data(), 0);
}

static void put_string(void)
{
    static const char *const kinds[] = {"\xf3\xa4", "\xf3\xaa", "\xf3\xa6", "\xf2\xae", "\xf2\xa6"};
    with_field(0x8d, RSI, any_data());
    with_field(0x8d, RDI, any_data());
    put8(0xb8 | RCX);
    put32(pick(12));
    put(kinds[pick(5)], 2);
}

/* Random bytes seldom reach the larger opcode maps, so they get a start. */
static void put_opening(void)
{
    unsigned kind = pick(__builtin_cpu_supports("avx512vl") ? 5 : 4);
    if (kind == 4) {
        put8(0x62);
        put8(pick(8) << 5 | 0x10 | (1 + pick(3)));
        put8(pick(256) | 4);
        put8(pick(3) << 5 | 8);
    } else if (kind == 3) {
        put8(0xc4);
        put8(pick(8) << 5 | (1 + pick(3)));
    } else {
        put(&"\x66\xf2\xf3\xf0"[pick(4)], pick(2));
        put(&(uint8_t){0x40 | pick(16)}, pick(2));
        put(pick(2) ? "\x0f\x38" : "\x0f\x3a", kind);
    }
}

static void put_any(void)
{
    for (uint8_t *first = at; at == first;) {
        put_opening();
        for (int i = 0; i < 3; i++)
            put8(pick(256));
        while (at < first + LONGEST_INSTRUCTION)
            put8((unsigned)next_random(&state));
        at = first + adopt_instruction(first, start + CODE_SIZE + any_data());
    }
}

static void put_run(unsigned count, unsigned depth);

static void put_skip(unsigned depth)
{
    if (pick(4) == 0) {
        PUT("\x0f\xb6\xc9"); /* movzbl %cl, %ecx; then a loop or jrcxz over a jump */
        put8(0xe0 | pick(4));
        PUT("\x05\xe9");
    } else {
        put8(0x0f);
        put8(0x80 | pick(16));
    }
    uint8_t *jump = put32(0);
    put_run(pick(4), depth + 1);
    land(jump);
}

/* Through a register or memory. Returns the displacement that is to name the target. */
static uint8_t *put_indirect(unsigned operation)
{
    unsigned reg = any_register();
    with_field(0x8d, reg, 0);
    uint8_t *address = at;
    size_t field = any_data();
    if (pick(2)) {
        with_registers(0xff, operation, reg);
    } else {
        with_field(0x89, reg, field);
        put8(0xff);
        put_relative(operation, field, 0);
    }
    return address;
}

static void put_call(unsigned depth)
{
    bool pops = pick(3) == 0;
    PUT("\x48\x8d\x64\x24\x80"); /* lea -128(%rsp), %rsp */
    if (pops)
        put8(0x50 | pick(4));
    uint8_t *call = pick(2) ? put_indirect(2) : (put8(0xe8), put32(0));
    put8(0xe9);
    uint8_t *over = put32(0);
    land(call);
    for (int i = 1; i <= 16; i++) /* the new red zone must not hold what a signal left */
        with_stack(0x89, any_register(), -8 * i);
    put_run(pick(4), depth + 1);
    if (pops)
        PUT("\xc2\x08\x00");
    else
        put8(0xc3);
    land(over);
    PUT("\x48\x8d\xa4\x24\x80\x00\x00\x00"); /* lea 128(%rsp), %rsp */
}

static void put_run(unsigned count, unsigned depth)
{
    while (count-- && at < start + CODE_SIZE - 4096) {
        unsigned choice = pick(depth < DEPTH ? 20 : 12);
        if (choices_end && choice < 10 && __builtin_cpu_supports("avx2") && pick(2))
            put_any();
        else if (choice < 4)
            put_arithmetic();
        else if (choice < 8)
            put_flag_keeper();
        else if (choice < 10)
            put_vector();
        else if (choice < 11)
            put_string();
        else if (choice < 12)
            land(put_indirect(4));
        else if (choice < 13)
            PUT("\xb8\x6e\x00\x00\x00\x0f\x05\x31\xc0\x4d\x31\xdb"); /* getppid; clear rax, r11 */
        else if (choice < 18)
            put_skip(depth);
        else
            put_call(depth);
    }
}

static void put_transfer(unsigned opcode, unsigned vector_opcode)
{
    for (unsigned reg = 0; reg < 16; reg++)
        if (reg != RSP)
            with_field(opcode, reg, FIELD(registers) + 8 * reg);
    for (unsigned reg = 0; reg < 4; reg++) {
        put8(0x0f); /* movups */
        put8(vector_opcode);
        put_relative(reg, FIELD(vectors) + 16 * reg, 0);
    }
}

static void put_function(uint8_t *code)
{
    start = at = code;
    if (__builtin_cpu_supports("avx"))
        PUT("\xc5\xfc\x77");                         /* vzeroall */
    PUT("\x53\x55\x41\x54\x41\x55\x41\x56\x41\x57"); /* push what the caller keeps */
    put_transfer(0x8b, 0x10);
    for (int i = 1; i <= 16; i++)
        with_stack(0x89, any_register(), -8 * i);
    PUT("\x48\x39\xd8"); /* cmp %rbx, %rax */
    put_run(80, 0);
    put_transfer(0x89, 0x11);
    for (int i = 0; i < 16; i++) {
        with_stack(0x8b, RAX, -8 * (i + 1));
        with_field(0x89, RAX, FIELD(red_zone) + 8 * (size_t)i);
    }
    PUT("\x9c\x58\x25\xc5\x08\x00\x00"); /* pushf; pop %rax; keep the defined flags */
    with_field(0x89, RAX, FIELD(flags));
    PUT("\x41\x5f\x41\x5e\x41\x5d\x41\x5c\x5d\x5b\xc3");
}

void generate(uint8_t *code, uint64_t seed)
{
    state = seed;
    chosen = choices_end = NULL;
    put_function(code);
}

size_t generate_chosen(uint8_t *code, const uint8_t *choices, size_t count)
{
    state = 0;
    chosen = choices;
    choices_end = choices + count;
    put_function(code);
    return (size_t)(at - code);
}
