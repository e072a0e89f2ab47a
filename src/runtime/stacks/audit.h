/* Checks the heap's figures against what they were not measured from: resident memory. */
#ifndef TL_RUNTIME_STACKS_AUDIT_H
#define TL_RUNTIME_STACKS_AUDIT_H

#include "core/base/memory.h"
#include "runtime/journal/layout.h"

/* Start from {0}. The sizes are in bytes, each from the process that had the most. */
typedef struct tl_heap_audit {
    double accounted; /* the heap, mapped files, code and our own memory */
    double mapped;    /* anonymous mappings */
    double static_data;
    uint64_t unseen_frees;
    char detour[sizeof((tl_footprint){0}.detour)];
} tl_heap_audit;

/* Takes in one process's heap journal. */
void tl_heap_audit_add(tl_heap_audit *audit, const tl_journal_head *head);

/* Adds a warning for each sign that the figures are incomplete. `resident` is the most bytes that
 * any one of the processes had resident, or NaN if that is unknown. */
void tl_heap_audit_warn(const tl_heap_audit *audit, double resident, tl_arena *arena,
                        tl_strings *warnings);

#endif
