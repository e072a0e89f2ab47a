#include "translator/encode.h"

#include "translator/gate.h"
#include "translator/process.h"
#include "translator/runtime.h"

enum { CACHE_LINE = 64, GS = 0x65, REX = 0x40, REX_W = 0x48, REX_R = 0x04 };

void tl_put(const void *bytes, size_t size)
{
    memcpy(tl_cache.cursor, bytes, size);
    tl_cache.cursor += size;
}

void tl_put8(unsigned byte)
{
    *tl_cache.cursor++ = (uint8_t)byte;
}

void tl_put32(uint64_t value)
{
    *(uint32_t *)tl_cache.cursor = (uint32_t)value;
    tl_cache.cursor += sizeof(uint32_t);
}

/* A segment base slows every access, so a lone thread's fields are reached by their addresses. */
static void put_field_access(unsigned rex, unsigned opcode, unsigned reg, uint32_t field)
{
    if (tl_process.shares_code)
        tl_put8(GS);
    tl_put8(rex | (reg >= TL_R8 ? REX_R : 0));
    if (opcode > UINT8_MAX)
        tl_put8(opcode >> 8);
    tl_put8(opcode);
    if (tl_process.shares_code) {
        tl_put8((reg & 7) << 3 | 4);
        tl_put8(0x25); /* no base and no index */
        tl_put32(field);
    } else {
        tl_put8((reg & 7) << 3 | 5);
        tl_put32((uint64_t)tl_threads + field - (tl_here() + sizeof(uint32_t)));
    }
}

void tl_put_load(unsigned reg, uint32_t field)
{
    put_field_access(REX_W, 0x8b, reg, field);
}

void tl_put_load_high_half(unsigned reg, uint32_t field)
{
    put_field_access(REX, 0x8b, reg, field + 4);
}

void tl_put_load_low_quarter(unsigned reg, uint32_t field)
{
    put_field_access(REX, 0x0fb7, reg, field);
}

void tl_put_store(unsigned reg, uint32_t field)
{
    put_field_access(REX_W, 0x89, reg, field);
}

void tl_put_increment(uint32_t field)
{
    put_field_access(REX_W, 0xff, 0, field);
}

void tl_put_constant(unsigned reg, uint64_t value)
{
    tl_put8(REX_W | (reg >= TL_R8));
    tl_put8(0xb8 | (reg & 7));
    tl_put(&value, sizeof value);
}

void tl_put_push(uint64_t value)
{
    if (tl_is_low(value)) {
        tl_put8(0x68);
        tl_put32(value);
    } else {
        *tl_cache.next_literal = value;
        TL_PUT("\xff\x34\x25"); /* push ADDRESS */
        tl_put32((uint64_t)tl_cache.next_literal++);
    }
}

uint32_t tl_put_unless_equal(uint32_t value, bool whole_register)
{
    if (whole_register)
        tl_put8(REX_W);
    TL_PUT("\x8d\x89"); /* lea -value(%rcx), %ecx */
    tl_put32(0 - (uint64_t)value);
    TL_PUT("\xe3\x00"); /* jrcxz */
    uint8_t *after = tl_cache.cursor;
    uint32_t jump = tl_put_jump();
    after[-1] = (uint8_t)(tl_cache.cursor - after);
    return jump;
}

/* A store within one cache line is atomic for instruction fetch. */
static uint32_t put_patchable(const uint8_t *opcode, size_t size)
{
    while (tl_process.shares_code &&
           (tl_here() + size) % CACHE_LINE > CACHE_LINE - sizeof(uint32_t))
        tl_put8(0x90);
    tl_put(opcode, size);
    tl_put32(0);
    return tl_here() - (uint32_t)sizeof(uint32_t);
}

uint32_t tl_put_jump(void)
{
    return put_patchable((const uint8_t[]){0xe9}, 1);
}

uint32_t tl_put_jump_if(unsigned condition)
{
    return put_patchable((const uint8_t[]){0x0f, (uint8_t)(0x80 | condition)}, 2);
}

void tl_patch(uint32_t jump, uint64_t destination)
{
    TL_BARRIER(); /* the code that it leads to is written first */
    *(volatile uint32_t *)(uintptr_t)jump = (uint32_t)(destination - jump - sizeof(uint32_t));
}

tl_exit *tl_add_exit(uint32_t jump, tl_exit_kind kind, uint64_t pc)
{
    tl_exit *exit = &tl_cache.exits[tl_cache.exit_count];
    *exit = (tl_exit){.pc = pc, .jump = jump, .kind = kind};

    uint8_t *cursor = tl_cache.cursor;
    tl_cache.cursor = (uint8_t *)tl_stub_of(exit);
    TL_PUT("\x65\xc7\x04\x25"); /* movl $NUMBER, %gs:exit */
    tl_put32(TL_FIELD(exit));
    tl_put32(tl_cache.exit_count++);
    tl_put8(0xe9);
    tl_put32((uint64_t)tl_gate_leave - (tl_here() + sizeof(uint32_t)));
    tl_cache.cursor = cursor;

    tl_patch(jump, tl_stub_of(exit));
    return exit;
}
