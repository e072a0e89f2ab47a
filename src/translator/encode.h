/* Writes machine code at the cache's cursor. Only tl_put_increment changes the flags. */
#ifndef TL_TRANSLATOR_ENCODE_H
#define TL_TRANSLATOR_ENCODE_H

#include "translator/cache.h"

/* A field of the running thread. */
#define TL_FIELD(name) ((uint32_t)offsetof(tl_thread, name))

/* Literal bytes, given as a string. */
#define TL_PUT(bytes) tl_put(bytes, sizeof(bytes) - 1)

void tl_put(const void *bytes, size_t size);
void tl_put8(unsigned byte);
void tl_put32(uint64_t value);

void tl_put_load(unsigned reg, uint32_t field);
void tl_put_load_high_half(unsigned reg, uint32_t field);
void tl_put_load_low_quarter(unsigned reg, uint32_t field);
void tl_put_store(unsigned reg, uint32_t field);
void tl_put_increment(uint32_t field);
void tl_put_constant(unsigned reg, uint64_t value);
void tl_put_push(uint64_t value);

/* Goes on if ecx equals `value`, and else takes the jump that it returns. It changes rcx. */
uint32_t tl_put_unless_equal(uint32_t value, bool whole_register);

/* Both return the address of the displacement, for tl_patch. */
uint32_t tl_put_jump(void);
uint32_t tl_put_jump_if(unsigned condition);

/* Points a jump elsewhere, safely even while other threads run it. */
void tl_patch(uint32_t jump, uint64_t destination);

static inline uint64_t tl_destination_of(uint32_t jump)
{
    return (uint32_t)(jump + sizeof(uint32_t) + *(const uint32_t *)(uintptr_t)jump);
}

/* Makes the jump an exit. */
tl_exit *tl_add_exit(uint32_t jump, tl_exit_kind kind, uint64_t pc);

static inline uint32_t tl_here(void)
{
    return (uint32_t)(uintptr_t)tl_cache.cursor;
}

#endif
