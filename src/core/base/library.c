#include "core/base/library.h"

#include <dlfcn.h>
#include <string.h>

int tl_library_load(const char *soname, const char *package, const tl_symbol *symbols, size_t count,
                    tally_error *err)
{
    TL_KEEP_ERRNO;
    /* Naming dlopen directly would put a linker warning in every static build. */
    void *(*load)(const char *, int) = (void *(*)(const char *, int))dlsym(RTLD_DEFAULT, "dlopen");
    void *library = load ? load(soname, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library) {
        dlerror();
        if (!load)
            return tl_fail(err, ENOTSUP, "a static program cannot load %s; link dynamically",
                           soname);
        return tl_fail(err, ENOENT, "%s is not installed; install it (Debian package %s)", soname,
                       package);
    }
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address) {
            dlerror();
            return tl_fail(err, ENOSYS, "%s lacks %s; install a newer one (Debian package %s)",
                           soname, symbols[i].name, package);
        }
        memcpy(symbols[i].slot, &address, sizeof address);
    }
    return 0;
}
