/* Picks out the instructions that random code may hold, whatever their opcode. */
#ifndef TESTS_EXACT_INSTRUCTION_H
#define TESTS_EXACT_INSTRUCTION_H

#include <stddef.h>
#include <stdint.h>

enum { LONGEST_INSTRUCTION = 15 };

/* Reads the bytes at `code` as one instruction, points its memory operand at `data`, and returns
 * its length. Returns 0 unless its result depends on the general registers, the first 16 vector
 * registers, the flags and that operand alone. It may still fault. */
size_t adopt_instruction(uint8_t *code, const uint8_t *data);

#endif
