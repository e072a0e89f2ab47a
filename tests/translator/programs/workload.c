/* workload MODE NAME
 *   time     prints the best time of a warm call, in seconds
 *   read     makes one small call, and prints the time that reading the counts then takes
 *   bracket  makes a second from the function `bracket`, and prints its instructions and
 *            rep iterations together
 *   twice    makes two small calls
 *   large    makes one large call
 * With THREADS set, it first starts a thread, after which the translator's code is different. */
#include "core/exact/client.h"
#include "oracle.h"
#include "workloads.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* CPU time, so that other work on the machine matters little. */
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void print_best_time(const workload *work)
{
    double best = 1e9, deadline = now() + 0.025;
    for (int i = 0; i < 2 || now() < deadline; i++) {
        double start = now();
        work->run();
        double seconds = now() - start;
        best = seconds < best ? seconds : best;
    }
    printf("%.9f\n", best);
}

/* In assembly, so that no compiler clones or renames it. Its stack has a fixed alignment, on which
 * the paths through string functions depend. */
void bracket(void (*function)(void));
__asm__(".text; .type bracket, @function\n"
        "bracket: push %rbp; mov %rsp, %rbp; and $-4096, %rsp; call *%rdi\n"
        "    mov %rbp, %rsp; pop %rbp; ret\n"
        ".size bracket, . - bracket");

static __attribute__((noinline)) uint64_t count_bracket(void (*function)(void))
{
    tl_exact_counts before = {0}, after = {0};
    tl_exact_read(false, &before);
    bracket(function);
    tl_exact_read(false, &after);
    return after.value[TL_EXACT_INSTRUCTIONS] - before.value[TL_EXACT_INSTRUCTIONS] +
           after.value[TL_EXACT_REP_ITERATIONS] - before.value[TL_EXACT_REP_ITERATIONS];
}

static void print_bracket_count(const workload *work)
{
    const uint64_t empty_bracket = 8; /* its own seven instructions, and one return */
    uint64_t count = count_bracket(work->run);
    if (tl_exact_is_counting())
        printf("%" PRIu64 "\n", count - count_bracket(only_return) + empty_bracket);
}

static void print_read_time(void)
{
    enum { READS = 20000 };
    tl_exact_counts counts;
    double start = now();
    for (int i = 0; i < READS; i++)
        tl_exact_read(false, &counts);
    printf("%.12f\n", (now() - start) / READS);
}

static void *idle(void *nothing)
{
    return nothing;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    pthread_t thread;
    if (getenv("THREADS") && pthread_create(&thread, NULL, idle, NULL) == 0)
        pthread_join(thread, NULL);
    const workload *work =
        workload_prepare(argv[2], strcmp(argv[1], "time") != 0 && strcmp(argv[1], "large") != 0);
    work->run();
    if (strcmp(argv[1], "twice") == 0)
        work->run();
    if (strcmp(argv[1], "time") == 0)
        print_best_time(work);
    if (strcmp(argv[1], "read") == 0)
        print_read_time();
    if (strcmp(argv[1], "bracket") == 0)
        print_bracket_count(work);
    return 0;
}
