/* One simulated core. Each thread has its own, with private caches and predictors.
 *
 * Replay code (compile.c) reaches these fields through rbx. It deals with the common cases itself,
 * and calls the functions declared here for the rest. */
#ifndef TL_TRANSLATOR_MODEL_CORE_H
#define TL_TRANSLATOR_MODEL_CORE_H

#include "core/exact/result.h"
#include "translator/model/operation.h"
#include "translator/model/parameters.h"
#include "translator/model/predictor.h"
#include "translator/model/sampling.h"

#include <stdatomic.h>

/* A moment, in ticks. Replay code compares moments as floats, which order as their bits do, so they
 * are kept within the range of ordinary floats. 0 is long ago. */
typedef uint32_t tl_moment;

enum {
    TL_MAX_REPLAYED = 1 << 20,   /* blocks that have replay code */
    TL_MAX_OPERATIONS = 1 << 22, /* and their instructions, numbered in the order of translation */
    TL_LINE_BITS = 6,
    TL_PAGE_BITS = 12,
    TL_LINE_HINTS = 1 << 16,
    TL_MOST_L1_LINES = 1 << 13,
    TL_STORE_SLOTS = 1 << 18, /* more than lies between buffers that malloc puts side by side */
    TL_WIDEST_ACCESS = 64,
    TL_PAGE_SLOTS = 1 << 22,
    TL_STRIDE_SLOTS = 1 << 12,
    TL_TARGET_SLOTS = 1 << 14,
    TL_TARGET_GUESSES = 1 << 11
};

/* One way of one set of L1. */
typedef struct {
    uint64_t line; /* the address that it holds, over 64 */
    union {
        struct {
            uint32_t hint;     /* that leads to this way */
            uint32_t last_use; /* by the core's `block_clock` */
        };
        uint64_t eviction_order; /* the least in a set gives the hint of the way to evict */
    };
} tl_line;

/* A hint is twice the number of a way, since an x86 address cannot scale an index by 16. */
enum { TL_HINT_STEP = 2 };

typedef struct {
    uint64_t address;
    int64_t stride;
} tl_stride;

/* What the core remembers of one block, and of the branch that ends it. */
typedef struct tl_block_state {
    _Alignas(32) uint64_t fetched[2]; /* when it entered L1I and L2, by the core's `fetch_clocks` */
    /* The runs of warming code to go before tl_countdown_ended, and what that was set to. */
    int32_t countdown, counted_from;
    tl_estimate estimate;
    uint64_t only_target; /* of an indirect branch, until it has had two */
    union {
        struct {
            uint16_t target_count, last_target;
        };
        uint8_t runs_to_settle[2]; /* of a conditional branch: by falling through, or by jumping */
    };
    uint16_t counter;
    uint8_t behaviour;
    uint8_t turn_ticks;    /* TL_TURN_TICKS if the branch was last taken, and otherwise 0 */
    bool is_first_outcome; /* the branch has just missed on its first run */
    uint32_t misses;       /* in the present interval */
    uint32_t miss_rate, owed_misses; /* in gaps, as fractions of TL_ONE_MISS */
} tl_block_state;

typedef struct {
    uint64_t address;
    uint32_t branch; /* the number of its block */
    uint32_t number; /* an indirect branch numbers its targets as it first meets them */
} tl_branch_target;

/* The moments that replay code keeps in xmm0 to xmm15, and in `registers` between runs. */
enum { TL_XMM_FRONT, TL_XMM_RETIRED, TL_XMM_ISSUE, TL_XMM_SPARE, TL_XMM_FLAGS, TL_XMM_VALUES };

/* Every moment that is not in a large table. */
typedef struct {
    tl_moment registers[16];
    tl_moment values[TL_VALUES]; /* when those that have no xmm register are ready */
    tl_moment ports[TL_PORTS];   /* when those that stay busy are free */
    tl_moment bus, blocked_load, stores_done;
    /* When each of the last micro-operations retired. Replay code writes runs of entries without
     * wrapping, so the ring is the second half, and the first takes what falls off its start. */
    tl_moment window[2 * TL_WINDOW];
} tl_moments;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the lasting part starts a page */
typedef struct tl_core {
    /* replay.c's assembly knows the offsets of these. */
    uint64_t fetch_threshold; /* a block fetched before this has left L1I */
    uint32_t window_position, block_clock;
    /* When timed, the clock at the last block's end, plus the stalls since. In a gap, the estimates
     * of blocks that are not yet in the totals, as a mean has them. */
    uint64_t block_ticks;
    bool is_in_gap;
    tl_moments at;

    uint64_t stop_at; /* replay stops at the first record from here on that can stop it */

    uint64_t fetch_clocks[2]; /* bytes of code brought into L1I and into L2 */
    uint32_t tlb_clocks[2], target_count;
    uint32_t late_tag, late_operation; /* a miss in L2, in a gap, that has yet to go further */
    bool is_late_stall_stale;
    uint64_t last_syscall, last_break;
    uint32_t last_syscall_operation;
    uint32_t *outer_tags[2]; /* of L2 and the last level: each set's, the latest used first */

    _Alignas(64) tl_line lines[TL_MOST_L1_LINES];
    tl_moment line_ready[TL_MOST_L1_LINES]; /* when a load can start, if the line is on its way */
    /* By the low bits of a line, the way of the last such line to be used. It may have left. */
    uint16_t line_hints[TL_LINE_HINTS];
    uint32_t line_translated_until[TL_MOST_L1_LINES]; /* by the first of `tlb_clocks` */
    /* By the low bits of an address: when the latest store to it can be loaded. */
    tl_moment stored[TL_STORE_SLOTS + TL_WIDEST_ACCESS];
    /* 64 less the size of a store that starts there, and 0 for its other bytes. So a load that no
     * one store covers sees a larger number than its own size would have left. */
    uint8_t store_shortfall[TL_STORE_SLOTS + TL_WIDEST_ACCESS];
    tl_stride strides[TL_STRIDE_SLOTS];
    tl_direction_predictor directions;
    uint32_t target_guesses[TL_TARGET_GUESSES];
    tl_branch_target targets[TL_TARGET_SLOTS];
    tl_sampling sampling;
    _Alignas(64) tl_block_state blocks[TL_MAX_REPLAYED];
    /* By the low bits of a page: when it entered each level, by `tlb_clocks`. */
    uint32_t entered_tlb[TL_PAGE_SLOTS][2];

    /* What follows outlasts the thread, and runs on under the next one to take its memory. */
    _Alignas(TL_PAGE) atomic_int lock;
    uint8_t *trace, *replayed; /* the buffer, and how much of it another thread has replayed */
    tl_moment counted_to;      /* the totals include the time up to here */
    tl_sim_costs totals;       /* in ticks. Compute cycles are worked out after each replay */
    tl_sim_costs inherited;    /* from the threads that had this core before */
    tl_sim_costs *account;     /* of the present call path, or NULL */
    tl_sim_costs accounted;    /* the part of the totals that has gone to accounts */
    /* What each block has cost apart from stalls, when profiling. */
    int64_t compute_ticks[TL_MAX_REPLAYED];
} tl_core;

extern const tl_sim_processor *tl_processor;

/* Replay code calls these through replay.c, with the front end's, the retired and the issue moments
 * in `at.registers`. `operation` is the instruction's number. Where an argument holds two things,
 * the block's number is in the upper part. */
enum { TL_BLOCK_SHIFT = 16 };
void tl_load_blocked(tl_core *core, uint32_t operation, uint64_t block_and_size,
                     uint32_t low_address);
void tl_page_left_tlb(tl_core *core, uint32_t operation, uint64_t block_and_hint);
void tl_fetch_missed(tl_core *core, uint32_t operation, uint64_t block, uint32_t bytes);
void tl_mispredicted(tl_core *core, uint32_t operation, tl_block_state *block);
void tl_account_changed(tl_core *core, uint32_t unused, tl_sim_costs *next);
void tl_atomic_ran(tl_core *core, uint32_t operation);
void tl_syscall_began(tl_core *core, uint32_t operation, const uint64_t *saved);
void tl_syscall_ended(tl_core *core, uint32_t operation, const int64_t *result);

/* These are for a line that its hint does not lead to. They return the right hint. */
uint32_t tl_load_missed(tl_core *core, uint32_t operation, uint64_t line, uint32_t low_address);
uint32_t tl_store_missed(tl_core *core, uint32_t operation, uint64_t line, uint32_t low_address);
uint32_t tl_prefetch_missed(tl_core *core, uint32_t operation, uint64_t line, uint32_t low_address);

/* Warming code calls this directly, for all three. */
uint32_t tl_missed_in_gap(tl_core *core, uint32_t operation, uint64_t line);

/* `saved` holds rcx, rsi and rdi, and then rcx as the instruction left it. */
enum { TL_REP_SIZE = 15, TL_REP_READS = 16, TL_REP_WRITES = 32, TL_REP_COMPARES = 64 };
void tl_repeat_ran(tl_core *core, uint32_t operation, const uint64_t *saved, uint32_t form);

/* It calls these directly. `key` stands for the branch's address. They return whether it missed. */
bool tl_predict_taken(tl_core *core, tl_block_state *block, uint32_t key, uint32_t block_clock);
bool tl_predict_not_taken(tl_core *core, tl_block_state *block, uint32_t key, uint32_t block_clock);
bool tl_predict_target(tl_core *core, tl_block_state *block, uint32_t key, uint64_t target);

/* Empties the branch predictor's tables. The core has no records left to replay. */
void tl_predictor_forget(tl_core *core);

/* Empties L1's sets, in a core that is otherwise all zeros. */
void tl_memory_start(tl_core *core);

/* Finishes what tl_missed_in_gap has left undone. */
void tl_memory_catch_up(tl_core *core);

/* Keeps the block clock from wrapping. It must be called at least once in 2^30 of its steps. */
void tl_memory_rewind_clock(tl_core *core);

/* Takes a range out of L1 and the TLB, so that the next use of each page is seen. */
void tl_memory_forget(tl_core *core, uint64_t start, uint64_t end);

/* Charges for a page fault, if this is the first use of the page since it was mapped. */
void tl_kernel_touch(tl_core *core, uint32_t operation, uint64_t page);

/* Raises the price of the last system call, an exec, from that of one that fails. */
void tl_kernel_exec(tl_core *core);

#endif
