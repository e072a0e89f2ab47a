#include "runtime/process/lifetime.h"

#include "runtime/process/background.h"
#include "runtime/process/baseline.h"
#include "runtime/process/lock.h"
#include "runtime/process/own_stack.h"
#include "runtime/process/settings.h"
#include "runtime/process/signals.h"
#include "runtime/process/streams.h"
#include "runtime/process/usage.h"
#include <stdatomic.h>
#include <unistd.h>

tl_client *_Atomic tl_first_client;

/* These hold process ids, so that a child made without our fork handler reports nothing. */
static _Atomic pid_t begun_in, reports_at_exit_in;

static _Atomic bool is_loaded; /* never, in a copy that hands its work to another */

/* A watched thread's value for the key is the address of one of the two rounds. */
static pthread_key_t thread_end_key;
static _Atomic bool has_thread_end_key;
static char first_round, last_round;

void tl_process_register(tl_client *client)
{
    if (client->registered || atomic_exchange(&client->registered, true))
        return;
    tl_client *_Atomic *link = &tl_first_client;
    for (tl_client *next = NULL; !atomic_compare_exchange_strong(link, &next, client); next = NULL)
        link = &next->next;
}

const char *tl_process_current_span(void)
{
    TL_EACH_CLIENT(client)
        if (client->current_span)
            return client->current_span();
    return NULL;
}

static void on_thread_end(void *round)
{
    TL_KEEP_ERRNO;
    bool is_last = round == &last_round || pthread_setspecific(thread_end_key, &last_round) != 0;
    TL_EACH_CLIENT(client)
        if (client->thread_ends)
            client->thread_ends(is_last);
}

static void make_thread_end_key(void)
{
    has_thread_end_key = pthread_key_create(&thread_end_key, on_thread_end) == 0;
}

void tl_process_watch_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_thread_end_key);
    if (has_thread_end_key && !pthread_getspecific(thread_end_key))
        pthread_setspecific(thread_end_key, &first_round);
}

static void in_child(void)
{
    TL_KEEP_ERRNO;
    if (begun_in || reports_at_exit_in || tl_locks_were_used()) {
        begun_in = 0;
        tl_streams_in_child();
        tl_output_in_child();
        tl_baseline_in_child();
        tl_usage_in_child();
    }
    TL_EACH_CLIENT(client)
        if (client->in_child)
            client->in_child();
}

static void load(void)
{
    TL_KEEP_ERRNO;
    tl_copy_can_be_unloaded(); /* later calls then take no lock */
    if (tl_settings_get()->signal)
        tl_signals_report_on(tl_settings_get()->signal);
    tl_output_load();
    pthread_atfork(NULL, NULL, in_child);
    is_loaded = true;
}

void tl_process_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

void tl_process_begin(void)
{
    pid_t nobody = 0;
    if (begun_in || !atomic_compare_exchange_strong(&begun_in, &nobody, getpid()) ||
        tl_output_is_muted())
        return;
    tl_signals_report_before_death();
    tl_output_begin();
    tl_baseline_probe();
    tl_background_start();
}

bool tl_process_has_begun(void)
{
    return begun_in == getpid();
}

void tl_process_report_at_exit(void)
{
    reports_at_exit_in = getpid();
}

__attribute__((constructor(101))) static void on_load(void)
{
    if (!tl_owning_copy())
        tl_process_load();
}

static void report_at_exit(void)
{
    if ((!tl_process_has_begun() && reports_at_exit_in != getpid()) || tl_output_is_muted())
        return;
    TL_EACH_CLIENT(client)
        if (client->exiting)
            client->exiting();
    tl_output(NULL, TL_AT_EXIT, NULL);
    tl_signals_die_if_due();
}

/* Leaves nothing that would call this copy's code. libc drops the fork handler itself. We cannot
 * tell dlclose from exit, when other threads may still be measuring, so their memory stays. */
static void withdraw(void)
{
    tl_signals_give_back();
    if (atomic_exchange(&has_thread_end_key, false)) {
        if (pthread_getspecific(thread_end_key))
            on_thread_end(&last_round);
        pthread_key_delete(thread_end_key);
    }
    tl_stderr_drop();
    tl_own_stacks_free();
}

/* This priority comes after the program's exit handlers and destructors, so they are measured. */
__attribute__((destructor(101))) static void on_unload(void)
{
    TL_KEEP_ERRNO;
    tl_background_stop();
    report_at_exit();
    if (is_loaded && tl_copy_can_be_unloaded())
        withdraw();
}
