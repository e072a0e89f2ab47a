/* What the threads of a translated process share, and its dealings with the ledger. */
#ifndef TL_TRANSLATOR_PROCESS_H
#define TL_TRANSLATOR_PROCESS_H

#include "core/exact/ledger.h"

typedef struct {
    tl_ledger *ledger;
    tl_ledger_appendix *appendix;         /* NULL under a launcher of the first release */
    char executable[TL_EXACT_PATH_SIZE];  /* what /proc/self/exe should name */
    uint64_t start;                       /* where counting starts; 0 once it has */
    uint64_t first_break;                 /* the page where the heap starts */
    unsigned thread_count, vforked_count; /* the first includes the second */
    bool shares_code;                     /* more than one thread has run in this address space */
    char refusal[TL_EXACT_WHY_SIZE];
} tl_process_state;

extern tl_process_state tl_process;

static inline bool tl_is_profiling(void)
{
    return tl_process.ledger->profiling != TL_PROFILE_NONE;
}

/* Whether only brackets are profiled, so that runs have weights other than 1. */
static inline bool tl_is_weighing(void)
{
    return tl_process.ledger->profiling == TL_PROFILE_BRACKETS;
}

static inline bool tl_is_simulating(void)
{
    return tl_process.appendix && tl_process.appendix->simulates;
}

/* If so, it counts nothing. */
static inline bool tl_randomises_placement(void)
{
    return tl_process.appendix && tl_process.appendix->placement_seed;
}

static inline bool tl_is_refused(void)
{
    return tl_process.refusal[0];
}

/* Gives up counting. `why` follows the program's name. Each thread runs natively from its next
 * visit to the translator. */
void tl_refuse(const char *why);

/* Adds one to a fault, and words it if it is the first. */
void tl_fault_add(tl_ledger_fault *fault, const char *program, const char *why);

void tl_hint(unsigned hint);

/* What all its threads have counted, with those of the process that it was forked from. */
tl_sim_counts tl_process_counts(void);

/* Adds to the ledger what has been counted since the last time, before an exec. */
void tl_process_hand_in(void);

/* The same, as the process ends. */
void tl_process_end(void);

/* In the child of a fork: what has been counted so far is the parent's to hand in. */
void tl_process_forget(void);

#endif
