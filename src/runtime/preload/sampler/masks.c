/* A tick must not land on top of a handler that is using the program's alternate stack, which may
 * have room for only one. So ticks wait while such a handler runs, and at no other time. These
 * hooks see to that, and keep a tick that is waiting from cutting a call short with EINTR. */
#undef _FORTIFY_SOURCE /* which would define ppoll */
#include "core/base/compiler.h"
#include "core/base/next.h"
#include "runtime/preload/sampler/signals.h"
#include "runtime/preload/sampler/stack.h"
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>

/* A bit for each signal whose mask we have given the opposite of what the program asked for. */
static _Atomic uint64_t flipped;

static bool has_tick(const sigset_t *set)
{
    uint64_t word;
    memcpy(&word, set, sizeof word);
    return word & TL_TICK_BIT;
}

static void flip_tick(sigset_t *set)
{
    uint64_t word;
    memcpy(&word, set, sizeof word);
    word ^= TL_TICK_BIT;
    memcpy(set, &word, sizeof word);
}

/* A handler with SA_NODEFER expects to be interrupted, and may jump out without setting the mask.
 */
static bool holds_ticks(const struct sigaction *action)
{
    return (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK;
}

static const sigset_t *keep_ticks_waiting(const sigset_t *mask, sigset_t *copy)
{
    if (!mask || !tl_stack_is_alternate(copy) || has_tick(mask))
        return mask;
    *copy = *mask;
    flip_tick(copy);
    return copy;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */

/* Not every libc has these. */
int __ppoll_chk(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *, size_t);
/* NOLINTNEXTLINE(readability-redundant-declaration) */
int epoll_pwait2(int, struct epoll_event *, int, const struct timespec *, const sigset_t *);

#define HOOKED(X) X(sigaction) X(pthread_sigmask) X(sigsuspend) X(ppoll) X(pselect) X(epoll_pwait)
#define GETTER(name)                           \
    static __typeof__(name) *next_##name(void) \
    {                                          \
        return TL_NEXT(name);                  \
    }
HOOKED(GETTER)

/* dlsym is not safe in a signal handler. */
__attribute__((constructor)) static void find_hooked(void)
{
    TL_KEEP_ERRNO;
#define FIND(name) next_##name();
    HOOKED(FIND)
}

TL_SHARED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    uint64_t bit = UINT64_C(1) << ((unsigned)(number - 1) % 64);
    bool flips = action && has_tick(&action->sa_mask) != holds_ticks(action);
    struct sigaction changed;
    if (flips) {
        changed = *action;
        flip_tick(&changed.sa_mask);
    }
    if (next_sigaction()(number, flips ? &changed : action, old) != 0)
        return -1;
    /* Another of libc's calls may have set the action since, and then the bit is as we left it no
     * longer. */
    if (old && flipped & bit && has_tick(&old->sa_mask) == holds_ticks(old) &&
        (holds_ticks(old) || sigismember(&old->sa_mask, SIGRTMAX)))
        flip_tick(&old->sa_mask);
    if (flips)
        flipped |= bit;
    else if (action)
        flipped &= ~bit;
    return 0;
}

/* A handler that jumps out may unblock only its own signal. */
TL_SHARED int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t before;
    if (!old)
        old = memset(&before, 0, sizeof(uint64_t));
    int code = next_pthread_sigmask()(how, set, old);
    if (!code && has_tick(old)) {
        flip_tick(old);
        if (set && how == SIG_UNBLOCK)
            tl_signals_unblock();
    }
    return code;
}

TL_SHARED int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    int code = pthread_sigmask(how, set, old);
    if (code)
        errno = code;
    return code ? -1 : 0;
}

TL_SHARED int sigsuspend(const sigset_t *mask)
{
    sigset_t copy;
    return next_sigsuspend()(keep_ticks_waiting(mask, &copy));
}

TL_SHARED int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *time,
                    const sigset_t *mask)
{
    sigset_t copy;
    return next_ppoll()(fds, count, time, keep_ticks_waiting(mask, &copy));
}

TL_SHARED int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *time,
                          const sigset_t *mask, size_t size)
{
    if (size / sizeof *fds < count)
        return TL_NEXT(__ppoll_chk)(fds, count, time, mask, size);
    return ppoll(fds, count, time, mask);
}

TL_SHARED int pselect(int count, fd_set *reading, fd_set *writing, fd_set *failing,
                      const struct timespec *time, const sigset_t *mask)
{
    sigset_t copy;
    return next_pselect()(count, reading, writing, failing, time, keep_ticks_waiting(mask, &copy));
}

TL_SHARED int epoll_pwait(int fd, struct epoll_event *events, int count, int ms,
                          const sigset_t *mask)
{
    sigset_t copy;
    return next_epoll_pwait()(fd, events, count, ms, keep_ticks_waiting(mask, &copy));
}

TL_SHARED int epoll_pwait2(int fd, struct epoll_event *events, int count,
                           const struct timespec *time, const sigset_t *mask)
{
    sigset_t copy;
    __typeof__(epoll_pwait2) *next = TL_NEXT(epoll_pwait2);
    if (!next)
        errno = ENOSYS;
    return next ? next(fd, events, count, time, keep_ticks_waiting(mask, &copy)) : -1;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */
