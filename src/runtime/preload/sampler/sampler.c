#include "runtime/preload/sampler/sampler.h"

#include "core/base/format.h"
#include "core/base/local.h"
#include "core/base/variables.h"
#include "core/exact/client.h"
#include "runtime/meter/heap.h"
#include "runtime/preload/sampler/clock.h"
#include "runtime/preload/sampler/signals.h"
#include "runtime/preload/sampler/stack.h"
#include "runtime/process/lifetime.h"
#include "runtime/stacks/capture.h"
#include "runtime/stacks/loaded.h"
#include <limits.h>
#include <pthread.h>
#include <string.h>

static tl_journal *journal;
static char folder[PATH_MAX];
static uint64_t period;
static bool try_perf;
static const char *why_declined;
static pthread_key_t at_thread_end;
static TL_THREAD_LOCAL tl_readable readable;
static TL_THREAD_LOCAL bool is_declined;

static void on_tick(uint64_t ticks, const ucontext_t *context)
{
    if (!journal)
        return;
    tl_walk walk;
    tl_capture capture = {.registers = tl_registers_of(context),
                          .readable = &readable,
                          .walk = &walk,
                          .steps_left = TL_LONGEST_WALK,
                          .span = tl_journal_name(journal, tl_process_current_span())};
    tl_stack_entry *stack = tl_journal_capture(journal, &capture);
    if (stack) {
        stack->time += ticks * period;
        stack->samples++;
    }
}

static void leave(TL_UNUSED void *value)
{
    tl_ticks_stop();
    tl_stack_release();
}

void tl_sampler_decline_thread(void)
{
    if (!journal || is_declined)
        return;
    tl_ticks_stop();
    is_declined = true;
    journal->head->cramped_threads++;
}

static void start_ticks(void)
{
    tl_journal_head *head = journal->head;
    tl_stack_room room = tl_stack_prepare();
    is_declined = room == TL_STACK_TOO_SMALL;
    tl_signals_unblock();
    tl_tick_source source = room == TL_STACK_READY ? tl_ticks_start(period, try_perf) : TL_NO_TICKS;
    if (source == TL_PERF_TICKS)
        head->perf_threads++;
    else if (source == TL_TIMER_TICKS)
        head->timer_threads++;
    else if (is_declined)
        head->cramped_threads++;
    else
        head->missed_threads++;
}

void tl_sampler_join(void)
{
    if (!journal || why_declined)
        return;
    start_ticks();
    tl_heap_ignore(true);
    pthread_setspecific(at_thread_end, &at_thread_end);
    tl_heap_ignore(false);
}

static void use_journal(tl_journal *opened)
{
    journal = opened;
    if (journal && why_declined)
        tl_journal_give_up(journal, why_declined);
}

void tl_sampler_follow_fork(void)
{
    TL_KEEP_ERRNO;
    tl_journal *inherited = journal;
    journal = NULL;
    tl_ticks_forget();
    tl_signals_follow_fork();
    use_journal(tl_journal_fork(inherited));
    if (journal && !why_declined)
        start_ticks();
}

static void start(void)
{
    TL_KEEP_ERRNO;
    const char *place = tl_variable_get(TL_TALLY_RECORD), *every = tl_variable_get(TL_TALLY_CPU);
    if (!place || strlen(place) >= sizeof folder || !every || !tl_parse_u64(every, &period) ||
        !period || pthread_key_create(&at_thread_end, leave) != 0)
        return;
    strcpy(folder, place);
    /* The translator prepares an exec with signals blocked. The kernel then drops a timer's pending
     * tick, but an event's would reach the new program, and kill it. */
    try_perf = !tl_variable_get(TL_TALLY_CPU_TIMER) && !tl_exact_is_counting();
    if (!TL_CAN_UNWIND)
        why_declined = "stacks can be walked only on x86-64 and arm64";
    else if (!tl_signals_take(on_tick))
        why_declined =
            "no handler could be set for the sampler's signal; allow rt_sigaction in the sandbox";
    tl_loaded_start();
    use_journal(tl_journal_open(folder, TL_JOURNAL_CPU, period));
    tl_sampler_join();
    pthread_atfork(NULL, NULL, tl_sampler_follow_fork);
}

bool tl_sampler_boot(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return journal;
}

__attribute__((constructor)) static void on_load(void)
{
    tl_sampler_boot();
}
