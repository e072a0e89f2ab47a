/* Where things lie in a translated process.
 *
 * The translator chooses every address, so they are the same on each run, whatever ASLR does.
 * Code goes below 2 GiB while there is room: there a return address is an immediate, and
 * RIP-relative operands still reach their data from the cache. */
#ifndef TL_TRANSLATOR_LAYOUT_H
#define TL_TRANSLATOR_LAYOUT_H

#include "core/exact/program.h"

#include <stdbool.h>

#define TL_PAGE 4096UL
#define TL_HOST_LINE 64UL /* a cache line of the real processor */

#define TL_MODULES_START 0x10000000UL /* the program and its libraries, upwards */
#define TL_MODULES_END 0x40000000UL   /* MAP_32BIT starts here */
#define TL_CACHE_START TL_RESERVED_START
#define TL_CACHE_END 0x6e000000UL
#define TL_STUBS_START TL_CACHE_END
#define TL_STUBS_END 0x74000000UL
#define TL_LITERALS_START TL_STUBS_END
#define TL_LITERALS_END 0x75000000UL
#define TL_FIRST_THREAD TL_LITERALS_END /* TL_TRANSLATOR_START follows */
#define TL_REPLAY_START TL_RESERVED_END /* these three only while simulating */
#define TL_RARE_REPLAY_START 0x94000000UL
#define TL_REPLAY_END 0xa0000000UL
#define TL_BREAK_START 0xc0000000UL /* above any place where the kernel may start the break */
#define TL_MAPS_START 0x300000000000UL
#define TL_MAPS_END 0x500000000000UL /* other mappings, downwards */
#define TL_STACK_POINTER 0x500100000000UL
#define TL_STACK_START (TL_STACK_POINTER - (2UL << 30)) /* nothing else is put above this */

enum {
    TL_MAX_BLOCKS = 1 << 21,
    TL_MAX_EXITS = 1 << 22,
    TL_MAX_MARKS = 1 << 24,
    TL_BLOCK_INSTRUCTIONS = 40,
    TL_BLOCK_BRANCHES = 4,
    TL_DEFERRED_INSTRUCTIONS = 20,
    TL_DEFERRED_BRANCHES = 4,
    TL_MAX_SLOTS = 4608
};

static inline uint64_t tl_page_down(uint64_t address)
{
    return address & ~(TL_PAGE - 1);
}

static inline uint64_t tl_page_up(uint64_t address)
{
    return tl_page_down(address + TL_PAGE - 1);
}

/* Whether the address fits a sign-extended 32-bit field. */
static inline bool tl_is_low(uint64_t address)
{
    return address <= INT32_MAX;
}

#endif
