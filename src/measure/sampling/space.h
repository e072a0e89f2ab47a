/* Which code a process has at which addresses. */
#ifndef TL_MEASURE_SAMPLING_SPACE_H
#define TL_MEASURE_SAMPLING_SPACE_H

#include "measure/sampling/images.h"

/* Start from {images, pid}. When memory runs out, it lacks some mappings. */
typedef struct tl_address_space {
    tl_images *images;
    pid_t pid;
    unsigned generated; /* the image of its generated code, once that has been needed */
    struct tl_space_mapping *mappings;
    size_t count, capacity;
} tl_address_space;

/* Forgets every mapping, as at an exec, and frees the memory. */
void tl_space_clear(tl_address_space *space);

/* Gives an empty space the mappings of another, as at a fork. */
void tl_space_copy(tl_address_space *space, const tl_address_space *from);

/* Notes a mapping in place of whatever it overlaps. `time` is as for tl_images_add_file. */
void tl_space_map(tl_address_space *space, pid_t tid, const tl_mapped_range *code, uint64_t time);

/* Notes all that the process has mapped now. */
void tl_space_load(tl_address_space *space, pid_t tid);

/* 0 if no code is there. */
tl_code_place tl_space_find(tl_address_space *space, uint64_t address);

#endif
