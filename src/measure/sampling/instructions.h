/* What machine code says about a frame, for where the tables or the registers leave a gap. */
#ifndef TL_MEASURE_SAMPLING_INSTRUCTIONS_H
#define TL_MEASURE_SAMPLING_INSTRUCTIONS_H

#include "measure/sampling/elf_code.h"

/* Whether a call pushes its return address, and a frame's size shows in its first instructions. */
#ifdef __x86_64__
enum { TL_CALLS_PUSH = 1 };
#else
enum { TL_CALLS_PUSH = 0 };
#endif

typedef struct tl_call_site {
    enum {
        TL_NO_CALL,
        TL_DIRECT_CALL,
        TL_INDIRECT_CALL, /* also one through a PLT */
    } kind;
    /* The function that a direct call leads to, and one that this hands over to at once by a tail
     * call, or 0. */
    uint64_t targets[2];
} tl_call_site;

/* The call that would return to this address. */
tl_call_site tl_call_before(const tl_elf_code *code, uint64_t address);

/* The bytes of stack that a function takes as it starts, apart from the registers that it pushes.
 * 0 if that cannot be told. */
uint64_t tl_frame_size(const tl_elf_code *code, uint64_t function);

#endif
