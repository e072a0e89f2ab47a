#include "measure/sampling/account.h"

enum {
    FIRST_CLASS_NS = 32000,
    FURTHEST_CLASS = 3, /* from which a wait may borrow a stack */
    /* Each processor's timer leaves part of a period, which tells only in a brief thread. */
    PERIODS_IN_BRIEF_THREAD = 10,
    LONGEST_TICK_NS = 10000000, /* by which the scheduler's account of a running thread may lag */
    MOST_PAID_BACK = 4,         /* as a part of a sample */
};

static uint64_t excess(uint64_t value, uint64_t over)
{
    return value > over ? value - over : 0;
}

/* The time since the last settlement. Each comes just after the end of a bucket, and the little
 * that is past that end is not worth a cell of its own. */
static tl_time_range unsettled(const tl_accounting *all, uint64_t time)
{
    uint64_t from = all->settled / TL_FIRST_BUCKET_NS * TL_FIRST_BUCKET_NS;
    uint64_t past_end = time % TL_FIRST_BUCKET_NS;
    bool is_just_past = time - past_end > from && past_end < TL_FIRST_BUCKET_NS / 4;
    return (tl_time_range){from, is_just_past ? time - past_end : time};
}

static void charge(tl_accounting *all, const tl_account *account, tl_activity activity,
                   uint64_t amount, uint64_t time)
{
    if (!amount)
        return;
    if (!activity.stack)
        activity.stack = tl_store_add_marker(&all->store, TL_MARK_NOT_SAMPLED);
    tl_store_charge(&all->store, account->row, activity, unsettled(all, time), amount, 0);
}

/* A thread is preempted while it runs, so its latest sample is a fair one of where. */
static void add_runnable(tl_accounting *all, tl_account *account, uint64_t amount, uint64_t time)
{
    account->unplaced_runnable += amount;
    if (!account->latest_sample)
        return;
    charge(all, account, (tl_activity){account->latest_sample, TL_RUNNABLE},
           account->unplaced_runnable, time);
    account->unplaced_runnable = 0;
}

static bool is_same_wait(tl_activity a, tl_activity b)
{
    return a.stack == b.stack && a.kind == b.kind;
}

static void add_wait(tl_accounting *all, tl_account *account, struct tl_recent_wait added,
                     uint64_t time)
{
    for (size_t i = 0; i < TL_RECENT_WAITS; i++) {
        struct tl_recent_wait *wait = &account->recent[i];
        if (!wait->time || is_same_wait(wait->activity, added.activity)) {
            *wait = (struct tl_recent_wait){added.activity, wait->time + added.time,
                                            wait->wakeups + added.wakeups};
            return;
        }
    }
    charge(all, account, added.activity, added.time, time);
}

static size_t class_of(uint64_t length)
{
    size_t number = 0;
    while (number + 1 < TL_WAIT_CLASSES && length >= (uint64_t)FIRST_CLASS_NS << number)
        number++;
    return number;
}

static void end_wait(tl_accounting *all, tl_account *account, uint64_t time)
{
    struct tl_wait_class *like = &account->classes[class_of(excess(time, account->began))];
    if (account->caught.stack && time >= account->caught_at)
        like->latest = account->caught;
    like->unplaced += excess(time, account->since);
    if (like->latest.stack) {
        add_wait(all, account, (struct tl_recent_wait){like->latest, like->unplaced, 1}, time);
        like->unplaced = 0;
    }
}

void tl_account_switch(tl_accounting *all, tl_account *account, tl_thread_state state,
                       uint64_t time)
{
    if (account->state == TL_THREAD_UNKNOWN)
        account->state = state == TL_THREAD_RUNNING ? TL_THREAD_BLOCKED : TL_THREAD_RUNNING;
    uint64_t length = excess(time, account->since);
    if (account->state == TL_THREAD_RUNNING) {
        account->ran += length;
    } else if (all->has_waits && account->state == TL_THREAD_RUNNABLE) {
        account->runnable += excess(time, account->began);
        add_runnable(all, account, length, time);
    } else if (all->has_waits) {
        end_wait(all, account, time);
    }
    account->state = state;
    account->began = account->since = TL_MAX(time, account->since);
    account->caught = (tl_activity){0};
    account->is_active = true;
}

void tl_account_sample(tl_accounting *all, tl_account *account, tl_stack_id stack, uint64_t period,
                       uint64_t time)
{
    if (account->state == TL_THREAD_UNKNOWN)
        account->state = TL_THREAD_RUNNING;
    uint64_t paid_back = TL_MIN(account->surplus, period / MOST_PAID_BACK);
    account->surplus -= paid_back;
    period -= paid_back;
    tl_store_charge(&all->store, account->row, (tl_activity){stack, TL_RUNNING},
                    (tl_time_range){time, time}, period, 1);
    account->sampled += period;
    account->latest_sample = stack;
    account->is_active = true;
    add_runnable(all, account, 0, time);
}

void tl_account_catch(tl_account *account, tl_activity activity, uint64_t time)
{
    account->caught = activity;
    account->caught_at = time;
}

static void charge_present_state(tl_accounting *all, tl_account *account, uint64_t time,
                                 bool gives_up)
{
    uint64_t length = excess(time, account->since);
    bool is_caught = account->caught.stack && time >= account->caught_at;
    if (account->state == TL_THREAD_RUNNING)
        account->ran += length;
    else if (all->has_waits && account->state == TL_THREAD_RUNNABLE)
        add_runnable(all, account, length, time);
    else if (all->has_waits && is_caught)
        add_wait(all, account, (struct tl_recent_wait){account->caught, length, 0}, time);
    else if (all->has_waits && gives_up)
        account->classes[class_of(excess(time, account->began))].unplaced += length;
    else if (all->has_waits || account->state == TL_THREAD_UNKNOWN)
        return;
    account->since += length;
}

/* The one place where the thread has been seen to wait; no stack if there are several. */
static tl_activity only_wait(const tl_account *account)
{
    tl_activity only = {.kind = TL_BLOCKED};
    for (size_t i = 0; i < TL_WAIT_CLASSES; i++) {
        tl_activity wait = account->classes[i].latest;
        if (wait.stack && only.stack && !is_same_wait(wait, only))
            return (tl_activity){.kind = TL_BLOCKED};
        only = wait.stack ? wait : only;
    }
    return only;
}

static tl_activity nearest_wait(const tl_account *account, size_t number)
{
    for (size_t distance = 0; distance <= FURTHEST_CLASS; distance++) {
        if (number + distance < TL_WAIT_CLASSES && account->classes[number + distance].latest.stack)
            return account->classes[number + distance].latest;
        if (number >= distance && account->classes[number - distance].latest.stack)
            return account->classes[number - distance].latest;
    }
    return only_wait(account);
}

static void give_up_on_stacks(tl_accounting *all, tl_account *account, uint64_t time)
{
    for (size_t i = 0; i < TL_WAIT_CLASSES; i++) {
        charge(all, account, nearest_wait(account, i), account->classes[i].unplaced, time);
        account->classes[i].unplaced = 0;
    }
    charge(all, account, (tl_activity){.kind = TL_RUNNABLE}, account->unplaced_runnable, time);
    account->unplaced_runnable = 0;
}

/* No record tells when a thread is woken, only when it runs. The scheduler's account has the time
 * between, along with that after preemptions, and each recent wake-up takes an equal part. */
static void charge_recent_waits(tl_accounting *all, tl_account *account,
                                const tl_thread_times *times, uint64_t time)
{
    uint64_t wakeups = 0;
    for (size_t i = 0; i < TL_RECENT_WAITS; i++)
        wakeups += account->recent[i].wakeups;
    uint64_t after_wakeups = times
                                 ? excess(times->runnable, account->first_times.runnable +
                                                               account->runnable + times->lateness)
                                 : 0;
    account->runnable += wakeups ? after_wakeups : 0;
    for (size_t i = 0; i < TL_RECENT_WAITS; i++) {
        struct tl_recent_wait wait = account->recent[i];
        uint64_t runnable = wakeups ? TL_MIN(after_wakeups / wakeups * wait.wakeups, wait.time) : 0;
        charge(all, account, wait.activity, wait.time - runnable, time);
        charge(all, account, (tl_activity){wait.activity.stack, TL_RUNNABLE}, runnable, time);
    }
    memset(account->recent, 0, sizeof account->recent);
}

static void charge_rest(tl_accounting *all, tl_account *account, unsigned kind, uint64_t total,
                        uint64_t time)
{
    uint64_t *charged =
        kind == TL_REST_OF_CPU_TIME ? &account->rest_of_cpu_time : &account->rest_of_running;
    uint64_t rest = excess(total, account->sampled + *charged);
    if (!rest)
        return;
    bool is_kernel = all->rest_is_kernel && total >= PERIODS_IN_BRIEF_THREAD * all->period;
    tl_stack_id stack = is_kernel ? tl_store_add_marker(&all->store, TL_MARK_KERNEL) : 0;
    charge(all, account, (tl_activity){stack, kind}, rest, time);
    *charged += rest;
}

void tl_account_settle(tl_accounting *all, tl_account *account, const tl_thread_times *times,
                       uint64_t time, bool gives_up)
{
    charge_present_state(all, account, time, gives_up);
    if (times) {
        /* The thread may have run on since `time`, and the samples of that have yet to be read. */
        uint64_t most = excess(times->running, account->first_times.running);
        uint64_t by_switches = account->cpu_time + (account->ran - account->ran_by_then);
        account->cpu_time = TL_MAX(TL_MIN(by_switches, most), excess(most, times->lateness));
        account->ran_by_then = account->ran;
        /* The clock that drives the samples also runs while a hypervisor has the processor. */
        account->surplus =
            excess(account->sampled + account->rest_of_cpu_time, most + LONGEST_TICK_NS);
    }
    charge_rest(all, account, TL_REST_OF_CPU_TIME,
                account->cpu_time + (account->ran - account->ran_by_then), time);
    account->is_active = account->state == TL_THREAD_RUNNING;
    if (!all->has_waits)
        return;
    charge_rest(all, account, TL_REST_OF_RUNNING, account->ran, time);
    charge_recent_waits(all, account, times, time);
    if (gives_up)
        give_up_on_stacks(all, account, time);
}

void tl_account_list_stacks(tl_account *account, tl_arena *arena, tl_kept_stacks *kept)
{
    TL_APPEND(arena, kept, &account->latest_sample);
    TL_APPEND(arena, kept, &account->caught.stack);
    for (size_t i = 0; i < TL_WAIT_CLASSES; i++)
        TL_APPEND(arena, kept, &account->classes[i].latest.stack);
    for (size_t i = 0; i < TL_RECENT_WAITS; i++)
        TL_APPEND(arena, kept, &account->recent[i].activity.stack);
}
