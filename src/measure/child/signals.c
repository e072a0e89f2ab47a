#include "measure/child/signals.h"

#include "core/base/process.h"
#include "core/base/thread.h"
#include "measure/child/descendants.h"
#include "measure/child/scratch.h"
#include "measure/child/witness.h"
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

/* These are passed on to a wrapped command. All but the last two are otherwise interruptions. */
static const int handled[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                              SIGUSR2, SIGALRM, SIGTSTP, SIGWINCH};

static bool taken_over;
static pthread_t main_thread;
static sigset_t first_ignored, first_mask; /* as tally was started */

static volatile pid_t wrapped; /* the command's id while it runs */
static volatile sig_atomic_t request_to_end, asked_to_stop;
static int wrapped_died_of;

static void set_disposition(int number, void (*disposition)(int))
{
    sigaction(number, &(struct sigaction){.sa_handler = disposition}, NULL);
}

static void restore_disposition(int number)
{
    set_disposition(number, sigismember(&first_ignored, number) ? SIG_IGN : SIG_DFL);
}

static bool interrupts(int number)
{
    return number != SIGTSTP && number != SIGWINCH && !sigismember(&first_ignored, number) &&
           !sigismember(&first_mask, number);
}

static bool asks_to_end(int number)
{
    return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

static void raise_by_default(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    set_disposition(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

/* A shell leaves a loop only if the command died of the signal; an exit status will not do. */
static _Noreturn void die_quietly(int number)
{
    tl_process_forbid_core_dump();
    raise_by_default(number);
    _exit(TL_DIED_OF_SIGNAL + number); /* a container's first process cannot kill itself */
}

void tl_signals_die_of(int number)
{
    tl_signals_block();
    tl_descendants_end(number, tl_witness_saw(number));
    tl_scratch_remove_all();
    tl_witness_stop();
    die_quietly(number);
}

static void pass_on(int number, pid_t sender)
{
    bool to_group = tl_witness_saw(number);
    pid_t group = getpgid(wrapped);
    if (asks_to_end(number) && interrupts(number) && sender != wrapped)
        request_to_end = number;
    if (number == SIGTSTP)
        asked_to_stop = true;
    if (sender == wrapped || (to_group && group == getpgrp()))
        return;
    /* A command that has made a group of its own would, without us, be leading ours. */
    kill(to_group && group == wrapped ? -group : wrapped, number);
}

static void on_signal(int number, siginfo_t *info, TL_UNUSED void *context)
{
    TL_KEEP_ERRNO;
    if (!pthread_equal(pthread_self(), main_thread))
        pthread_kill(main_thread, number);
    else if (wrapped)
        pass_on(number, info->si_pid);
    else if (interrupts(number))
        tl_signals_die_of(number);
}

static void catch_signal(int number)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

static void note_if_ignored(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        sigaddset(&first_ignored, number);
}

void tl_signals_take_over(void)
{
    taken_over = true;
    main_thread = pthread_self();
    pthread_sigmask(SIG_SETMASK, NULL, &first_mask);
    sigemptyset(&first_ignored);
    note_if_ignored(SIGCHLD);
    set_disposition(SIGCHLD, SIG_DFL); /* while it is ignored, exit statuses are thrown away */
    tl_descendants_spare_present();
    for (size_t i = 0; i < TL_COUNT(handled); i++) {
        note_if_ignored(handled[i]);
        if (interrupts(handled[i]))
            catch_signal(handled[i]);
    }
}

void tl_signals_finish(int exit_status)
{
    tl_witness_stop();
    if (wrapped_died_of && exit_status == TL_DIED_OF_SIGNAL + wrapped_died_of)
        die_quietly(wrapped_died_of);
}

int tl_signals_request_to_end(void)
{
    return request_to_end;
}

void tl_signals_expect_child(tl_child_role role)
{
    if (taken_over && role != TL_CHILD_SPARED)
        tl_witness_start(handled, TL_COUNT(handled));
}

void tl_signals_hand_down(tl_child_role role, const sigset_t *mask)
{
    sigset_t none;
    sigemptyset(&none);
    if (role == TL_CHILD_SPARED) { /* a shell cannot trap what it inherits as ignored */
        first_ignored = none;
        first_mask = none;
    }
    if (taken_over) {
        restore_disposition(SIGCHLD);
        for (size_t i = 0; i < TL_COUNT(handled); i++)
            restore_disposition(handled[i]);
    }
    pthread_sigmask(SIG_SETMASK, taken_over ? &first_mask : mask, NULL);
}

void tl_signals_add_child(const tl_child *child, sigset_t *mask)
{
    if (!taken_over)
        return;
    tl_descendants_add(child->pid, child->role == TL_CHILD_SPARED);
    if (child->role != TL_CHILD_WRAPPED)
        return;
    wrapped = child->pid;
    /* The command may want a signal that it inherits as ignored or blocked, so all are caught. */
    for (size_t i = 0; i < TL_COUNT(handled); i++) {
        catch_signal(handled[i]);
        sigdelset(mask, handled[i]);
    }
}

void tl_signals_remove_child(const tl_child *child)
{
    if (!taken_over)
        return;
    tl_descendants_remove(child->pid);
    if (child->pid != wrapped)
        return;
    pthread_sigmask(SIG_SETMASK, &first_mask, NULL);
    for (size_t i = 0; i < TL_COUNT(handled); i++)
        if (!interrupts(handled[i]))
            restore_disposition(handled[i]);
    wrapped_died_of = child->signal;
    wrapped = 0;
}

/* Whether the child is stopped. Its parent is told that once for each stop. */
static bool take_stop_report(pid_t pid)
{
    siginfo_t event = {0};
    return waitid(P_PID, (id_t)pid, &event, WSTOPPED | WNOHANG) == 0 && event.si_pid == pid;
}

/* The shell sees only us, so we stop when job control stops the command. Some programs answer
 * Ctrl-Z with a SIGSTOP of their own. Any other SIGSTOP is from someone who knows the command's id,
 * and will continue it without us. */
void tl_signals_follow_stop(pid_t pid, int number)
{
    bool by_job_control = number == SIGTSTP || (number == SIGSTOP && asked_to_stop);
    asked_to_stop = false;
    if (by_job_control) {
        raise_by_default(SIGTSTP);
        catch_signal(SIGTSTP);
    }
    if (take_stop_report(pid) && by_job_control) /* SIGCONT came to us alone */
        kill(getpgid(pid) == pid ? -pid : pid, SIGCONT);
}
