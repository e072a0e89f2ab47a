/* Loops whose cost on the simulated processor is known. Each prints the counts for one warm call of
 * it, which makes `turns` turns. The third argument is a number of bytes, where one is needed. */
#include "core/exact/client.h"
#include "scenario.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { LINE = 64, PAGE = 4096 };

static char *memory;
static size_t size;

static void print_counts(void (*volatile loop)(void), bool all_threads)
{
    tl_sim_counts before, after;
    loop();
    REQUIRE(tl_sim_read(all_threads, &before) == 0);
    loop();
    REQUIRE(tl_sim_read(all_threads, &after) == 0);
    for (int i = 0; i < TL_SIM_COUNTS; i++)
        printf("%" PRIu64 " ", after.value[i] - before.value[i]);
}

static void map_memory(void)
{
    size = strtoull(arguments[3], NULL, 10);
    memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
}

#define LOOP(name, body)                                                      \
    static void name##_loop(void)                                             \
    {                                                                         \
        uint64_t left = turns;                                                \
        __asm__ volatile("mov $3, %%eax; 1: " body "; dec %0; jnz 1b"         \
                         : "+b"(left)                                         \
                         : "S"(&size)                                         \
                         : "rax", "rcx", "rdx", "r8", "r9", "r11", "memory"); \
    }                                                                         \
    static void name(void)                                                    \
    {                                                                         \
        print_counts(name##_loop, false);                                     \
    }

LOOP(dependent, ".rept 4; imul %%rax, %%rax; .endr")
LOOP(independent, "imul %%rax, %%rax; imul %%rcx, %%rcx; imul %%r8, %%r8; imul %%r11, %%r11")
LOOP(dividing, "xor %%edx, %%edx; div %%rsi")
LOOP(through_memory, "movb (%%rsi), %%cl; movb %%cl, (%%rsi)")
LOOP(locked, "lock incq (%%rsi); xchg %%rax, (%%rsi)")
LOOP(calling_kernel, "mov $110, %%eax; syscall") /* getppid */
LOOP(patterned, "test $3, %0; jz 2f; nop; 2:")
LOOP(overlapping, "movw %%ax, 2(%%rsi); add (%%rsi), %%rcx")
LOOP(moving, "mov (%%rsi), %%eax; inc %%eax; mov %%eax, (%%rsi)")
LOOP(extending, "movslq (%%rsi), %%rax; inc %%eax; mov %%eax, (%%rsi)")
LOOP(one_line, "mov %%al, (%%rsi); mov %%al, 1(%%rsi)")
LOOP(two_lines, "mov %%al, (%%rsi); mov %%al, -256(%%rsp)")
/* Copies between buffers as far apart as malloc puts two of 64 KiB. */
static void copying_loop(void)
{
    for (uint64_t *at = (uint64_t *)memory, *end = at + turns; at < end; at++) {
        uint64_t value = *at;
        __asm__ volatile(".rept 2; imul %0, %0; .endr" : "+r"(value) : : "memory");
        at[(65536 + 16) / sizeof *at] = value;
    }
}

static void copying(void)
{
    map_memory();
    print_counts(copying_loop, false);
}

LOOP(covered, "movq %%rax, (%%rsi); add 4(%%rsi), %%ecx")

static void random_loop(void)
{
    static _Thread_local uint64_t state = 1;
    for (uint64_t i = 0; i < turns; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        __asm__ volatile("test %0, %0; js 1f; nop; 1:" : : "r"(state));
    }
}

static void random_branch(void)
{
    print_counts(random_loop, false);
}

static void chase_loop(void)
{
    static _Thread_local void *at;
    at = at ? at : memory;
    for (uint64_t i = 0; i < turns; i++)
        at = *(void *volatile *)at;
}

/* Links every line into one ring, in order or else shuffled. */
static void link_lines(bool is_shuffled)
{
    map_memory();
    size_t count = size / LINE;
    for (size_t i = 0; i < count; i++)
        *(char **)(memory + i * LINE) = memory + (is_shuffled ? i : (i + 1) % count) * LINE;
    uint64_t state = 1;
    for (size_t i = count - 1; is_shuffled && i > 0; i--) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        char **a = (char **)(memory + i * LINE), **b = (char **)(memory + (state >> 33) % i * LINE);
        char *kept = *a;
        *a = *b;
        *b = kept;
    }
}

static void chasing(void)
{
    link_lines(true);
    print_counts(chase_loop, false);
}

static void striding(void)
{
    link_lines(false);
    print_counts(chase_loop, false);
}

/* One line on each page, in every set by turns, so that all stay in L1. */
static void paging(void)
{
    map_memory();
    size_t count = size / PAGE;
    for (size_t i = 0; i < count; i++) {
        size_t next = (i + 1) % count;
        *(char **)(memory + i * PAGE + i * LINE % PAGE) = memory + next * PAGE + next * LINE % PAGE;
    }
    print_counts(chase_loop, false);
}

static void scattered_loop(void)
{
    static uint32_t state = 1;
    for (uint64_t i = 0; i < turns; i++) {
        state = state * 1664525 + 1013904223;
        (void)*(volatile char *)(memory + (state >> 8) % (size / LINE) * LINE);
    }
}

static void scattered(void)
{
    map_memory();
    memset(memory, 1, size);
    print_counts(scattered_loop, false);
}

static void long_code_loop(void)
{
    for (uint64_t i = 0; i < turns; i++)
        __asm__ volatile(".rept 16384; add $1, %%rax; .endr" : : : "rax"); /* 64 KiB */
}

static void long_code(void)
{
    print_counts(long_code_loop, false);
}

static void fresh_loop(void)
{
    map_memory();
    for (size_t at = 0; at < size; at += PAGE)
        ((volatile char *)memory)[at] = 1;
    munmap(memory, size);
}

static void fresh_pages(void)
{
    print_counts(fresh_loop, false);
}

/* Uses the same pages each time, after a reservation of 32 GiB has come and gone. */
static void reserving_loop(void)
{
    size_t vast = (size_t)32 << 30;
    void *reserved = mmap(NULL, vast, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(reserved != MAP_FAILED && munmap(reserved, vast) == 0);
    for (size_t at = 0; at < size; at += PAGE)
        ((volatile char *)memory)[at] = 1;
}

static void reserving(void)
{
    map_memory();
    print_counts(reserving_loop, false);
}

static void interrupted_chase_loop(void)
{
    static char other[1 << 20];
    tl_exact_suspend();
    memset(other, (int)turns, sizeof other);
    __asm__ volatile("" : : "r"(other) : "memory");
    tl_exact_resume();
    chase_loop();
}

static void suspended(void)
{
    link_lines(true);
    print_counts(interrupted_chase_loop, false);
}

static void *lock_and_wait(void *barrier)
{
    locked_loop();
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

/* The threads are still there, and their traces not yet full, when the counts are read. */
static void threads_loop(void)
{
    static pthread_barrier_t barriers[2], *barrier = barriers;
    pthread_t id;
    pthread_barrier_init(barrier, NULL, 4);
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&id, NULL, lock_and_wait, barrier) == 0);
    pthread_barrier_wait(barrier++);
}

static void locked_threads(void)
{
    print_counts(threads_loop, true);
}

static void do_nothing(int number)
{
    (void)number;
}

/* Loops of different costs, each of which first runs in what would be a gap. */
static void phases_loop(void)
{
    patterned_loop();
    dependent_loop();
    random_loop();
    chase_loop();
    locked_loop();
}

static void *run_phases(void *nothing)
{
    phases_loop();
    return nothing;
}

/* Two threads compile code for their gaps side by side. */
static void phases(void)
{
    pthread_t id;
    link_lines(true);
    REQUIRE(pthread_create(&id, NULL, run_phases, NULL) == 0);
    phases_loop();
    REQUIRE(pthread_join(id, NULL) == 0);
}

static void like_a_benchmark(void)
{
    tl_sim_forget_branches();
    patterned_loop();
}

static void locked_amid_signals(void)
{
    signal(SIGALRM, do_nothing);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    locked();
    signal(SIGALRM, SIG_IGN);
}

const scenario model_scenarios[] = {{"dependent", dependent},
                                    {"independent", independent},
                                    {"dividing", dividing},
                                    {"through-memory", through_memory},
                                    {"locked", locked},
                                    {"locked-threads", locked_threads},
                                    {"locked-signals", locked_amid_signals},
                                    {"getppid", calling_kernel},
                                    {"patterned", patterned},
                                    {"overlapping", overlapping},
                                    {"covered", covered},
                                    {"copying", copying},
                                    {"moving", moving},
                                    {"extending", extending},
                                    {"one-line", one_line},
                                    {"two-lines", two_lines},
                                    {"pages", paging},
                                    {"phases", phases},
                                    {"benchmark", like_a_benchmark},
                                    {"coin", random_branch},
                                    {"chase", chasing},
                                    {"stride", striding},
                                    {"scattered", scattered},
                                    {"long-code", long_code},
                                    {"fresh", fresh_pages},
                                    {"reserving", reserving},
                                    {"suspended", suspended},
                                    {0}};
