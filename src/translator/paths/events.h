/* What translated code adds to calls, returns and jumps between functions, for call paths.
 *
 * Each appends an event to its thread's buffer, with the stack pointer and the number of
 * instructions run so far. The events are followed later, many at a time (paths.h). */
#ifndef TL_TRANSLATOR_PATHS_EVENTS_H
#define TL_TRANSLATOR_PATHS_EVENTS_H

#include "translator/decode.h"

typedef struct {
    uint32_t site;
    uint32_t trace_position; /* the low half of the trace's cursor, when simulating */
    uint64_t stack_pointer;  /* after the branch */
    uint64_t instructions;   /* the thread's `instruction_clock` */
    uint64_t target;         /* of an indirect branch */
} tl_branch_event;

/* A branch in the cache that makes events. */
typedef struct {
    uint64_t place;  /* as the ledger names it */
    uint64_t next;   /* the address after it */
    uint64_t target; /* if it is direct */
    int32_t lead;    /* the instructions that have run by then, less those on the clock */
    tl_instruction_kind kind;
} tl_branch_site;

/* The buffer starts at an address whose low 16 bits are 0, and is full when they are again. */
enum { TL_EVENT_BUFFER_SIZE = 1 << 16 };

extern tl_branch_site *tl_branch_sites;

bool tl_events_start(void);
bool tl_events_have_room(void);

/* Follows a branch that the current block has just made, if it may lead to another function. An
 * indirect one has its target in rcx, which is borrowed. */
void tl_put_event(const tl_instruction *in);

#endif
