#include "runtime/preload/sampler/sampler.h"

#include "core/base/format.h"
#include "core/base/local.h"
#include "core/base/variables.h"
#include "runtime/meter/heap.h"
#include "runtime/preload/sampler/clock.h"
#include "runtime/preload/sampler/signals.h"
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
static pthread_key_t at_thread_end;
static TL_THREAD_LOCAL tl_readable readable;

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
}

void tl_sampler_join(void)
{
    if (!journal)
        return;
    tl_signals_join();
    tl_journal_head *head = journal->head;
    tl_tick_source source = tl_ticks_start(period, try_perf);
    ++*(source == TL_PERF_TICKS    ? &head->perf_threads
        : source == TL_TIMER_TICKS ? &head->timer_threads
                                   : &head->missed_threads);
    tl_heap_ignore(true);
    pthread_setspecific(at_thread_end, &at_thread_end);
    tl_heap_ignore(false);
}

static void use_journal(tl_journal *opened)
{
    journal = opened;
    if (journal && !TL_CAN_UNWIND)
        tl_journal_give_up(journal, "stacks can be walked only on x86-64 and arm64");
    tl_sampler_join();
}

static void in_child(void)
{
    tl_journal *inherited = journal;
    journal = NULL;
    use_journal(tl_journal_fork(inherited));
}

static void start(void)
{
    TL_KEEP_ERRNO;
    const char *place = tl_variable_get(TL_TALLY_RECORD), *every = tl_variable_get(TL_TALLY_CPU);
    if (!place || strlen(place) >= sizeof folder || !every || !tl_parse_u64(every, &period) ||
        !period || pthread_key_create(&at_thread_end, leave) != 0)
        return;
    strcpy(folder, place);
    try_perf = !tl_variable_get(TL_TALLY_CPU_TIMER);
    tl_signals_take(on_tick);
    tl_loaded_start();
    use_journal(tl_journal_open(folder, TL_JOURNAL_CPU, period));
    pthread_atfork(NULL, NULL, in_child);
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
