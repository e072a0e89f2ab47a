/* A static program that calls dlclose links this file, so it needs no other part of the runtime. */
#include "runtime/process/unloading.h"

#include "core/base/compiler.h"
#include "core/base/next.h"
#include "core/base/platform.h"
#include <stdatomic.h>
#include <stddef.h>

static tl_unload_listener *_Atomic listeners;

void tl_listen_for_unloads(tl_unload_listener *listener)
{
    if (listener->is_listening || atomic_exchange(&listener->is_listening, true))
        return;
    listener->next = listeners;
    while (!atomic_compare_exchange_weak(&listeners, &listener->next, listener))
        continue;
}

#if TL_ON_LINUX && defined(__GLIBC__)
/* A fully static program has no next definition, but has this. */
int __dlclose(void *library) __attribute__((weak, visibility("hidden")));

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved */
TL_SHARED __attribute__((weak)) int dlclose(void *library)
{
    int (*next)(void *) = __dlclose ? __dlclose : TL_NEXT(dlclose);
    int status = next ? next(library) : 0;
    TL_KEEP_ERRNO;
    for (const tl_unload_listener *each = listeners; each && status == 0; each = each->next)
        each->after_dlclose();
    return status;
}
#endif
