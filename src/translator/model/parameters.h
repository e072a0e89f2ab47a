/* The simulated processor's fixed figures. docs/simulator.md lists them, and changing one needs a
 * new TL_SIM_VERSION. Those of single instructions are in prices.c, and the kernel's in kernel.c.
 */
#ifndef TL_TRANSLATOR_MODEL_PARAMETERS_H
#define TL_TRANSLATOR_MODEL_PARAMETERS_H

/* Time is kept in ticks, so that a share of a cycle among 2, 3, 4 or 6 units is a whole number. */
enum { TL_CYCLE = 12 };

/* The front end. */
enum {
    TL_DISPATCH_TICKS = TL_CYCLE / 6, /* for each micro-operation */
    TL_WINDOW = 256,                  /* micro-operations in flight */
    TL_JUMP_TICKS = TL_CYCLE,         /* the least time for a block that ends in a taken jump */
    TL_CALL_TICKS = 2 * TL_CYCLE,     /* for a call, a return or an indirect jump */
    TL_INDIRECT_CALL_TICKS = 3 * TL_CYCLE,
    TL_TURN_TICKS = 3 * TL_CYCLE, /* when a branch that was last taken is not, even if predicted */
    TL_MISPREDICT_TICKS = 14 * TL_CYCLE,
    TL_FETCH_L2_BYTES_PER_CYCLE = 24,
    TL_FETCH_LLC_BYTES_PER_CYCLE = 3
};

/* How many of its 65,536 slots the branch predictor clears for each hard outcome that it learns:
 * after one of another branch, and the least and the most after one of the same branch. */
enum { TL_CLEARED_BY_ANOTHER = 3, TL_CLEARED_WHEN_NEAR = 7, TL_CLEARED_WHEN_FAR = 16 };

/* How many histories it can tell apart for one indirect branch. */
enum { TL_GUESSES_PER_BRANCH = 192 };

/* Loads and stores that hit in L1. */
enum {
    TL_LOAD_TICKS = 4 * TL_CYCLE,
    TL_INDEXED_LOAD_TICKS = 5 * TL_CYCLE,
    TL_VECTOR_LOAD_TICKS = 7 * TL_CYCLE,
    /* From a store to a load of it. For 32 or 64 bits of a general register this takes no time,
     * unless the load is part of other work and has no index. */
    TL_NARROW_FORWARD_TICKS = 6 * TL_CYCLE,
    TL_VECTOR_FORWARD_TICKS = 9 * TL_CYCLE,
    TL_BLOCKED_LOAD_TICKS = 18 * TL_CYCLE /* when the load is wider than the store */
};

/* Stores reach L1 in order, and more slowly when each is to another line than the one before. */
enum {
    TL_SAME_LINE_STORE_TICKS = TL_CYCLE / 2,
    TL_OTHER_LINE_STORE_TICKS = TL_CYCLE,
    TL_OTHER_LINE_NARROW_STORE_TICKS = 11 * TL_CYCLE / 4, /* of 1 or 2 bytes */
    TL_STORE_BACKLOG_TICKS = 64 * TL_CYCLE                /* before they hold up the front end */
};

/* Misses. memory.c has the latency and bandwidth of each level. */
enum {
    TL_TLB1_PAGES = 64,
    TL_TLB2_PAGES = 2048,
    TL_TLB2_TICKS = 7 * TL_CYCLE,
    TL_PAGE_WALK_TICKS = 60 * TL_CYCLE,
    TL_PAGE_WALK_BUSY_TICKS = 20 * TL_CYCLE, /* the least time between two walks */
    TL_STORE_QUEUE_TICKS = 100 * TL_CYCLE,   /* how far stores may fall behind before they stall */
    /* The least time for a miss at a stride that is a multiple of 1 KiB, or of 4 KiB. */
    TL_FEW_SETS_TICKS = 9 * TL_CYCLE / 2,
    TL_ONE_SET_TICKS = 11 * TL_CYCLE,
    TL_WRITE_BACK_TICKS = 3 * TL_CYCLE, /* added to those for a store */
    TL_LONGEST_STRIDE = 16384,          /* bytes */
    TL_STREAM_BLOCKS = 32 /* how lately the line before was used, for a miss to be in a stream */
};

/* Repeated string instructions. */
enum {
    TL_REP_START_TICKS = 21 * TL_CYCLE,
    TL_REP_BYTES_PER_CYCLE = 32,
    TL_REP_COMPARE_TICKS = 2 * TL_CYCLE /* for each turn of cmps or scas */
};

#endif
