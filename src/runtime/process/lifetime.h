/* Our part in the life of the measured process: loading, the first measurement, the end of each
 * thread, fork and exit.
 *
 * Whatever measures something (spans, flow, the heap) is a client. It registers here, and is called
 * back at those moments. Nothing in this folder knows who the clients are. */
#ifndef TL_RUNTIME_PROCESS_LIFETIME_H
#define TL_RUNTIME_PROCESS_LIFETIME_H

#include "runtime/process/copies.h"
#include "runtime/process/output.h"

/* A client is a static variable. Any of its functions may be NULL. */
typedef struct tl_client {
    /* Adds what the client has measured to a report. Unless the occasion is TL_AT_EXIT, this may be
     * in a signal handler, and may neither call malloc nor wait for anything of the host's. */
    void (*add_to_run)(tl_run *run, tl_occasion occasion);

    /* A report in a signal handler has just held the calling thread up for this long. */
    void (*interrupted)(uint64_t ns);

    /* The calling thread, which asked for this with tl_process_watch_thread, is ending. This comes
     * twice, since the destructors of the host's keys may run between the two rounds. */
    void (*thread_ends)(bool last_round);

    /* This is the child of a fork, and has only the calling thread. */
    void (*in_child)(void);

    /* The calling thread is about to make the report at exit. */
    void (*exiting)(void);

    /* The name of the calling thread's innermost open span, or NULL. */
    const char *(*current_span)(void);

    /* The rest belongs to the list of clients. */
    _Atomic bool registered;
    struct tl_client *_Atomic next;
} tl_client;

/* Adds a client for good; a second call does nothing. It is safe inside malloc. */
TL_SHARED void tl_process_register(tl_client *client) TL_OF_THIS_RELEASE(tl_process_register);

/* Loops over the clients, in the order that they registered. */
#define TL_EACH_CLIENT(client) \
    for (const tl_client *(client) = tl_first_client; (client); (client) = (client)->next)
extern tl_client *_Atomic tl_first_client;

/* Reads the environment and acts on it, the first time. Our constructor calls it, and so must any
 * client that can be used before that. */
void tl_process_load(void);

/* Marks the first measurement in this process; later calls do nothing. From now on it reports at
 * exit, on signals and at intervals, as the settings say. A forked child starts over. */
void tl_process_begin(void);
bool tl_process_has_begun(void);

/* Has this process report at exit, and at no other time unless tl_process_begin is called too. A
 * forked child must ask again. It is safe inside malloc. */
TL_SHARED void tl_process_report_at_exit(void);

/* The first answer from a client's `current_span`, with which another labels what it records. It is
 * safe inside malloc and in a signal handler. */
TL_SHARED const char *tl_process_current_span(void);

/* Asks for the clients' `thread_ends` when the calling thread ends. */
void tl_process_watch_thread(void);

#endif
