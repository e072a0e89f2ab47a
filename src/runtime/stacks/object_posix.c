#include "core/base/compiler.h"
#include "runtime/stacks/object.h"
#include <dlfcn.h>

bool tl_object_find(uintptr_t address, tl_object *object)
{
    TL_KEEP_ERRNO;
    Dl_info found;
    if (!dladdr((const void *)address, &found))
        return false;
    *object = (tl_object){.bias = (uintptr_t)found.dli_fbase, .name = found.dli_fname};
    return true;
}
