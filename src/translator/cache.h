/* The code cache: translated blocks, and the links between them.
 *
 * Memory here is never reused, so a thread may always finish the block that it is in. */
#ifndef TL_TRANSLATOR_CACHE_H
#define TL_TRANSLATOR_CACHE_H

#include "translator/counting.h"

enum {
    TL_MARK_COUNTED = 1 << 0,   /* the block's slot has been added to */
    TL_MARK_PROFILED = 1 << 1,  /* and so has its counter on the call path */
    TL_MARK_SPILLED = 1 << 2,   /* the register `borrowed` is in the thread's `spill` */
    TL_MARK_TARGET = 1 << 3,    /* the pc is in the thread's `target` */
    TL_MARK_POPPED = 1 << 4,    /* a return has popped its address, and is not yet done */
    TL_MARK_REPEATING = 1 << 5, /* rcx holds iterations that were counted and have not run */
    TL_MARK_RETURNED = 1 << 6,  /* a system call has left a cache address in rcx */
    TL_MARK_FLAGS = 1 << 7, /* the flags are in the thread's `target`, as lahf and seto left them */
    TL_MARK_TRACING = 1 << 8,    /* the block's `trace_register` is in the thread's `trace_spill` */
    TL_MARK_UNRECORDED = 1 << 9, /* the block's record is not yet part of the trace */
    TL_MARK_DISPLACED = 1 << 10, /* unless the thread is quiet, r11 is in its `displaced` */
    TL_MARK_SECOND_SPILL = 1 << 11, /* r10 is in the thread's `second_spill` */
    TL_MARK_UNFOLLOWED = 1 << 12,   /* the call path has yet to follow the last branch */
    TL_MARK_CELL_COUNTED = 1 << 13, /* though that branch has been counted in its cell */
    TL_ALL_MARKS = (1 << 14) - 1
};

/* What the program's state is, from `code` up to the next mark. Marks let a signal be delivered
 * at any instruction of the cache, so the code needs no safe points. */
typedef struct {
    uint64_t pc;
    uint32_t code;
    uint32_t flags : 14, borrowed : 4;
    uint32_t instructions : 8, branches : 6; /* of the block's, that are done */
} tl_mark;

/* A run of instructions, which goes on through direct jumps and calls.
 *
 * Counters cost more than all else, so a short block that ends in a conditional jump has none. It
 * defers to its two private successors: copies of the blocks that follow, which count for it too.
 */
typedef struct {
    uint64_t pc;
    uint64_t low, high; /* the extent of the code that it came from */
    uint64_t bias;
    uint32_t start;    /* where indirect branches land, if it has a `mismatch` */
    uint32_t body;     /* where direct ones do */
    uint32_t mismatch; /* the jump to take when an indirect branch was meant for another block */
    uint32_t first_mark, next_in_bucket;
    uint32_t first_link; /* one more than the number of an exit that is linked to it, or 0 */
    uint32_t parent;     /* the block whose private successor it is, or 0 */
    uint16_t module;
    tl_block_size size;
    tl_block_size total; /* its own size and its ancestors' */
    bool defers;
    bool is_quiet, is_dead;
    bool is_listed;     /* indirect branches can find it */
    bool falls_through; /* into the next block, with no jump to undo */

    /* When it is profiled or simulated, it lies in one function: see paths/sites.h. */
    struct tl_code_function *function;
    uint32_t first_site;

    /* When it is simulated: see model/trace.h. */
    bool ends_in_atomic;
    uint8_t trace_register;
    uint16_t record_size;
    uint32_t replay, first_operation;
} tl_code_block;

typedef enum {
    TL_EXIT_LINK,    /* a direct branch to code that may not be translated yet */
    TL_EXIT_LOOKUP,  /* an indirect branch that found no block */
    TL_EXIT_GUESS,   /* one that has not run before; the exit's pc is where its guess goes */
    TL_EXIT_STALE,   /* the code has changed */
    TL_EXIT_START,   /* counting begins */
    TL_EXIT_PAUSE,   /* a lazy binding or a getenv begins */
    TL_EXIT_BOUND,   /* a lazy binding may be ending */
    TL_EXIT_RETURN,  /* getenv returns */
    TL_EXIT_SYSCALL, /* its instruction follows the jump, for calls that can be made as they are */
    TL_EXIT_CPUID,
    TL_EXIT_XGETBV,
    TL_EXIT_REQUEST,
    TL_EXIT_PATH,       /* a call path is new or unusual; its pc is the number of the site */
    TL_EXIT_BUFFER_FULL /* the trace's; its pc is the address in the cache to go back to */
} tl_exit_kind;

/* A jump that leads, until it is linked, through a stub of its own into the translator. */
typedef struct {
    uint64_t pc;        /* where the program goes on */
    uint32_t jump;      /* the address of the jump's 32-bit displacement, which ends it */
    uint32_t linked;    /* the block that it leads to, or 0 */
    uint32_t next_link; /* the next exit to that block, in the form of its `first_link` */
    uint32_t parent;    /* the block that it leaves, if it must lead to a private successor */
    uint32_t from;      /* the same, if it leads to another function and is profiled */
    tl_exit_kind kind;
    bool is_conditional; /* the next exit is then the way not taken */
} tl_exit;

enum { TL_STUB_SIZE = 24 };

typedef struct {
    tl_code_block *blocks; /* in the order of their code. The first handles failed look-ups */
    tl_mark *marks;
    tl_exit *exits;
    uint32_t block_count, mark_count, exit_count;
    uint8_t *cursor;
    uint64_t *next_literal;
} tl_cache_state;

extern tl_cache_state tl_cache;

/* Where indirect branches go, by the low bits of their target. */
extern uint64_t tl_counted_targets[1 << 16], tl_quiet_targets[1 << 8];

bool tl_cache_start(void);

/* Each returns the address at which to run the program's `pc`, translating it if need be. That is
 * `pc` itself if it is not code, so that it faults, or if counting has been refused. */
uint64_t tl_cache_find(uint64_t pc, bool is_quiet);
uint64_t tl_cache_link(tl_exit *exit, bool is_quiet);
uint64_t tl_cache_guess(tl_exit *exit, uint64_t pc);
uint64_t tl_cache_list(uint64_t pc, bool is_quiet);

/* Whether a counted block starts at `pc`. */
bool tl_cache_has(uint64_t pc);

/* Makes every block that came from these addresses unreachable. */
void tl_cache_discard(uint64_t start, uint64_t end);

const tl_mark *tl_cache_mark_at(uint64_t code);
tl_code_block *tl_cache_block_at(uint64_t code);

static inline uint32_t tl_block_number(const tl_code_block *block)
{
    return (uint32_t)(block - tl_cache.blocks);
}

static inline uint64_t tl_stub_of(const tl_exit *exit)
{
    return TL_STUBS_START + (uint64_t)(exit - tl_cache.exits) * TL_STUB_SIZE;
}

#endif
