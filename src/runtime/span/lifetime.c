#include "runtime/span/lifetime.h"

#include "core/base/file.h"
#include "core/exact/client.h"
#include "runtime/span/names.h"
#include "runtime/span/owner.h"
#include "runtime/span/readings.h"
#include "runtime/span/registry.h"
#include "runtime/span/settings.h"
#include "runtime/span/stack.h"
#include "runtime/span/thread.h"
#include "runtime/span/timeline.h"
#include "runtime/span/triggers.h"
#include <pthread.h>
#include <unistd.h>

/* The process that has used spans. A child made without our fork handlers reports nothing. */
static _Atomic pid_t user;

int tl_span_report(const char *path, tl_occasion occasion, tally_error *err)
{
    tl_span_thread *thread = tl_thread_claim(false);
    tl_exact_suspend();
    tl_own_work_begin(thread);
    int status = tl_output(path, occasion, err);
    tl_own_work_end(thread);
    tl_exact_resume();
    if (thread)
        tl_thread_release(thread);
    return status;
}

/* Claiming the thread could open a meter or call the user's metrics, which a handler must not. */
static void report_on_signal(bool last)
{
    tl_span_thread *thread = TL_MINE(tl_this_thread);
    if (user != getpid())
        return;
    bool idle = thread && TL_GET(thread->quick) != TL_BUSY && !thread->paused;
    uint64_t start = tl_span_now();
    tl_exact_suspend();
    tl_output(NULL, last ? TL_AT_END : TL_ON_REQUEST, NULL);
    tl_exact_resume();
    int64_t took = (int64_t)(tl_span_now() - start);
    if (idle && took > 0)
        TL_ADD(thread->hidden, (uint64_t)took);
}

void tl_span_report_last(void)
{
    TL_KEEP_ERRNO;
    report_on_signal(true);
}

static void in_child(void)
{
    TL_KEEP_ERRNO;
    tl_names_after_fork();
    tl_output_after_fork();
    user = 0;
    tl_registry_in_child();
}

static void load(void)
{
    TL_KEEP_ERRNO;
    const tl_settings *settings = tl_settings_get();
    if (settings->stopped)
        tl_span_gate &= ~UINT64_C(1);
    if (settings->signal)
        tl_trigger_on_signal(settings->signal, report_on_signal);
    if (settings->timeline && !tl_timeline_open(settings->timeline))
        tl_complain("TALLY_TIMELINE is ignored, as there is no memory for so many events");
    tl_output_check();
    pthread_atfork(tl_registry_before_fork, tl_registry_after_fork, in_child);
}

void tl_span_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

/* This waits for the first span, so that the program has had the chance to define its metrics. */
static void choose_metrics(void)
{
    const tl_settings *settings = tl_settings_get();
    tally_error err;
    if (tl_registry_epoch().setup)
        return;
    const tl_setup *setup =
        settings->metrics ? tl_setup_make(settings->metrics, settings->period, &err) : NULL;
    if (settings->metrics && !setup) {
        tl_complain("TALLY_METRICS: %s. Measuring only time.", err.message);
        tl_settings_warn("only time was measured, because of TALLY_METRICS: %s", err.message);
    }
    tl_registry_begin(setup ? setup : tl_setup_make("time", settings->period, NULL));
}

bool tl_span_first_use(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    tl_span_load();
    if (!(tl_span_gate & 1))
        return false;
    pthread_once(&once, choose_metrics);
    pid_t nobody = 0;
    if (!user && atomic_compare_exchange_strong(&user, &nobody, getpid()) &&
        !tl_output_is_muted()) {
        tl_trigger_on_death(report_on_signal);
        tl_output_announce();
        tl_registry_probe();
        tl_background_start();
    }
    tl_registry_begin(NULL);
    return true;
}

__attribute__((constructor(101))) static void on_load(void)
{
    if (!tl_span_owner())
        tl_span_load();
}

/* This priority runs after the program's own exit handlers and destructors, which may have spans.
 */
__attribute__((destructor(101))) static void on_exit_of_process(void)
{
    if ((user != getpid() && !tl_output_has_heap()) || tl_output_is_muted())
        return;
    tl_span_thread *thread = tl_thread_claim(false);
    if (thread) {
        tl_stack_abandon(thread, thread->base);
        tl_thread_release(thread);
    }
    tl_span_report(NULL, TL_AT_EXIT, NULL);
}
