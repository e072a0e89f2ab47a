#include "scenario.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static sigjmp_buf landing;

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

#define HANDLER(name)                                                                             \
    static void name(__attribute__((unused)) int number, __attribute__((unused)) siginfo_t *info, \
                     __attribute__((unused)) void *context)

static greg_t *registers_in(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

HANDLER(spin_and_report)
{
    sigset_t mask;
    spin(turns);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("signal %d, blocked %d %d\n", number, sigismember(&mask, number),
           sigismember(&mask, SIGUSR2));
}

static void handler(void)
{
    struct sigaction old;
    handle(SIGUSR1, spin_and_report, (int)SA_RESETHAND);
    sigaction(SIGUSR1, NULL, &old);
    REQUIRE(old.sa_sigaction == spin_and_report);
    raise(SIGUSR1);
    sigaction(SIGUSR1, NULL, &old);
    REQUIRE(old.sa_handler == SIG_DFL);
    REQUIRE(sigaction(SIGKILL, &old, NULL) < 0 && errno == EINVAL);
}

HANDLER(leap)
{
    spin(turns);
    siglongjmp(landing, 1);
}

static void leaving_by_longjmp(void)
{
    handle(SIGSEGV, leap, 0);
    if (!sigsetjmp(landing, 1))
        __asm__ volatile("call *%0" : : "r"(8UL) : "memory"); /* an address that is not code */
    spin(turns);
}

extern const char faulting_load[], faulting_trap[];

HANDLER(skip_fault)
{
    greg_t *registers = registers_in(context);
    const char *pc = (const char *)registers[REG_RIP];
    REQUIRE(pc == (number == SIGSEGV ? faulting_load : faulting_trap));
    REQUIRE(info->si_addr == (number == SIGSEGV ? (void *)16 : pc));
    REQUIRE(registers[REG_RCX] == 16);
    registers[REG_RAX] += 100;
    registers[REG_RIP] += 2;
}

static void fault_context(void)
{
    long result;
    handle(SIGSEGV, skip_fault, 0);
    handle(SIGILL, skip_fault, 0);
    __asm__ volatile("mov $16, %%ecx; mov $1, %%eax\n"
                     "faulting_load: jmp *(%%rcx)\n"
                     "add $2, %%eax\n"
                     "faulting_trap: ud2"
                     : "=a"(result)
                     :
                     : "rcx", "memory");
    REQUIRE(result == 203);
    spin(turns);
}

static __attribute__((noinline)) int recurse(volatile const char *outer)
{
    volatile char frame[512] = {*outer};
    return *outer ? recurse(frame) + frame[1] : 0;
}

static void stack_overflow(void)
{
    static char own[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = own, .ss_size = sizeof own}, NULL);
    handle(SIGSEGV, leap, SA_ONSTACK);
    if (!sigsetjmp(landing, 1))
        printf("%d\n", recurse("x"));
    puts("recovered");
}

static int pipe_ends[2];

HANDLER(feed_pipe)
{
    REQUIRE(write(pipe_ends[1], "x", 1) == 1);
}

static void restarted_call(void)
{
    char byte;
    REQUIRE(pipe(pipe_ends) == 0);
    handle(SIGALRM, feed_pipe, SA_RESTART);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    REQUIRE(read(pipe_ends[0], &byte, 1) == 1);
    spin(turns);
}

static void interrupted_call(void)
{
    sigset_t blocked, none;
    sigemptyset(&none);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    handle(SIGUSR1, spin_and_report, 0);
    raise(SIGUSR1);
    REQUIRE(sigsuspend(&none) < 0 && errno == EINTR);
}

HANDLER(count_frames)
{
    void *frames[32];
    printf("%d frames\n", backtrace(frames, 32));
    spin(turns);
}

static void unwinding_from_handler(void)
{
    handle(SIGUSR1, count_frames, 0);
    raise(SIGUSR1);
}

HANDLER(format_number)
{
    char text[32];
    snprintf(text, sizeof text, "%d", number);
}

static void *format_numbers(void *total)
{
    char text[64];
    for (int i = 0; i < 20000; i++)
        *(long *)total += snprintf(text, sizeof text, i % 2 ? "%g" : "%.3f", i / 7.0) + text[0];
    return NULL;
}

/* The threads translate and link the same code at once, while signals land among them. */
static void threads_in_a_storm(void)
{
    pthread_t ids[4];
    long totals[4] = {0};
    sigset_t all;
    handle(SIGALRM, format_number, SA_RESTART);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    for (int i = 0; i < 4; i++)
        REQUIRE(pthread_create(&ids[i], NULL, format_numbers, &totals[i]) == 0);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (int i = 0; i < 4; i++) {
        pthread_join(ids[i], NULL);
        printf("%ld\n", totals[i]);
    }
}

static void aborting(void)
{
    spin(turns);
    abort();
}

static void killed(void)
{
    raise(SIGKILL);
}

const scenario signal_scenarios[] = {{"handler", handler},
                                     {"longjmp", leaving_by_longjmp},
                                     {"fault", fault_context},
                                     {"overflow", stack_overflow},
                                     {"restart", restarted_call},
                                     {"interrupt", interrupted_call},
                                     {"unwind", unwinding_from_handler},
                                     {"storm", threads_in_a_storm},
                                     {"abort", aborting},
                                     {"killed", killed},
                                     {0}};
