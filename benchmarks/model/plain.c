/* Runs the pairs with none of tally's code. Each way gets a process of its own.
 *
 *   model_plain list          prints each way's name, whether it is held aside, and its file
 *   model_plain time WAY...   prints the best time of a step, in nanoseconds
 *   model_plain count WAY...  for Cachegrind: prints a number of steps, and the ids of two
 * processes whose counts differ by that many warm steps */
#include "pairs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A small loop can take twice as long if it straddles two lines, so the pairs' code, which is
 * linked after this file's, is timed at each of several offsets. */
__asm__(".pushsection .text; .balign 64; .skip " PADDING "; .popsection");

/* Batches are short, so that some of them escape interrupts and other processes. */
enum { BATCH_NS = 200000, TIMED_NS = 15000000, MIN_BATCHES = 8, COUNTED_STEPS = 2 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double time_batch(const way *w, size_t steps)
{
    double start = now();
    for (size_t i = 0; i < steps; i++)
        w->step(w->argument);
    return (now() - start) / (double)steps;
}

static void print_best_time(const way *w)
{
    time_batch(w, 1);
    size_t steps = (size_t)ceil(BATCH_NS / fmin(time_batch(w, 1), time_batch(w, 1)));
    double best = INFINITY, end = now() + TIMED_NS;
    for (int batches = 0; batches < MIN_BATCHES || now() < end; batches++)
        best = fmin(best, time_batch(w, steps));
    printf("%.2f\n", best);
}

static void wait_for(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* Under Cachegrind a child starts with its parent's counts, so it preserves those of the set-up. */
static void run_counted_steps(const way *w)
{
    time_batch(w, COUNTED_STEPS);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    wait_for(child);
    for (size_t i = 0; i < COUNTED_STEPS; i++)
        w->step(w->argument);
    printf("%d %d %d\n", COUNTED_STEPS, child, getpid());
}

static const way *find(const char *name)
{
    size_t i = 0;
    while (i < listed_way_count && strcmp(listed_ways[i].name, name) != 0)
        i++;
    REQUIRE(i < listed_way_count);
    return listed_ways[i].way;
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    /* This binds printf now, so that the counted steps are not charged for it. */
    printf("%.0s", argv[0]);
    if (strcmp(argv[1], "list") == 0)
        for (const listed_way *w = listed_ways; w < listed_ways + listed_way_count; w++)
            printf("%s %d %s\n", w->name, w->is_held_aside, w->file);

    for (int i = 2; i < argc; i++) {
        pid_t child = fork();
        if (child == 0) {
            const way *w = find(argv[i]);
            w->set_up(w->argument);
            (strcmp(argv[1], "time") == 0 ? print_best_time : run_counted_steps)(w);
            fflush(stdout);
            _exit(0);
        }
        wait_for(child);
    }
    return 0;
}
