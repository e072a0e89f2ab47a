/* A static program that calls dlclose links this file, so it needs no other part of the runtime. */
#include "runtime/process/unloading.h"

#include "core/base/compiler.h"
#include "core/base/next.h"
#include "core/base/platform.h"
#include <stddef.h>

void (*_Atomic tl_after_dlclose)(void);

#if TL_ON_LINUX && defined(__GLIBC__)
/* A fully static program has no next definition, but has this. */
int __dlclose(void *library) __attribute__((weak, visibility("hidden")));

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved */
TL_SHARED __attribute__((weak)) int dlclose(void *library)
{
    int (*next)(void *) = __dlclose ? __dlclose : TL_NEXT(dlclose);
    int status = next ? next(library) : 0;
    void (*listener)(void) = tl_after_dlclose;
    if (status == 0 && listener) {
        TL_KEEP_ERRNO;
        listener();
    }
    return status;
}
#endif
