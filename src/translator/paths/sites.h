/* What translated code adds to a block in order to count it on the current path, and to follow
 * calls, returns and jumps between functions. None of it touches a live flag.
 *
 * The current path is the node in the top frame of the thread's shadow stack. That is always a
 * node of the function that is running, so a block never goes on into another function. When a
 * piece of added code finds something new or unusual, it leaves the cache before it has changed
 * anything, and paths.c does its work for it. */
#ifndef TL_TRANSLATOR_PATHS_SITES_H
#define TL_TRANSLATOR_PATHS_SITES_H

#include "translator/scan.h"

typedef enum { TL_SITE_COUNT, TL_SITE_CALL, TL_SITE_JUMP, TL_SITE_RETURN } tl_site_kind;

/* One such piece of added code. */
typedef struct {
    uint64_t place;          /* the branch's, as the ledger names it */
    uint64_t target;         /* 0 if it is indirect */
    uint32_t return_address; /* the low half of a call's; for a return, the extra bytes it pops */
    uint32_t block;
    uint32_t start, end;      /* in the cache */
    uint32_t earlier_counter; /* the function's `last_counter` before this one */
    uint16_t slot;            /* its first, from 1; or 0 if it has none */
    uint8_t kind;
    bool counts_block; /* a call's cell counts the block that it ends */
} tl_path_site;

static inline bool tl_site_is_indirect(const tl_path_site *site)
{
    return site->kind != TL_SITE_COUNT && !site->target;
}

/* A counter takes one slot, and an edge two, or three with its target. */
static inline unsigned tl_site_slot_count(const tl_path_site *site)
{
    if (site->kind == TL_SITE_COUNT)
        return 1;
    return site->target ? 2 : 3;
}

extern tl_path_site *tl_path_sites; /* the first is unused */

bool tl_sites_start(void);
bool tl_sites_have_room(void);

/* The block's site that counts it, and its last one that starts at or before `code`. */
const tl_path_site *tl_site_counting(uint32_t block);
const tl_path_site *tl_site_before(uint32_t block, uint64_t code);

/* The rest write into the current block, and do nothing unless it is profiled. */
void tl_sites_begin_block(const tl_block_plan *plan);

/* Whether the block ends by following a direct call, for which it borrows rcx. */
bool tl_sites_follow_direct_call(void);

/* Counts the block, unless its last branch will. It needs rcx borrowed, or else the flags dead. */
void tl_put_path_count(void);

/* Call just after the mark that ends a call or an indirect branch. */
void tl_sites_note_branch(const tl_instruction *in);

/* Follows that indirect branch. Its target is in rcx, which is borrowed. */
void tl_put_follow_indirect(void);

/* Follows a block that runs on to its plan's `next`, if it calls or leaves its function. */
void tl_put_follow_direct(void);

/* Adds the code that the block seldom needs, after its last exit. */
void tl_sites_end_block(void);

#endif
