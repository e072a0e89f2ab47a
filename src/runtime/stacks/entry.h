/* Finds and decodes the .eh_frame entry that covers an address. */
#ifndef TL_RUNTIME_STACKS_ENTRY_H
#define TL_RUNTIME_STACKS_ENTRY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reading past `end` gives zeros. */
typedef struct tl_bytes {
    const uint8_t *at, *end;
} tl_bytes;

uint64_t tl_bytes_fixed(tl_bytes *bytes, size_t size);
uint64_t tl_bytes_unsigned(tl_bytes *bytes);
int64_t tl_bytes_signed(tl_bytes *bytes);

/* Steps over a length and that many bytes, and returns those. */
tl_bytes tl_bytes_block(tl_bytes *bytes);

typedef struct tl_unwind_entry {
    uintptr_t start;
    tl_bytes shared, own; /* the instructions of its CIE, then of its FDE */
    uint64_t code_unit, return_column;
    int64_t data_unit;
    uint8_t encoding;
    bool augmented, signal;
} tl_unwind_entry;

bool tl_unwind_entry_find(const void *index, uintptr_t pc, tl_unwind_entry *entry);

#endif
