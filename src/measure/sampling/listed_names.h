/* Names for code that has no symbols, from the lists that a JIT, the kernel and Go keep.
 *
 * Each is given the addresses that need names, so only their names take memory. */
#ifndef TL_MEASURE_SAMPLING_LISTED_NAMES_H
#define TL_MEASURE_SAMPLING_LISTED_NAMES_H

#include "core/base/memory.h"
#include <stdint.h>

enum {
    TL_LARGEST_PERF_MAP = 256 << 20,
    TL_LARGEST_JIT_FUNCTION = 16 << 20,
    TL_LONGEST_LISTED_NAME = 1024,
};

typedef struct tl_listed_name {
    uint64_t address;
    const char *name; /* NULL if the list has none */
    uint64_t start;   /* of the kernel's symbol */
} tl_listed_name;

/* For each, `wanted` is sorted by address. `text` ends with a NUL that `length` leaves out, and
 * lines that make no sense are passed over. */

/* A perf map has lines of "START SIZE NAME", in hex. A later line replaces an earlier one. */
void tl_perf_map_find(tl_arena *arena, const char *text, size_t length, tl_listed_name *wanted,
                      size_t count);

/* /proc/kallsyms has lines of "ADDRESS TYPE NAME", in no order. Only the bits of an address that
 * are in `mask` are compared. */
void tl_kallsyms_find(tl_arena *arena, const char *text, size_t length, uint64_t mask,
                      tl_listed_name *wanted, size_t count);

/* The .gopclntab of Go 1.18 and later, which stripping leaves in place. */
void tl_go_table_find(tl_arena *arena, const char *table, size_t size, tl_listed_name *wanted,
                      size_t count);

/* 0 if that table has no function at the address. */
uint64_t tl_go_function_start(const char *table, size_t size, uint64_t address);

#endif
