#include "core/base/thread.h"

#include "core/base/local.h"
#include <pthread.h>
#include <stdatomic.h>

int tl_thread_id(void)
{
    static atomic_int latest;
    static TL_THREAD_LOCAL int own;
    if (!own)
        own = ++latest;
    return own;
}

bool tl_thread_is_gone(TL_UNUSED int id)
{
    return false;
}

static atomic_bool main_has_ended;

static void note_end(TL_UNUSED void *unused)
{
    main_has_ended = true;
}

static pthread_key_t key;
static bool has_key;

__attribute__((constructor)) static void watch_main(void)
{
    has_key = pthread_key_create(&key, note_end) == 0;
    if (has_key)
        pthread_setspecific(key, &main_has_ended);
}

/* This code may be in a plug-in that is being unloaded. */
__attribute__((destructor)) static void stop_watching_main(void)
{
    if (has_key)
        pthread_key_delete(key);
}

/* Threads cannot be counted, so this errs on the side of letting the process end. */
bool tl_thread_may_be_last(void)
{
    return main_has_ended;
}

void tl_thread_set_name(TL_UNUSED const char *name)
{
}

tl_thread_stack tl_thread_find_stack(void)
{
    static const uintptr_t nowhere = 0;
    return (tl_thread_stack){(uintptr_t)&nowhere, &nowhere};
}
