/* sequences MODE [HEX]: runs seeded random code both translated and natively, and compares the
 * counts and the state that it leaves. plain     code near and far, read-only and writable threaded
 * the same, after a thread has been started signals   the same again, many times over, while a fast
 * timer interrupts it With HEX, it runs the one function that those bytes choose. The first says
 * where it lies. */
#include "core/exact/client.h"
#include "generate.h"
#include "oracle.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>

enum { SEEDS = 120, SIGNALS_PER_SEED = 500 };

static struct outcome {
    tl_exact_counts counts;
    machine state;
} * expected;

static uint8_t *code;
static machine initial;

static machine *state(void)
{
    return (machine *)(void *)(code + CODE_SIZE);
}

static void prepare(uint64_t seed, const uint8_t *choices, size_t count)
{
    int place = seed & 1 ? MAP_32BIT : 0;
    if (code)
        munmap(code, CODE_SIZE + sizeof(machine));
    code = mmap(NULL, CODE_SIZE + sizeof(machine), PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | place, -1, 0);
    if (code == MAP_FAILED)
        abort();
    if (choices)
        generate_chosen(code, choices, count);
    else
        generate(code, seed);
    mprotect(code, CODE_SIZE, PROT_READ | PROT_EXEC | (seed % 8 < 2 ? PROT_WRITE : 0));
    for (size_t i = 0; i < sizeof initial; i++) /* few values, so that comparisons go both ways */
        ((uint8_t *)&initial)[i] = next_random(&seed) % 4 ? 0 : (uint8_t)next_random(&seed);
    *state() = initial;
}

static void step_through(void)
{
    expected->counts = count_stepped((void (*)(void))code);
    expected->state = *state();
}

static bool state_agrees(void)
{
    bool agrees = memcmp((uint8_t *)state(), (uint8_t *)&expected->state, sizeof(machine)) == 0;
    if (!agrees)
        printf("the registers, flags or memory differ\n");
    return agrees;
}

static volatile uint64_t signal_count, goal;
static volatile bool saw_translator;

/* Of constant cost. The translator's own addresses must never show in a context. */
static void on_timer(int number, siginfo_t *info, void *context)
{
    uint64_t pc = (uint64_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    bool is_inside = pc - 0x60000000 < 0x1c000000;
    (void)number, (void)info;
    __asm__ volatile("" : "+r"(is_inside));
    saw_translator |= is_inside;
    /* Enough: on a slow machine, the timer could leave no time for anything else. */
    uint64_t is_enough = ++signal_count >= goal;
    __asm__ volatile("" : "+r"(is_enough));
    *(uint64_t *)&((ucontext_t *)context)->uc_sigmask |= is_enough << (SIGALRM - 1);
}

enum { RUNS_PER_BATCH = 50 };

static void mask_timer(int how)
{
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    sigprocmask(how, &timer, NULL);
}

static uint64_t differences;

static void run_batch(void)
{
    mask_timer(SIG_UNBLOCK);
    for (int i = 0; i < RUNS_PER_BATCH; i++) {
        *state() = initial;
        ((void (*)(void))code)();
        const uint64_t *got = (void *)state(), *wanted = (void *)&expected->state;
        for (size_t k = 0; k < sizeof(machine) / sizeof *got; k++)
            differences |= got[k] ^ wanted[k];
    }
    mask_timer(SIG_BLOCK);
}

static void set_timer(long microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

/* However the signals fall, a batch must cost what it does alone, plus its handlers. */
static bool survives_signals(void)
{
    run_batch();
    tl_exact_counts alone = count_translated(run_batch);
    raise(SIGALRM);
    tl_exact_counts once = count_translated(run_batch);
    set_timer(30);
    for (goal = signal_count + SIGNALS_PER_SEED; signal_count < goal;) {
        uint64_t before = signal_count;
        tl_exact_counts counted = count_translated(run_batch), sum = alone;
        for (int i = 0; i < TL_EXACT_COUNTS; i++)
            sum.value[i] += (once.value[i] - alone.value[i]) * (signal_count - before);
        if (!counts_agree("with signals", counted, sum))
            return false;
    }
    set_timer(0);
    if (differences || saw_translator)
        printf("a signal changed the state, or showed the translator's\n");
    return !differences && !saw_translator;
}

static bool agrees(void)
{
    return counts_agree("alone", count_translated((void (*)(void))code), expected->counts) &&
           state_agrees();
}

/* Code that faults natively, by dividing by zero for example, has no count to agree with. */
static int run_chosen(char *hex)
{
    uint8_t *bytes = (uint8_t *)hex;
    size_t count = strlen(hex) / 2;
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    prepare(bytes[0], bytes + 1, count - 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (in_native_child(step_through))
        return !agrees();
    printf("faults\n");
    return 0;
}

static void *idle(void *nothing)
{
    return nothing;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    bool with_signals = strcmp(argv[1], "signals") == 0;
    if (strcmp(argv[1], "threaded") == 0 && pthread_create(&thread, NULL, idle, NULL) == 0)
        pthread_join(thread, NULL);
    mask_timer(SIG_BLOCK);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO}, NULL);
    expected = shared_memory(sizeof *expected);
    if (argc > 2)
        return run_chosen(argv[2]);

    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        prepare(seed, NULL, 0);
        if (!in_native_child(step_through) || !agrees() || (with_signals && !survives_signals())) {
            printf("seed %d failed\n", (int)seed);
            return 1;
        }
    }
    return 0;
}
