/* The libc function beneath one that we take over. */
#ifndef TL_CORE_BASE_NEXT_H
#define TL_CORE_BASE_NEXT_H

#include <dlfcn.h>

#define TL_NEXT(name)                                               \
    __extension__({                                                 \
        static __typeof__(name) *_Atomic tl_next_;                  \
        if (!tl_next_)                                              \
            tl_next_ = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
        (__typeof__(name) *)tl_next_;                               \
    })

#endif
