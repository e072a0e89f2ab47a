/* The memory that a process has mapped, as Linux lists it in /proc/PID/maps. */
#ifndef TL_CORE_BASE_MAPS_H
#define TL_CORE_BASE_MAPS_H

#include "core/base/memory.h"
#include <stdint.h>
#include <sys/types.h>

typedef struct tl_mapped_range {
    uint64_t start, end, offset;
    uint64_t device, inode; /* the device's minor number is in the high half */
    /* "" for anonymous memory. The kernel writes a newline as \012, and may add " (deleted)". */
    const char *path;
    uint64_t generation; /* of the inode; 0 unless a perf record has told it */
    bool is_code;
} tl_mapped_range;

typedef TL_LIST(tl_mapped_range) tl_mapped_ranges;

/* A `pid` of 0 means this process. It is empty if the file cannot be read. It may change errno. */
tl_mapped_ranges tl_maps_read(tl_arena *arena, pid_t pid);

#endif
