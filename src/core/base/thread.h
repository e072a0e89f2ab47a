/* Threads by number. These allocate nothing, and may change errno. */
#ifndef TL_CORE_BASE_THREAD_H
#define TL_CORE_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* The calling thread's: the kernel's own, where there is a portable way to ask. */
int tl_thread_id(void);

/* True only if the thread is known to have ended. */
bool tl_thread_is_gone(int id);

/* Whether a thread that we started may be all that is left of the process. */
bool tl_thread_may_be_last(void);

/* Names the calling thread for debuggers, where there is a way. */
void tl_thread_set_name(const char *name);

/* The calling thread's usual stack, or an empty range if it cannot be found. `top` can be read. */
typedef struct tl_thread_stack {
    uintptr_t low;
    const uintptr_t *top;
} tl_thread_stack;

tl_thread_stack tl_thread_find_stack(void);

/* Blocks every signal on the calling thread, and returns the mask that it had. */
static inline sigset_t tl_signals_block(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

/* Starts a thread that takes no signals. Returns 0 or a negative errno. It may call malloc. */
static inline int tl_thread_start(pthread_t *thread, void *(*work)(void *), void *context)
{
    sigset_t before = tl_signals_block();
    int code = pthread_create(thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -code;
}

static inline void tl_cancel_restore(const int *state)
{
    pthread_setcancelstate(*state, NULL);
}

static inline int tl_cancel_disable(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

/* Keeps the files that we open and read from becoming cancellation points of the host's. */
#define TL_NO_CANCEL \
    int tl_cancel_ __attribute__((cleanup(tl_cancel_restore), unused)) = tl_cancel_disable()

#endif
