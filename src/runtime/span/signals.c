#include "core/base/file.h"
#include "runtime/span/lock.h"
#include "runtime/span/triggers.h"
#include <signal.h>
#include <stdatomic.h>

static void (*_Atomic reporter)(bool last);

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
    reporter(false);
}

/* A host that has set a handler since may call the one it found. It means to decide for itself. */
static void on_death(int number)
{
    TL_KEEP_ERRNO;
    if (!is_handled_by(number, on_death))
        return;
    reporter(true);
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

void tl_trigger_on_signal(int number, void (*report)(bool last))
{
    reporter = report;
    if (!take_over(number, on_request))
        tl_complain("TALLY_SIGNAL is ignored, as the program handles or ignores signal %d; choose "
                    "another",
                    number);
}

void tl_trigger_on_death(void (*report)(bool last))
{
    reporter = report;
    take_over(SIGINT, on_death);
    take_over(SIGTERM, on_death);
}
