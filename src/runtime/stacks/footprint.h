/* What a traced process knows of its own memory beyond its sites. It is kept in the journal's head,
 * so that the heap's figures can be checked against resident memory however the process ends. */
#ifndef TL_RUNTIME_STACKS_FOOTPRINT_H
#define TL_RUNTIME_STACKS_FOOTPRINT_H

#include <stdint.h>

/* The sites of anonymous mappings are in a pool of this name. */
#define TL_MAPPING_POOL "mmap"

/* Sizes are in bytes, and each is the most that its kind of memory could have made resident. */
typedef struct tl_footprint {
    double blocks, blocks_peak; /* live blocks, with what the allocator and we keep for each */
    uint64_t files, files_peak; /* files that the program has mapped */
    uint64_t code;              /* the parts of loaded objects that come from their files */
    uint64_t static_data;       /* and their zeroed variables */
    uint64_t inherited;         /* its parent's blocks and files, at the fork */
    uint64_t inherited_mapped;  /* and its parent's anonymous mappings */
    uint64_t unseen_frees;      /* blocks whose address was handed out again with no free seen */
    uint32_t mapping_pool;      /* the offset of the entry that names TL_MAPPING_POOL, or 0 */
    char detour[256];           /* a way round the hooks that the program has taken, or "" */
} tl_footprint;

#endif
