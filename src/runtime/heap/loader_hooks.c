/* Hooks on the calls to the loader that can lead round our malloc.
 *
 * The loader's answer depends on who asks: RTLD_NEXT and $ORIGIN start from the object that holds
 * the return address. So each hook must end in a jump, and this file is always optimised. */
#include "runtime/heap/imports.h"
#include "runtime/heap/link.h"
#include "runtime/heap/trace.h"
#include <dlfcn.h>

enum { DLSYM, DLOPEN, DLMOPEN };

#define NEXT(type, which) ((__typeof__(type) *)tl_loader_hooks[which].next)

/* For the program itself, the next malloc is ours. For a library it is past the hooks. */
TL_NOINLINE static void check_next(const char *name, const void *caller)
{
    tl_object object;
    if (tl_heap_beneath(name) && tl_object_find((uintptr_t)caller, &object) && object.name &&
        *object.name)
        tl_trace_note_detour("%.150s looked %s up with RTLD_NEXT", object.name, name);
}

static void *hook_dlsym(void *handle, const char *name)
{
    if (handle == RTLD_NEXT) {
        check_next(name, __builtin_return_address(0));
    } else if (tl_imports_have_hook(name) || (handle != RTLD_DEFAULT && tl_heap_beneath(name))) {
        void *function = NEXT(dlsym, DLSYM)(handle, name);
        if (function)
            return tl_imports_stand_in(name, function);
    }
    return NEXT(dlsym, DLSYM)(handle, name);
}

#ifdef __GLIBC__
static void *hook_dlopen(const char *file, int flags)
{
    if (file && flags & RTLD_DEEPBIND && tl_imports_have_other_allocator())
        tl_trace_note_detour("%.150s was loaded with RTLD_DEEPBIND, and so may use another "
                             "allocator than the program's",
                             file);
    return NEXT(dlopen, DLOPEN)(file, flags);
}

static void *hook_dlmopen(Lmid_t namespace, const char *file, int flags)
{
    if (file && namespace != LM_ID_BASE)
        tl_trace_note_detour("%.150s was loaded with dlmopen, and so has a libc of its own", file);
    return NEXT(dlmopen, DLMOPEN)(namespace, file, flags);
}
#endif

tl_import_hook tl_loader_hooks[] = {
    [DLSYM] = {"dlsym", (void *)hook_dlsym, NULL},
#ifdef __GLIBC__
    [DLOPEN] = {"dlopen", (void *)hook_dlopen, NULL},
    [DLMOPEN] = {"dlmopen", (void *)hook_dlmopen, NULL},
#endif
    {NULL, NULL, NULL},
};
