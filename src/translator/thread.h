/* A thread of the program. %gs points at it, and its private stack lies just below. */
#ifndef TL_TRANSLATOR_THREAD_H
#define TL_TRANSLATOR_THREAD_H

#include "core/exact/counts.h"
#include "translator/layout.h"

/* In the order of their encodings. */
/* clang-format off */
enum { TL_RAX, TL_RCX, TL_RDX, TL_RBX, TL_RSP, TL_RBP, TL_RSI, TL_RDI,
       TL_R8, TL_R9, TL_R10, TL_R11, TL_R12, TL_R13, TL_R14, TL_R15, TL_REGISTERS,
       TL_NO_REGISTER = TL_REGISTERS };
/* clang-format on */

/* Why a thread is not counting. It then runs translations that have no counters. */
typedef struct {
    uint64_t suspensions;
    uint64_t frame; /* the stack pointer at which one of pauses.h's began, or 0 */
} tl_pause;

typedef struct tl_thread {
    /* The program's state while the translator runs. trampolines.c knows these offsets. */
    uint64_t registers[TL_REGISTERS];
    uint64_t flags;
    uint64_t signal_mask;
    uint64_t resume; /* the address to go on at */
    struct tl_thread *self;
    uint32_t exit;   /* the exit by which it left the cache */
    uint32_t in_use; /* cleared once the thread has finished with its stack */

    /* Translated code's own variables. */
    uint64_t spill;                 /* a register that it has borrowed */
    uint64_t target;                /* where an indirect branch is going */
    uint64_t rep_before, rep_after; /* sums of rcx around repeated string instructions */
    uint8_t *trace_cursor;          /* where its next record goes, when simulating */
    uint64_t displaced;             /* the program's r11, while that register holds the cursor */
    uint64_t trace_spill;           /* the register that holds it in a block that uses r11 */
    struct tl_shadow_frame *shadow_top; /* these for call paths: see paths/sites.h */
    struct tl_path_node *path;          /* a copy of that frame's node */
    uint64_t second_spill, third_spill;

    struct tl_call_paths *paths; /* NULL unless profiling */
    struct tl_core *core;        /* NULL unless simulating */
    tl_pause pause;
    tl_exact_counts correction; /* for blocks that a signal cut short, and uncounted calls */
    tl_exact_counts inherited;  /* from the threads that had this memory before */
    struct tl_actions *actions;
    bool is_vforked;      /* another process, borrowing our memory until it execs */
    bool tried_exec;      /* it was sent into an exec that leaves the translator */
    const char **vectors; /* room for exec's variables */
    size_t vectors_size;
    struct tl_thread *next;

    uint64_t slots[TL_MAX_SLOTS]; /* runs of blocks, by their size: see counting.h */
} tl_thread;

/* Every thread that there has been. Their memory is reused but never freed, and their counters
 * run on, so a thread's end needs no bookkeeping. */
extern tl_thread *tl_threads;

/* NULL when memory runs out. */
tl_thread *tl_thread_create(void);

static inline bool tl_thread_is_quiet(const tl_thread *thread)
{
    return thread->pause.suspensions || thread->pause.frame;
}

#endif
