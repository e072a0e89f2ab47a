#include "runtime/span/lifetime.h"

#include "core/base/file.h"
#include "runtime/process/lifetime.h"
#include "runtime/process/lock.h"
#include "runtime/process/settings.h"
#include "runtime/process/warnings.h"
#include "runtime/span/names.h"
#include "runtime/span/registry.h"
#include "runtime/span/thread.h"
#include "runtime/span/timeline.h"
#include <pthread.h>

/* Claiming the thread could open a meter or call the user's metrics, which a handler must not. So
 * only the time of a report is kept out of the open spans. */
static void hide_interruption(uint64_t ns)
{
    tl_span_thread *thread = TL_MINE(tl_this_thread);
    if (thread && TL_GET(thread->quick) != TL_BUSY && !thread->paused)
        TL_ADD(thread->hidden, ns * TL_FINE);
}

static void in_child(void)
{
    if (!tl_locks_were_used() && !tl_extension)
        return;
    tl_names_in_child();
    tl_registry_in_child();
}

/* Closing the exiting thread's spans gives them all their metrics, where open ones have only time.
 */
static void exiting(void)
{
    tl_thread_ends(false);
}

static const char *current_span(void)
{
    const tl_span_thread *thread = TL_MINE(tl_this_thread);
    const tl_open_span *top = thread && !thread->calibrating ? TL_GET(thread->top) : NULL;
    const tl_node *node = top && top != thread->base ? top->cursor : NULL;
    return node && node->name ? tl_name_text(node->name) : NULL;
}

static tl_client client = {.add_to_run = tl_spans_add_to_run,
                           .interrupted = hide_interruption,
                           .thread_ends = tl_thread_ends,
                           .in_child = in_child,
                           .exiting = exiting,
                           .current_span = current_span};

static void load(void)
{
    TL_KEEP_ERRNO;
    const tl_settings *settings = tl_settings_get();
    if (settings->stopped)
        tl_span_status &= ~(uint64_t)TL_RECORDING;
    if (settings->timeline && !tl_timeline_open(settings->timeline))
        tl_complain("TALLY_TIMELINE is ignored, as there is no memory for so many events");
    tl_process_register(&client);
    tl_process_load();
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
        tl_process_warn("only time was measured, because of TALLY_METRICS: %s", err.message);
    }
    tl_registry_begin(setup ? setup : tl_setup_make(TL_METRIC_TIME, settings->period, NULL));
}

bool tl_span_first_use(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    tl_span_load();
    if (!tl_spans_are_on())
        return false;
    pthread_once(&once, choose_metrics);
    tl_process_begin();
    tl_registry_begin(NULL);
    return true;
}

__attribute__((constructor(101))) static void on_load(void)
{
    if (!tl_owning_copy())
        tl_span_load();
}
