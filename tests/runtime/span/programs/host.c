/* What hosts do: fork, exec, exit from anywhere, take signals, and run for a long time. */
#include "cases.h"
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

static void mark(const char *name)
{
    tally_span_end(tally_span_begin(name));
}

static void say_ready(void)
{
    puts("ready");
    fflush(stdout);
}

static void wait_for(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void simple(void)
{
    TALLY_SPAN("simple");
    CHECK(chdir("/") == 0);
}

static void no_spans(void)
{
    struct sigaction action;
    CHECK(sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    CHECK(status_of("Threads:") == 1);
}

static void one_thread(void)
{
    mark("span");
    CHECK(status_of("Threads:") == 1);
}

static void forks(void)
{
    tally_span all = tally_span_begin("all");
    mark("before");
    for (int i = 0; i < 4; i++) {
        pid_t child = fork();
        if (child) {
            wait_for(child);
            continue;
        }
        for (int call = 0; call < i; call++)
            mark("child");
        tally_span_end(all);
        exit(0);
    }
    mark("after");
    tally_span_end(all);
}

static void execs(void)
{
    mark("parent");
    CHECK(tally_spans_snapshot(NULL, NULL) == 0);
    pid_t child = fork();
    if (!child)
        execl("/proc/self/exe", "host", "simple", (char *)NULL);
    wait_for(child);
    _exit(0);
}

__attribute__((constructor(101))) static void before_main(void)
{
    if (getenv("OUTSIDE_MAIN"))
        mark("constructor");
}

__attribute__((destructor)) static void after_main(void)
{
    if (getenv("OUTSIDE_MAIN"))
        mark("destructor");
}

static void *leave(void *unused)
{
    TALLY_SPAN("leaving");
    exit(3);
    return unused;
}

static void exit_from_thread(void)
{
    TALLY_SPAN("waiting");
    usleep(20000);
    on_thread(leave, NULL);
}

static void main_thread_exits(void)
{
    mark("span");
    pthread_exit(NULL);
}

static void server(void)
{
    TALLY_SPAN("serve");
    mark("request");
    say_ready();
    for (;;)
        mark("request");
}

static volatile sig_atomic_t stopping;
static void (*earlier_handler)(int);

static void stop(int number)
{
    if (earlier_handler != SIG_DFL)
        earlier_handler(number);
    stopping = 1;
}

static void serve_until_stopped(void)
{
    say_ready();
    while (!stopping)
        mark("request");
    mark("clean exit");
}

static void own_handler(void)
{
    signal(SIGTERM, stop);
    mark("request");
    serve_until_stopped();
}

static void chained_handler(void)
{
    mark("request");
    earlier_handler = signal(SIGTERM, stop);
    serve_until_stopped();
}

static void idle(void)
{
    mark("span");
    say_ready();
    getchar();
}

static volatile sig_atomic_t alarms;

static void on_alarm(int number)
{
    /* NOLINTBEGIN(bugprone-signal-handler): that this is safe is the point */
    TALLY_SPAN("handler");
    alarms += number == SIGALRM;
    /* NOLINTEND(bugprone-signal-handler) */
}

static void spans_in_handlers(void)
{
    long calls = 0;
    TALLY_SPAN("all");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; alarms < 1000; calls++) {
        TALLY_SPAN("work");
    }
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", calls);
}

static void *reset_often(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (int i = 0; i < 400; i++) {
        tally_spans_reset();
        usleep(300);
    }
    return unused;
}

static void resets_amid_handlers(void)
{
    pthread_t other;
    mark("first");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    CHECK(pthread_create(&other, NULL, reset_often, NULL) == 0);
    while (pthread_tryjoin_np(other, NULL) != 0)
        for (int i = 0; i < 1000; i++)
            mark("work");
    signal(SIGALRM, SIG_IGN);
    tally_spans_reset();
    mark("last");
}

static ucontext_t scheduler, fibre;

static void fibre_main(void)
{
    TALLY_SPAN("fibre");
    mark("step");
    swapcontext(&fibre, &scheduler);
}

static void abandoned_fibre(void)
{
    enum { SIZE = 1 << 20 };
    TALLY_SPAN("scheduler");
    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = malloc(SIZE), .ss_size = SIZE};
    makecontext(&fibre, fibre_main, 0);
    swapcontext(&scheduler, &fibre);
    free(fibre.uc_stack.ss_sp);
    TALLY_SPAN("afterwards");
}

static void out_of_memory(void)
{
    struct rlimit before, tight;
    char name[32];
    mark("first");
    getrlimit(RLIMIT_AS, &before);
    tight = (struct rlimit){(rlim_t)status_of("VmSize:") * 1024, before.rlim_max};
    CHECK(setrlimit(RLIMIT_AS, &tight) == 0);
    for (int i = 0; i < 10000; i++) {
        snprintf(name, sizeof name, "name %d", i);
        mark(name);
    }
    setrlimit(RLIMIT_AS, &before);
    mark("first");
}

static atomic_bool finished;

static void *churn(void *calls)
{
    char name[32];
    for (long i = 0; calls ? i < *(long *)calls : !finished; i++) {
        TALLY_SPAN("outer");
        tally_span_notef("%ld", i);
        snprintf(name, sizeof name, "inner %ld", i % 20);
        mark(name);
    }
    return NULL;
}

static void races(void)
{
    pthread_t others[2];
    long calls = 500;
    TALLY_SPAN("main");
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&others[i], NULL, churn, NULL) == 0);
    for (int i = 0; i < 30; i++) {
        on_thread(churn, &calls);
        CHECK(tally_spans_snapshot("racing.json", NULL) == 0);
        tally_spans_stop();
        tally_spans_start();
        if (i % 10 == 4)
            CHECK(tally_spans_measure(i == 14 ? "cpu-time" : "time", NULL) == 0);
    }
    finished = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(others[i], NULL);
    tally_spans_reset();
    on_thread(churn, &calls);
}

MAIN(CASE(simple), CASE(no_spans), CASE(one_thread), CASE(forks), CASE(execs),
     CASE(exit_from_thread), CASE(main_thread_exits), CASE(server), CASE(own_handler),
     CASE(chained_handler), CASE(idle), CASE(spans_in_handlers), CASE(abandoned_fibre),
     CASE(out_of_memory), CASE(races), CASE(resets_amid_handlers))
