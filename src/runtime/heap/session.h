/* When tracing starts, and where its report goes. */
#ifndef TL_RUNTIME_HEAP_SESSION_H
#define TL_RUNTIME_HEAP_SESSION_H

/* Starts tracing if the environment asks. Call it as early as libc allows, even inside malloc, so
 * that other libraries' constructors are seen. */
void tl_session_boot(void);

/* From our constructor. */
void tl_session_load(void);

#endif
