/* Divides one thread's time among stacks.
 *
 * Switch records time every run and every wait exactly, but carry no stack. A run's stacks come
 * from samples. A wait's stack is caught by looking at the thread while it is blocked, and a wait
 * that is over too soon is given the stack of the thread's latest wait of a like length. */
#ifndef TL_MEASURE_SAMPLING_ACCOUNT_H
#define TL_MEASURE_SAMPLING_ACCOUNT_H

#include "measure/sampling/store.h"

/* What all the accounts of a recording share. Times count from its start. */
typedef struct tl_accounting {
    tl_store store;
    uint64_t period;
    bool has_waits;
    bool rest_is_kernel; /* no sample is taken in the kernel, and none has been lost lately */
    uint64_t settled;    /* when the accounts were last settled */
} tl_accounting;

enum { TL_WAIT_CLASSES = 16, TL_RECENT_WAITS = 8 };

typedef enum tl_thread_state {
    TL_THREAD_UNKNOWN, /* until its next record shows what it has been doing */
    TL_THREAD_RUNNING,
    TL_THREAD_RUNNABLE,
    TL_THREAD_BLOCKED,
} tl_thread_state;

typedef struct tl_account {
    unsigned row;
    tl_thread_state state;
    uint64_t began, since; /* when that state began, and how far it has been charged */
    bool is_active;        /* it has run since the last settlement */

    uint64_t ran, sampled;                      /* by the switch records, and by the samples */
    uint64_t rest_of_running, rest_of_cpu_time; /* charged so far, beyond the samples */
    tl_thread_times first_times;                /* the scheduler's, when the recording started */
    uint64_t cpu_time, ran_by_then;             /* at the latest reading of those */
    uint64_t surplus; /* of samples over that, to be taken from later ones */
    tl_stack_id latest_sample;
    uint64_t runnable;          /* charged in waits that are over */
    uint64_t unplaced_runnable; /* before its first sample */

    tl_activity caught; /* the present wait's, if its stack is known */
    uint64_t caught_at;
    struct tl_wait_class { /* each holds waits twice as long as the one before */
        tl_activity latest;
        uint64_t unplaced;
    } classes[TL_WAIT_CLASSES];
    struct tl_recent_wait { /* since the last settlement */
        tl_activity activity;
        uint64_t time, wakeups;
    } recent[TL_RECENT_WAITS];
} tl_account;

/* The thread enters a state. */
void tl_account_switch(tl_accounting *all, tl_account *account, tl_thread_state state,
                       uint64_t time);

void tl_account_sample(tl_accounting *all, tl_account *account, tl_stack_id stack, uint64_t period,
                       uint64_t time);

/* Whether the thread may be blocked in a wait whose stack we lack. */
static inline bool tl_account_wants_stack(const tl_account *account)
{
    return (account->state == TL_THREAD_BLOCKED || account->state == TL_THREAD_UNKNOWN) &&
           !account->caught.stack;
}

/* The thread was seen blocked so. That is believed unless it has run again by `time`. */
void tl_account_catch(tl_account *account, tl_activity activity, uint64_t time);

/* Charges everything up to `time`. `times` is NULL if the scheduler's account was not read. With
 * `gives_up`, waits that still have no stack are charged as such. */
void tl_account_settle(tl_accounting *all, tl_account *account, const tl_thread_times *times,
                       uint64_t time, bool gives_up);

/* Appends the address of each stack's number that the account keeps. */
void tl_account_list_stacks(tl_account *account, tl_arena *arena, tl_kept_stacks *kept);

#endif
