/* A word for each thread, starting at 0, that can be used inside malloc and in a signal handler.
 *
 *   TL_LOCAL_DECLARE(unsigned, depth);   TL_LOCAL_DEFINE(depth);
 *   TL_SET_MINE(depth, TL_MINE(depth) + 1); */
#ifndef TL_CORE_BASE_LOCAL_H
#define TL_CORE_BASE_LOCAL_H

#include "core/base/compiler.h"
#include "core/base/platform.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare names */
#if !TL_ON_DARWIN

/* The other TLS models may call malloc on first use. Keep such variables to a few words: they come
 * out of the small reserve that dlopen has. */
#define TL_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define TL_LOCAL_DECLARE(type, name) extern TL_THREAD_LOCAL type name
#define TL_LOCAL_DEFINE(name) TL_THREAD_LOCAL __typeof__(name) name
#define TL_MINE(name) (name)
#define TL_SET_MINE(name, value) ((void)((name) = (value)))

/* An address that no other live thread has. */
#define TL_THREAD_MARK(name) ((const void *)&(name))

#else

/* dyld takes a thread's _Thread_local variables from calloc on first use, and frees them before our
 * destructors run. A pthread key's slot is part of the thread, so the word is kept there. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

typedef struct tl_local {
    _Atomic uintptr_t key;    /* plus one; 0 until it is made */
    void (*keep)(void *word); /* puts the word back, as an ending thread clears each key in turn */
} tl_local;

void tl_local_set(tl_local *local, uintptr_t word);

TL_INLINE uintptr_t tl_local_get(const tl_local *local)
{
    uintptr_t key = atomic_load_explicit(&local->key, memory_order_acquire); /* see make_key */
    return TL_LIKELY(key) ? (uintptr_t)pthread_getspecific((pthread_key_t)(key - 1)) : 0;
}

#define TL_LOCAL_DECLARE(type, name) \
    typedef type name##_type;        \
    extern tl_local name

/* The key is made at load, before the host can have used them all up. */
#define TL_LOCAL_DEFINE(name)                                  \
    static void keep_##name(void *word)                        \
    {                                                          \
        tl_local_set(&name, (uintptr_t)word);                  \
    }                                                          \
    __attribute__((constructor)) static void make_##name(void) \
    {                                                          \
        tl_local_set(&name, tl_local_get(&name));              \
    }                                                          \
    tl_local name = {0, keep_##name}

#define TL_MINE(name) ((name##_type)tl_local_get(&name))
#define TL_SET_MINE(name, value) tl_local_set(&name, (uintptr_t)(name##_type)(value))
#define TL_THREAD_MARK(name) ((const void *)pthread_self())

#endif
/* NOLINTEND(bugprone-macro-parentheses) */
#endif
