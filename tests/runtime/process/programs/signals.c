/* What a host sees of signals. With -DTALLY_DISABLE it is built on libc alone, for comparison. */
#include "runtime/span/programs/cases.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

typedef void (*handler)(int);
handler bsd_signal(int number, handler action);

static volatile sig_atomic_t caught;

static void one_span(void)
{
    TALLY_SPAN("work");
}

static void note(int number)
{
    caught = number;
}

static const char *name_of(handler h)
{
    if (h == SIG_ERR)
        return strerror(errno);
    return h == SIG_DFL    ? "default"
           : h == SIG_IGN  ? "ignore"
           : h == SIG_HOLD ? "hold"
           : h == note     ? "note"
                           : "other";
}

static handler by_sigaction(int number, handler h)
{
    struct sigaction old;
    if (h == SIG_ERR || sigaction(number, &(struct sigaction){.sa_handler = h}, &old) != 0)
        return SIG_IGN;
    return old.sa_handler;
}

static void print_state(int number)
{
    struct sigaction now = {0};
    sigset_t blocked;
    int status = sigaction(number, NULL, &now);
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("; now %d %s, blocked %d", status, name_of(now.sa_handler),
           sigismember(&blocked, number));
    if (now.sa_handler == note)
        printf(", flags %x, masks itself %d",
               (unsigned)now.sa_flags & (SA_RESTART | SA_RESETHAND | SA_NODEFER),
               sigismember(&now.sa_mask, number));
    printf("\n");
}

/* A seeded walk through every call that sets or reports an action, good arguments and bad. */
static void random_calls(void)
{
    static handler (*const calls[])(int, handler) = {
        by_sigaction, signal, bsd_signal, ssignal, sysv_signal, __sysv_signal, sigset};
    static const int numbers[] = {SIGINT, SIGTERM, SIGINT, SIGTERM, SIGUSR1, SIGKILL,
                                  0,      -1,      32,     64,      65,      1000};
    const handler handlers[] = {SIG_DFL, SIG_DFL, SIG_IGN, note, SIG_ERR};
    uint64_t seed = 1;
    one_span();
    for (int i = 0; i < 3000; i++) {
        int number = numbers[next_random(&seed) % (sizeof numbers / sizeof *numbers)];
        size_t call = next_random(&seed) % 9;
        handler h = handlers[next_random(&seed) % 5];
        printf("call %zu on %d: ", call, number);
        if (call == 7)
            printf("%d", siginterrupt(number, i % 2));
        else if (call == 8)
            printf("%s", name_of(sigset(number, SIG_HOLD)));
        else if (h != SIG_ERR || calls[call] != sigset) /* which would take that for a function */
            printf("%s", name_of(calls[call](number, h)));
        print_state(number);
    }
}

static void takes_it_if_nobody_has(void)
{
    one_span();
    handler old = signal(SIGINT, note);
    if (old != SIG_DFL)
        signal(SIGINT, old);
    raise(SIGINT);
    CHECK(caught == SIGINT);
}

static void restores_what_it_found(void)
{
    struct sigaction old;
    one_span();
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = note}, &old);
    sigaction(SIGTERM, &old, NULL);
    raise(SIGTERM);
}

static void prints_caught_signals(void)
{
    char line[256];
    one_span();
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "SigCgt:", 7) == 0)
            printf("%lu\n", strtoul(line + 7, NULL, 16) & 0x7fffffff);
    fclose(status);
}

static pthread_mutex_t hosts_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int forking;

static void lock_for_fork(void)
{
    forking = 1;
    pthread_mutex_lock(&hosts_lock);
}

static void unlock_after_fork(void)
{
    pthread_mutex_unlock(&hosts_lock);
}

/* Registered before any library's, so at a fork it runs after them, as an allocator's does. */
static void register_first(void)
{
    pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = register_first;

static void *fork_once(void *unused)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    return unused;
}

static pthread_t hold_up_a_fork(void)
{
    pthread_t thread;
    pthread_mutex_lock(&hosts_lock);
    CHECK(pthread_create(&thread, NULL, fork_once, NULL) == 0);
    while (!forking)
        usleep(1000);
    return thread;
}

static void terminated_during_fork(void)
{
    one_span();
    hold_up_a_fork();
    raise(SIGTERM);
}

static void first_span_during_fork(void)
{
    pthread_t thread = hold_up_a_fork();
    one_span();
    pthread_mutex_unlock(&hosts_lock);
    pthread_join(thread, NULL);
}

static void *span_and_end(void *unused)
{
    one_span();
    return unused;
}

static void *churn(void *unused)
{
    for (;;) {
        on_thread(span_and_end, NULL);
        (void)tally_spans_snapshot("/dev/null", NULL);
        tally_spans_reset();
    }
    return unused;
}

/* Most of these forks find another thread inside one of our locks. */
static void forks_amid_reports(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, churn, NULL) == 0);
    for (int i = 0; i < 100; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            one_span();
            _exit(tally_spans_snapshot("/dev/null", NULL) != 0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    _exit(0);
}

static void terminates_itself(void)
{
    one_span();
    raise(SIGTERM);
}

static void says_it_is_exiting(void)
{
    one_span();
    CHECK(write(STDOUT_FILENO, "exiting\n", 8) == 8);
}

static void *terminate(void *unused)
{
    raise(SIGTERM);
    return unused;
}

/* TALLY_OUT is a named pipe, so opening it tells when the other thread's report has begun. */
static void exits_during_the_last_report(void)
{
    pthread_t thread;
    one_span();
    CHECK(pthread_create(&thread, NULL, terminate, NULL) == 0);
    CHECK(open(getenv("TALLY_OUT"), O_RDONLY) >= 0);
}

MAIN(CASE(random_calls), CASE(takes_it_if_nobody_has), CASE(restores_what_it_found),
     CASE(prints_caught_signals), CASE(terminated_during_fork), CASE(first_span_during_fork),
     CASE(forks_amid_reports), CASE(terminates_itself), CASE(says_it_is_exiting),
     CASE(exits_during_the_last_report))
