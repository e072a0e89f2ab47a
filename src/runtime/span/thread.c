#include "runtime/span/thread.h"

#include "core/base/thread.h"
#include "core/exact/client.h"
#include "runtime/meter/heap.h"
#include "runtime/process/lifetime.h"
#include "runtime/process/lock.h"
#include "runtime/process/own_stack.h"
#include "runtime/process/usage.h"
#include "runtime/span/enter.h"
#include "runtime/span/lifetime.h"
#include "runtime/span/readings.h"
#include "runtime/span/registry.h"
#include "runtime/span/stack.h"
#include <string.h>

TL_LOCAL_DEFINE(tl_this_thread);
TL_LOCAL_DEFINE(tl_thread_has_ended);
_Atomic bool tl_span_ran;

/* Each thread counts its tokens in these low bits, with its serial number above. */
enum { TOKEN_BITS = sizeof(uintptr_t) == 8 ? 40 : 20 };

/* Stands in while a thread has no state to mark busy. It is never written. */
static tl_span_thread starting = {.quick = TL_BUSY};

bool tl_token_is_ours(uintptr_t token)
{
    return tl_registry_has_serial((token & UINTPTR_MAX >> 1) >> TOKEN_BITS);
}

static void free_contents(tl_span_thread *thread)
{
    tally_meter_close(thread->meter);
    tl_usage_unfollow(&thread->usage);
    tl_arena_free(&thread->arena);
}

void tl_thread_free(tl_span_thread *thread)
{
    free_contents(thread);
    tl_unmap(thread, sizeof *thread);
}

/* With no calibration, spans are taken to cost nothing. */
static void set_costs(tl_span_thread *thread, const tl_calibration *calibration)
{
    for (tl_form form = 0; form < TL_FORMS; form++) {
        for (tl_route route = 0; route < TL_ROUTES; route++) {
            tl_overhead cost = calibration ? calibration->costs[0][form][route] : (tl_overhead){0};
            thread->costs[form][route] = (tl_overhead){cost.inner - TL_FINE / 2, cost.outer};
        }
    }
}

tl_span_thread *tl_thread_make(tl_span_thread *room, const tl_setup *setup, tl_thread_stack stack)
{
    tl_span_thread *thread = room ? room : tl_map(sizeof *thread);
    if (!thread)
        return NULL;
    memset(thread, 0, sizeof *thread);
    thread->quick = TL_BUSY;
    thread->setup = setup;
    thread->columns = setup->columns;
    thread->period = setup->period;
    thread->times_samples_quickly = setup->period > 1 && tl_setup_is_timed_quickly(setup);
    thread->clock = tl_clock_get();
    thread->scale = tl_span_scale();
    thread->short_scale = thread->scale >> TL_SCALE_ZEROS;
    set_costs(thread, NULL);
    thread->id = tl_thread_id();
    thread->random = tl_monotonic_ns() ^ (uint64_t)thread->id << 32;
    thread->own_depth = 1; /* nothing is open to hide our work from */
    bool whole = tl_tree_open(thread) && tl_readings_open(thread) && tl_stack_open(thread, stack);
    thread->own_depth = 0;
    if (whole)
        return thread;
    tl_thread_free(thread);
    return NULL;
}

static void end_thread(void *last_round)
{
    tl_span_thread *thread = tl_thread_claim(false);
    if (!thread)
        return;
    tl_stack_abandon(thread, thread->base);
    if (!*(bool *)last_round) {
        tl_thread_release(thread);
        return;
    }
    TL_SET_MINE(tl_thread_has_ended, true);
    TL_SET_MINE(tl_this_thread, &starting);
    tl_registry_retire(thread);
    tl_thread_free(thread);
    TL_SET_MINE(tl_this_thread, NULL);
    tl_exact_resume();
}

void tl_thread_ends(bool last_round)
{
    if (!TL_MINE(tl_this_thread))
        return;
    tl_exact_suspend();
    tl_on_own_stack(TL_STACK_USUAL, end_thread, &last_round);
    tl_exact_resume();
}

/* Whether malloc pays for knowing the size of each freed block in any case. */
static bool measures_freed_bytes(const tl_setup *setup)
{
    const tl_metric *all = setup->metrics.at;
    for (const tl_metric *metric = all; metric < all + setup->metrics.count; metric++)
        if (metric->source == TL_FROM_HEAP &&
            (metric->field == TL_FREED_BYTES || metric->field == TL_PEAK_BYTES))
            return true;
    return false;
}

static bool calibrate(tl_span_thread *thread)
{
    tl_calibration *spare = NULL;
    if (!thread->setup->calibration->done &&
        !(spare = tl_arena_alloc(&thread->arena, 1, sizeof *spare)))
        return false;
    thread->calibration = tl_calibrate(thread->setup, spare);
    set_costs(thread, thread->calibration);
    return true;
}

static tl_span_thread *make_current(tl_span_thread *room, const tl_span_thread *old,
                                    tl_thread_stack stack)
{
    tl_epoch epoch = tl_registry_epoch();
    tl_span_thread *thread = epoch.setup ? tl_thread_make(room, epoch.setup, stack) : NULL;
    if (thread && !calibrate(thread)) {
        tl_thread_free(thread);
        thread = NULL;
    }
    if (!thread) {
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
        return NULL;
    }
    if (!tl_output_is_muted())
        tl_usage_follow(&thread->usage, measures_freed_bytes(epoch.setup));
    thread->generation = epoch.generation;
    uint64_t status = epoch.generation * TL_ONE_GENERATION | TL_RECORDING;
    thread->idle = tl_setup_is_quick(epoch.setup) ? status : TL_NOT_QUICK;
    thread->token = tl_registry_add(thread) << TOKEN_BITS;
    if (old)
        tl_stack_inherit(thread, old, epoch.start);
    return thread;
}

/* The state keeps its address: we may be in a signal handler, above a span that has fetched it and
 * has yet to mark it busy. */
static tl_span_thread *restart(tl_span_thread *thread, tl_thread_stack stack)
{
    tl_registry_remove(thread);
    tl_span_thread old = *thread;
    thread = make_current(thread, &old, stack);
    free_contents(&old);
    return thread;
}

typedef struct renewal {
    tl_span_thread *thread;
    tl_thread_stack stack;
} renewal;

static void renew_on_own_stack(void *argument)
{
    TL_NO_CANCEL;
    renewal *r = argument;
    TL_SET_MINE(tl_this_thread, &starting);
    tl_heap_ignore(true);
    if (r->thread)
        r->thread = restart(r->thread, r->stack);
    else if (tl_span_first_use())
        r->thread = make_current(NULL, NULL, r->stack);
    if (r->thread)
        tl_process_watch_thread();
    tl_heap_ignore(false);
    TL_SET_MINE(tl_this_thread, r->thread);
}

/* Gives the thread its first state, or a new one after a reset. That may load a library, and call
 * the user's metrics. */
TL_NOINLINE static tl_span_thread *renew(tl_span_thread *old)
{
    TL_KEEP_ERRNO;
    renewal r = {old, old ? (tl_thread_stack){old->stack_low, old->base->anchor}
                          : tl_thread_find_stack()};
    /* A program may start many threads, and with time alone they can use a stack from the pool. */
    static _Atomic uint64_t generation_with_time_alone;
    bool is_light = generation_with_time_alone == tl_span_status / TL_ONE_GENERATION;
    if (is_light ? tl_on_own_stack(TL_STACK_USUAL, renew_on_own_stack, &r)
                 : tl_on_largest_stack(renew_on_own_stack, &r)) {
        if (r.thread && !r.thread->meter)
            generation_with_time_alone = r.thread->generation;
        return r.thread;
    }
    tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    tl_process_report_at_exit(); /* so that the loss is told, even if no span ever runs */
    if (old)
        tl_set_quick(&old->quick, old->idle);
    return NULL;
}

/* While a benchmark's bracket is closed, all that its thread does counts as our own work. */
static void catch_up_pause(tl_span_thread *thread)
{
    tl_own_work_end(thread);
    tl_own_work_begin(thread);
}

/* The simulated processor has not seen the making of a thread's state. It would charge the first
 * span for a page fault, when the way out of that span reads the state. */
static tl_span_thread *show_to_simulator(tl_span_thread *thread)
{
    if (thread && thread->setup->has_exact) {
        tl_exact_resume();
        (void)*(volatile const char *)&thread->quick;
        tl_exact_suspend();
    }
    return thread;
}

tl_span_thread *tl_thread_claim(bool create)
{
    tl_span_thread *thread = TL_MINE(tl_this_thread);
    if (thread ? TL_GET(thread->quick) == TL_BUSY : !create)
        return NULL;
    tl_exact_suspend();
    if (thread)
        tl_set_quick(&thread->quick, TL_BUSY);
    if (TL_UNLIKELY(!thread || (thread->generation != TL_GET(tl_span_status) / TL_ONE_GENERATION &&
                                !thread->calibrating)))
        thread = show_to_simulator(renew(thread));
    else if (TL_UNLIKELY(thread->paused))
        catch_up_pause(thread);
    if (!thread)
        tl_exact_resume();
    return thread;
}

void tl_thread_release(tl_span_thread *thread)
{
    if (!thread)
        return;
    tl_set_quick(&thread->quick, thread->idle);
    tl_exact_resume();
}
