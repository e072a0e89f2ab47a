/* A map of the program's memory: what is code, and which addresses are free. */
#ifndef TL_TRANSLATOR_REGIONS_H
#define TL_TRANSLATOR_REGIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end;
    uint64_t bias; /* an address less its offset in the file; 0 unless the file is a module */
    uint16_t module;
    uint8_t protection;
    bool is_shared;
    bool is_translated;
} tl_region;

bool tl_regions_start(void);

/* These discard the translations of code that they affect. */
void tl_regions_add(tl_region region);
void tl_regions_remove(uint64_t start, uint64_t end);
void tl_regions_protect(uint64_t start, uint64_t end, int protection);

/* NULL where nothing is known to be. The pointer lasts until the next change. */
tl_region *tl_region_at(uint64_t address);
tl_region *tl_code_at(uint64_t address);

/* The region at `address`, or else the next above it. */
tl_region *tl_region_from(uint64_t address);

bool tl_regions_are_free(uint64_t start, uint64_t end);

/* A free address that depends only on the mappings made so far; 0 if there is none. */
uint64_t tl_regions_place(uint64_t size, bool is_module);

/* Whether the code can change without a system call. */
bool tl_region_is_volatile(const tl_region *region);

#endif
