#include "runtime/process/lock.h"

TL_LOCAL_DEFINE(tl_own_calls);

static _Atomic bool were_used;

bool tl_locks_were_used(void)
{
    return were_used;
}

void tl_signals_fill_blockable(sigset_t *set)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigfillset(set);
    for (size_t i = 0; i < TL_COUNT(faults); i++)
        sigdelset(set, faults[i]);
}

tl_held tl_lock(pthread_mutex_t *mutex)
{
    tl_held held = {.mutex = mutex};
    sigset_t all;
    tl_signals_fill_blockable(&all);
    pthread_sigmask(SIG_BLOCK, &all, &held.signals);
    TL_SET_MINE(tl_own_calls, TL_MINE(tl_own_calls) + 1);
    if (!were_used)
        were_used = true;
    pthread_mutex_lock(mutex);
    return held;
}

void tl_unlock(const tl_held *held)
{
    pthread_mutex_unlock(held->mutex);
    TL_SET_MINE(tl_own_calls, TL_MINE(tl_own_calls) - 1);
    pthread_sigmask(SIG_SETMASK, &held->signals, NULL);
}

bool tl_lock_renew(pthread_mutex_t *mutex)
{
    TL_SET_MINE(tl_own_calls, TL_MINE(tl_own_calls) + 1);
    bool was_held = pthread_mutex_trylock(mutex) != 0;
    if (!was_held)
        pthread_mutex_unlock(mutex);
    TL_SET_MINE(tl_own_calls, TL_MINE(tl_own_calls) - 1);
    *mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return was_held;
}
