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
    TL_LOOP_TICKS = TL_CYCLE,         /* the least time for a block that branches to itself */
    TL_JUMP_TICKS = 3 * TL_CYCLE / 2, /* for any other taken jump */
    TL_CALL_TICKS = 2 * TL_CYCLE,     /* for a call, a return or an indirect jump */
    TL_MISPREDICT_TICKS = 15 * TL_CYCLE,
    TL_FETCH_L2_TICKS_PER_BYTE = 1,
    TL_FETCH_LLC_TICKS_PER_BYTE = 4
};

/* Loads and stores that hit in L1. */
enum {
    TL_LOAD_TICKS = 4 * TL_CYCLE,
    TL_VECTOR_LOAD_TICKS = 7 * TL_CYCLE,
    /* From a store to a load of it. For a 32-bit or 64-bit general register this takes no time. */
    TL_NARROW_FORWARD_TICKS = 6 * TL_CYCLE,
    TL_VECTOR_FORWARD_TICKS = 9 * TL_CYCLE,
    TL_BLOCKED_LOAD_TICKS = 18 * TL_CYCLE /* when the load is wider than the store */
};

/* Misses. memory.c has the latency and bandwidth of each level. */
enum {
    TL_TLB1_PAGES = 64,
    TL_TLB2_PAGES = 2048,
    TL_TLB2_TICKS = 7 * TL_CYCLE,
    TL_PAGE_WALK_TICKS = 60 * TL_CYCLE,
    TL_STORE_QUEUE_TICKS = 100 * TL_CYCLE, /* how far stores may fall behind before they stall */
    TL_LONGEST_STRIDE = 16384,             /* bytes */
    TL_STREAM_BLOCKS =
        256 /* how lately a neighbouring line was used, for a miss to be in a stream */
};

/* Repeated string instructions. */
enum {
    TL_REP_START_TICKS = 24 * TL_CYCLE,
    TL_REP_BYTES_PER_CYCLE = 32,
    TL_REP_COMPARE_TICKS = 2 * TL_CYCLE /* for each turn of cmps or scas */
};

#endif
