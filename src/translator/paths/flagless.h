/* Machine code that compares and branches without touching the flags, by way of rcx. */
#ifndef TL_TRANSLATOR_PATHS_FLAGLESS_H
#define TL_TRANSLATOR_PATHS_FLAGLESS_H

#include "translator/cpu.h"
#include "translator/encode.h"

/* Opcodes. Only the last changes the flags. */
enum {
    TL_OP_LOAD = 0x8b,
    TL_OP_STORE = 0x89,
    TL_OP_LEA = 0x8d,
    TL_OP_STORE_CONSTANT = 0xc7,
    TL_OP_INCREMENT = 0xff
};

/* A 64-bit instruction whose operand is `offset` bytes from `base`, which is not rsp or r12. */
static inline void tl_put_at(unsigned opcode, unsigned reg, unsigned base, int32_t offset)
{
    bool is_short = offset == (int8_t)offset;
    tl_put8(0x48 | (reg >= TL_R8 ? 4U : 0) | (base >= TL_R8));
    tl_put8(opcode);
    tl_put8((is_short ? 0x40 : 0x80) | (reg & 7) << 3 | (base & 7));
    tl_put(&offset, is_short ? 1 : sizeof offset);
}

/* Sets ecx to tl_tree_mix of itself and the 32 bits at `offset` from r10. */
static inline void tl_put_mix(int32_t offset)
{
    if (tl_cpu_has_crc32()) {
        TL_PUT("\xf2\x41\x0f\x38\xf1\x4a"); /* crc32l OFFSET(%r10), %ecx */
        tl_put8((uint8_t)offset);
        return;
    }
    tl_put_store(TL_R10, TL_FIELD(third_spill));
    TL_PUT("\x45\x8b\x52"); /* mov OFFSET(%r10), %r10d */
    tl_put8((uint8_t)offset);
    TL_PUT("\x41\xf7\xd2\x42\x8d\x4c\x11\x01"); /* not %r10d; lea 1(%rcx,%r10), %ecx */
    TL_PUT("\x0f\xc9");                         /* bswap %ecx */
    tl_put_load(TL_R10, TL_FIELD(third_spill));
}

/* Short jumps forwards. Each returns what tl_end_skip() takes. */
static inline uint8_t *tl_put_skip_if_zero(void)
{
    TL_PUT("\xe3\x00"); /* jrcxz */
    return tl_cache.cursor;
}

static inline uint8_t *tl_put_skip(void)
{
    TL_PUT("\xeb\x00");
    return tl_cache.cursor;
}

static inline void tl_end_skip(uint8_t *skip)
{
    if (skip)
        skip[-1] = (uint8_t)(tl_cache.cursor - skip);
}

static inline void tl_put_back_unless_zero(uint32_t destination)
{
    uint8_t *zero = tl_put_skip_if_zero();
    tl_patch(tl_put_jump(), destination);
    tl_end_skip(zero);
}

static inline void tl_put_add_to_ecx(uint64_t amount)
{
    TL_PUT("\x8d\x89"); /* lea AMOUNT(%rcx), %ecx */
    tl_put32(amount);
}

static inline void tl_put_constant_in_ecx(uint32_t value)
{
    tl_put8(0xb9);
    tl_put32(value);
}

#endif
