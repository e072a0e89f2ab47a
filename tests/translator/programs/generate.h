/* Random machine code that runs to its end, and leaves its whole state in memory. */
#ifndef TESTS_EXACT_GENERATE_H
#define TESTS_EXACT_GENERATE_H

#include <stddef.h>
#include <stdint.h>

enum { CODE_SIZE = 1 << 14 };

/* It lies CODE_SIZE bytes after the start of the code. */
typedef struct {
    uint64_t registers[16];
    uint64_t flags, padding;
    uint64_t red_zone[16];
    uint8_t vectors[4][16];
    _Alignas(16) uint8_t data[512];
} machine;

/* Writes a function with no arguments. It loads the registers from its machine and stores them
 * there again. Only flags that the instruction set defines affect it. */
void generate(uint8_t *code, uint64_t seed);

/* The same, with these bytes for its first choices, and with any instruction that computes, so that
 * it may fault. Returns its length. */
size_t generate_chosen(uint8_t *code, const uint8_t *choices, size_t count);

uint64_t next_random(uint64_t *state);

#endif
