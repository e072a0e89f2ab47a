/* The program's mappings, by address. No two overlap. Callers hold the tracer's lock. */
#ifndef TL_RUNTIME_HEAP_RANGES_H
#define TL_RUNTIME_HEAP_RANGES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum tl_mapping_kind {
    TL_MAPPING_RESERVED, /* anonymous, but never yet writable, so it takes no memory */
    TL_MAPPING_ANONYMOUS,
    TL_MAPPING_FILE,
} tl_mapping_kind;

typedef struct tl_mapping {
    uintptr_t start, end;
    tl_mapping_kind kind;
    uint32_t stack; /* of an anonymous one, in the journal */
} tl_mapping;

/* False if there is no memory for it. */
bool tl_ranges_add(const tl_mapping *mapping);

/* Finds the lowest mapping that overlaps the addresses from `start` up to `end`. */
bool tl_ranges_find(uintptr_t start, uintptr_t end, tl_mapping *found);

/* Removes the mapping that starts here. */
void tl_ranges_remove(uintptr_t start);

/* Forgets them all, without reading any: a fork may have caught another thread changing them. */
void tl_ranges_clear(void);

#endif
