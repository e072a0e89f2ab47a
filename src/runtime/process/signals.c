#include "runtime/process/signals.h"

#include "core/base/file.h"
#include "core/base/monotonic.h"
#include "runtime/process/lifetime.h"
#include "runtime/process/lock.h"
#include <signal.h>
#include <stdatomic.h>

static void report(tl_occasion occasion)
{
    if (!tl_process_has_begun())
        return;
    uint64_t start = tl_monotonic_ns();
    tl_output(NULL, occasion, NULL);
    uint64_t took = tl_monotonic_ns() - start;
    TL_EACH_CLIENT(client)
        if (client->interrupted)
            client->interrupted(took);
}

void tl_span_report_last(void)
{
    report(TL_AT_DEATH);
}

static bool is_handled_by(int number, void (*handler)(int))
{
    struct sigaction now;
    TL_SET_MINE(tl_own_calls, TL_MINE(tl_own_calls) + 1);
    int status = sigaction(number, NULL, &now);
    TL_SET_MINE(tl_own_calls, TL_MINE(tl_own_calls) - 1);
    return status == 0 && now.sa_handler == handler;
}

static bool take_over(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    return is_handled_by(number, SIG_DFL) && sigaction(number, &action, NULL) == 0;
}

static void on_request(TL_UNUSED int number)
{
    TL_KEEP_ERRNO;
    report(TL_ON_SIGNAL);
}

/* A host that has set a handler since may call the one it found. It means to decide for itself. */
static void on_death(int number)
{
    TL_KEEP_ERRNO;
    if (!is_handled_by(number, on_death))
        return;
    report(TL_AT_DEATH);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

bool tl_trigger_is_hidden(void (*handler)(int))
{
    return handler == on_death && !TL_MINE(tl_own_calls);
}

void tl_signals_report_on(int number)
{
    if (!take_over(number, on_request))
        tl_complain("TALLY_SIGNAL is ignored, as the program handles or ignores signal %d; choose "
                    "another",
                    number);
}

void tl_signals_report_before_death(void)
{
    take_over(SIGINT, on_death);
    take_over(SIGTERM, on_death);
}
