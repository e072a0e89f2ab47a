#include "core/base/local.h"

static uintptr_t make_key(tl_local *local)
{
    pthread_key_t made;
    uintptr_t none = 0;
    if (pthread_key_create(&made, local->keep) == 0 &&
        !atomic_compare_exchange_strong(&local->key, &none, (uintptr_t)made + 1))
        pthread_key_delete(made);
    return local->key;
}

void tl_local_set(tl_local *local, uintptr_t word)
{
    uintptr_t key = local->key;
    if (TL_LIKELY(key) || (key = make_key(local)))
        pthread_setspecific((pthread_key_t)(key - 1), (void *)word);
}
