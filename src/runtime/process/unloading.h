/* Hearing that a library has been unloaded, after which another may take its addresses. The loader
 * has no cheap way to ask, so with glibc we define dlclose, and pass each call on. */
#ifndef TL_RUNTIME_PROCESS_UNLOADING_H
#define TL_RUNTIME_PROCESS_UNLOADING_H

#include <stdbool.h>

/* A listener is a static variable. Its function is called after each dlclose that succeeds. */
typedef struct tl_unload_listener {
    void (*after_dlclose)(void);
    _Atomic bool is_listening;
    struct tl_unload_listener *next;
} tl_unload_listener;

/* Adds a listener for good; a second call does nothing. It takes no lock. */
void tl_listen_for_unloads(tl_unload_listener *listener);

#endif
