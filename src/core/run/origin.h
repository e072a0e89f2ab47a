/* Where a run came from, so that a comparison can tell when two are unlike. */
#ifndef TL_CORE_RUN_ORIGIN_H
#define TL_CORE_RUN_ORIGIN_H

#include "core/json/shape.h"
#include <stdint.h>

typedef struct tl_machine {
    const char *host, *os, *kernel, *arch, *cpu, *libc;
    uint64_t cpus;
    const char *governor;
    bool virtual_machine;
} tl_machine;

typedef struct tl_program {
    const char *name;
    tl_strings arguments; /* the whole command line */
    uint64_t pid;
    const char *date; /* UTC, in ISO 8601 */
    const char *compiler;
    const char *tally; /* our version */
    double exit_status;
    const char *commit; /* that was checked out where it ran */
    bool dirty;         /* tracked files differed from that commit */
} tl_program;

extern const tl_shape tl_machine_shape, tl_program_shape;

/* These give NULL when out of memory, and may change errno. */
tl_machine *tl_machine_describe(tl_arena *arena);

/* The part of that which each system tells in its own way. */
void tl_machine_add_details(tl_arena *arena, tl_machine *machine);

/* Describes a command, or with NULL, this process. */
tl_program *tl_program_describe(tl_arena *arena, char *const *command);

#endif
