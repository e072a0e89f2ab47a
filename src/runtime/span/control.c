/* Starting, stopping, resetting and saving: for hosts, and for the benchmark runner. */
#include "core/base/file.h"
#include "core/exact/client.h"
#include "runtime/meter/heap.h"
#include "runtime/process/copies.h"
#include "runtime/process/lock.h"
#include "runtime/process/output.h"
#include "runtime/process/own_stack.h"
#include "runtime/process/settings.h"
#include "runtime/span/lifetime.h"
#include "runtime/span/pass.h"
#include "runtime/span/readings.h"
#include "runtime/span/registry.h"
#include "runtime/span/thread.h"
#include <string.h>

static void set_recording(bool on)
{
    tl_span_load();
    if (on)
        tl_span_status |= TL_RECORDING;
    else
        tl_span_status &= ~(uint64_t)TL_RECORDING;
}

void tally_spans_start(void)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        owner->start();
    else if (!tl_output_is_muted())
        set_recording(true);
}

void tally_spans_stop(void)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        owner->stop();
    else if (!tl_output_is_muted())
        set_recording(false);
}

static void reset_registry(void *setup)
{
    TL_NO_CANCEL;
    tl_span_load();
    tl_registry_reset(setup);
}

/* Other threads start afresh at their next span. This one does now, for its open spans' sake. */
static void reset(const tl_setup *setup)
{
    TL_KEEP_ERRNO;
    if (!tl_on_own_stack(TL_STACK_USUAL, reset_registry, (void *)setup))
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    tl_thread_release(tl_thread_claim(false));
}

void tally_spans_reset(void)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        owner->reset();
    else if (!tl_output_is_muted())
        reset(NULL);
}

typedef struct metric_choice {
    const char *metrics;
    uint32_t period;
    tally_error *err;
    const tl_setup *setup; /* the result, or NULL and a status */
    int status;
} metric_choice;

static void find_setup(void *argument)
{
    TL_NO_CANCEL;
    metric_choice *choice = argument;
    tally_error own = {0}, *err = choice->err ? choice->err : &own;
    *err = (tally_error){0};
    const tl_setup *setup = tl_registry_epoch().setup;
    if (!setup || !choice->metrics || setup->period != choice->period ||
        strcmp(setup->asked, choice->metrics) != 0) {
        tl_heap_ignore(true);
        setup = tl_setup_make(choice->metrics, choice->period, err);
        tl_heap_ignore(false);
    }
    choice->setup = setup;
    choice->status = err->code;
}

static int choose(const char *metrics, uint32_t period, tally_error *err)
{
    TL_KEEP_ERRNO;
    metric_choice choice = {.metrics = metrics, .period = period, .err = err};
    if (!tl_on_largest_stack(find_setup, &choice))
        return tl_no_memory(err);
    if (!choice.setup)
        return choice.status;
    reset(choice.setup);
    return 0;
}

int tally_spans_measure(const char *metrics, tally_error *err)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        return owner->measure(metrics, err);
    if (err)
        *err = (tally_error){0};
    return tl_output_is_muted() ? 0 : choose(metrics, tl_settings_get()->period, err);
}

int tally_spans_snapshot(const char *path, tally_error *err)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        return owner->snapshot(path, err);
    if (err)
        *err = (tally_error){0};
    tl_span_load();
    tl_span_thread *thread = tl_thread_claim(false);
    tl_own_work_begin(thread);
    int status = tl_output(path, TL_ON_REQUEST, err);
    tl_own_work_end(thread);
    tl_thread_release(thread);
    return status;
}

void tl_spans_mute(void)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner) {
        owner->mute();
        return;
    }
    tl_output_mute();
    set_recording(false);
    tl_span_ran = false;
}

bool tl_spans_refuse_other_release(void)
{
    static _Atomic bool said;
    TL_KEEP_ERRNO;
    if (!atomic_exchange(&said, true))
        tl_complain(
            "this benchmark gets no breakdown by span, as it was linked with one release of "
            "tally and has loaded libtally.so from another; link it again");
    return false;
}

bool tl_spans_ran(void)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (!owner)
        return tl_span_ran;
    if (&tl_spans_of_owner)
        return tl_spans_of_owner.ran();
    return owner->ran() && tl_spans_refuse_other_release();
}

/* Spans that were open beforehand, such as one around main, have no part in a step. */
static void forget_open_spans(void)
{
    tl_span_thread *thread = tl_thread_claim(false);
    if (thread)
        TL_SET(thread->top, thread->base);
    tl_thread_release(thread);
}

int tl_spans_prepare(const char *metrics, tally_error *err)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        return owner->prepare(metrics, err);
    tl_spans_mute();
    forget_open_spans();
    return choose(metrics, 1, err);
}

static void set_paused(bool paused)
{
    tl_span_thread *thread = tl_thread_claim(false);
    if (!thread)
        return;
    if (paused && !thread->paused && TL_GET(thread->top) > thread->base) {
        tl_own_work_begin(thread);
        thread->paused = true;
    } else if (!paused && thread->paused) {
        tl_own_work_end(thread);
        thread->paused = false;
    }
    tl_thread_release(thread);
}

void tl_spans_bracket(bool open)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner) {
        owner->bracket(open);
        return;
    }
    set_recording(open);
    set_paused(!open);
}

int tl_spans_take(tl_arena *arena, tl_run_profile *profile)
{
    if (tl_owning_copy())
        return &tl_spans_of_owner ? tl_spans_of_owner.take(arena, profile) : -ENOTSUP;
    TL_KEEP_ERRNO;
    tl_exact_suspend();
    tl_registry_collect(arena, profile, false);
    if (profile->threads.count == 1) /* its figures would only repeat the totals */
        profile->threads.items[0].spans = (tl_run_spans){0};
    if (profile->spans.count)
        tl_span_ran = true;
    forget_open_spans();
    reset(NULL);
    tl_exact_resume();
    return arena->failed ? -ENOMEM : 0;
}
