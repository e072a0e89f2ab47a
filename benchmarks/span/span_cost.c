/* The cost of an empty span, as a ratio to two bare reads of the processor's timer.
 *
 * usage: span_cost CASE [ROUNDS]. Each round times a short batch of each, one after the other, and
 * the median ratio is printed, so that a change in the machine's speed cancels. The time of
 * some fixed work follows it. */
#include "speed.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally/span.h>
#include <time.h>

enum { BATCH = 4096, MOST_ROUNDS = 2001 };

void instrumented(void);

static inline void read_timer(void)
{
#ifdef __x86_64__
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
#else
    __asm__ volatile("mrs x9, cntvct_el0" ::: "x9");
#endif
}

static void bare(void)
{
    for (int i = 0; i < BATCH; i++) {
        read_timer();
        read_timer();
    }
}

static void empty(void)
{
    for (int i = 0; i < BATCH; i++) {
        TALLY_SPAN("empty");
    }
}

#define ONE(name)         \
    {                     \
        TALLY_SPAN(name); \
    }
#define FOUR(each, name) each(name "0") each(name "1") each(name "2") each(name "3")
#define QUARTET(name) FOUR(ONE, name)
#define SIXTEEN(name) QUARTET(name "0") QUARTET(name "1") QUARTET(name "2") QUARTET(name "3")

static void siblings(void)
{
    for (int i = 0; i < BATCH / 64; i++) {
        SIXTEEN("a") SIXTEEN("b") SIXTEEN("c") SIXTEEN("d")
    }
}

static void named(void)
{
    for (int i = 0; i < BATCH; i++)
        tally_span_end(tally_span_begin("request"));
}

static void functions(void)
{
    for (int i = 0; i < BATCH; i++)
        instrumented();
}

static double time_batch(void (*batch)(void))
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    batch();
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
           BATCH;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, rising);
    return values[count / 2];
}

static void (*chosen)(void);
static size_t rounds = MOST_ROUNDS;

static void *compare(void *unused)
{
    TALLY_SPAN("whole run");
    double works[MOST_ROUNDS], ratios[MOST_ROUNDS];
    for (size_t i = 0; i < rounds; i++) {
        works[i] = time_batch(fixed_work);
        ratios[i] = time_batch(chosen) / time_batch(bare);
    }
    printf("%.3f %.3f\n", median(ratios, rounds), median(works, rounds));
    return unused;
}

static long resident_kib(void)
{
    char text[4096] = "";
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    const char *line = strstr(text, "Anonymous:");
    return line ? strtol(line + strlen("Anonymous:"), NULL, 10) : -1;
}

static void memory(void)
{
    long kib[2] = {resident_kib()};
    for (long done = 0, goal = 1000000, i = 0; i < 2; goal *= 100, i++) {
        for (; done < goal; done += BATCH)
            empty();
        kib[i] = resident_kib();
    }
    printf("%ld %ld\n", kib[0], kib[1]);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*batch)(void);
    } cases[] = {{"empty", empty},
                 {"threads", empty},
                 {"siblings", siblings},
                 {"named", named},
                 {"functions", functions}};
    const char *name = argc > 1 ? argv[1] : "empty";
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(name, cases[i].name) == 0)
            chosen = cases[i].batch;
    rounds = argc > 2 ? strtoul(argv[2], NULL, 10) : MOST_ROUNDS;
    pthread_t other;
    if (strcmp(name, "memory") == 0) {
        memory();
    } else if (!chosen || rounds < 1 || rounds > MOST_ROUNDS) {
        fputs("usage: span_cost empty|threads|siblings|named|functions|memory [ROUNDS]\n", stderr);
        return 2;
    } else if (strcmp(name, "threads") == 0 && pthread_create(&other, NULL, compare, NULL) == 0) {
        compare(NULL);
        pthread_join(other, NULL);
    } else {
        compare(NULL);
    }
    return 0;
}
