#include "runtime/process/signals.h"

#include "core/base/file.h"
#include "core/base/monotonic.h"
#include "runtime/process/dispositions.h"
#include "runtime/process/lifetime.h"
#include "runtime/process/settings.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* The signal that is ending the process, and which process that is: a child may be forked first. */
static _Atomic int fatal_signal;
static _Atomic pid_t dying;

static _Atomic bool given_back;

static void on_request(TL_UNUSED int number)
{
    TL_KEEP_ERRNO;
    if (!tl_process_has_begun())
        return;
    uint64_t start = tl_monotonic_ns();
    tl_output(NULL, TL_ON_SIGNAL, NULL);
    uint64_t took = tl_monotonic_ns() - start;
    TL_EACH_CLIENT(client)
        if (client->interrupted)
            client->interrupted(took);
}

TL_NOINLINE static void die_of(int number)
{
    tl_disposition_give_back(number);
    raise(number);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

static void on_death(int number)
{
    TL_KEEP_ERRNO;
    /* Where we cannot hide, a host that has set a handler since may call the one that it found. It
     * means to decide for itself. */
    if (!tl_disposition_is_ours(number))
        return;
    if (tl_process_has_begun()) {
        fatal_signal = number;
        dying = getpid();
        tl_output(NULL, TL_AT_DEATH, NULL);
    }
    die_of(number);
}

void tl_signals_die_if_due(void)
{
    if (dying == getpid())
        die_of(fatal_signal);
}

void tl_signals_report_on(int number)
{
    if (!tl_disposition_take(number, on_request))
        tl_complain("TALLY_SIGNAL is ignored, as the program handles or ignores signal %d; choose "
                    "another",
                    number);
}

void tl_signals_report_before_death(void)
{
    /* These signals do not end a container's first process. A handler would only interrupt it. */
    bool is_immune = getpid() == 1;
    /* A host that has seen our handler may keep its address, and call it after we are gone. */
    bool could_dangle = tl_copy_can_be_unloaded() && !tl_dispositions_are_hidden();
    if (is_immune || could_dangle || given_back || tl_settings_get()->no_handlers)
        return;
    tl_disposition_take(SIGINT, on_death);
    tl_disposition_take(SIGTERM, on_death);
}

void tl_signals_give_back_fatal(void)
{
    if (atomic_exchange(&given_back, true))
        return;
    tl_disposition_give_back(SIGINT);
    tl_disposition_give_back(SIGTERM);
}

void tl_signals_give_back(void)
{
    tl_signals_give_back_fatal();
    tl_disposition_give_back(tl_settings_get()->signal);
}
