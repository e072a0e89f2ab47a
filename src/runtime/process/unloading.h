/* Hearing that a library has been unloaded, after which another may take its addresses. The loader
 * has no cheap way to ask, so with glibc we define dlclose, and pass each call on. */
#ifndef TL_RUNTIME_PROCESS_UNLOADING_H
#define TL_RUNTIME_PROCESS_UNLOADING_H

/* If it is set, this is called after each dlclose that succeeds. */
extern void (*_Atomic tl_after_dlclose)(void);

#endif
