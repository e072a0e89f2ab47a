/* How well each CPU probe follows real code as the machine's speed changes.
 *
 * usage: span_baseline [SECONDS]. It alternates the probes with a fixed piece of ordinary work, and
 * compares the tenth of the rounds where that work was slowest with the tenth where it was fastest.
 */
#include "core/base/monotonic.h"
#include "runtime/process/baseline.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROUNDS = 100000, WORDS = 1500, REAL = 0, SERIES = 3 };

static double rounds[MOST_ROUNDS][SERIES];

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int by_real(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Formats, sorts and parses. The faster of two tries leaves out interrupts and cold caches. */
static double time_real_work(void)
{
    static char words[WORDS][24];
    static volatile double sink;
    double best = INFINITY;
    for (int attempt = 0; attempt < 2; attempt++) {
        uint64_t start = tl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        for (unsigned i = 0; i < WORDS; i++)
            snprintf(words[i], sizeof words[i], "%u.%u", i * 2654435761U >> 12, i);
        qsort(words, WORDS, sizeof words[0], by_text);
        for (unsigned i = 0; i < WORDS; i++)
            sink += strtod(words[i], NULL);
        best = fmin(best, (double)(tl_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start));
    }
    return best;
}

static double mean(size_t from, size_t to, int series)
{
    double sum = 0;
    for (size_t i = from; i < to; i++)
        sum += rounds[i][series];
    return sum / (double)(to - from);
}

static double correlation(size_t count, int series)
{
    double x_mean = mean(0, count, REAL), y_mean = mean(0, count, series), xy = 0, xx = 0, yy = 0;
    for (size_t i = 0; i < count; i++) {
        double x = rounds[i][REAL] - x_mean, y = rounds[i][series] - y_mean;
        xy += x * y;
        xx += x * x;
        yy += y * y;
    }
    return xy / sqrt(xx * yy);
}

int main(int argc, char **argv)
{
    static const char *const names[SERIES] = {"real code", "serial", "parallel"};
    uint64_t end = tl_monotonic_ns() + (uint64_t)((argc > 1 ? strtod(argv[1], NULL) : 10) * 1e9);
    size_t count = 0;
    for (; count < MOST_ROUNDS && (count < 10 || tl_monotonic_ns() < end); count++) {
        tl_arena arena = {0};
        tl_run_profile profile = {0};
        rounds[count][REAL] = time_real_work();
        if (tl_baseline_measure(&arena, &profile) != 0 || profile.cpu_baseline.count != 2) {
            fputs("the probes did not run; unset TALLY_BASELINE\n", stderr);
            return 1;
        }
        for (int series = 1; series < SERIES; series++)
            rounds[count][series] = profile.cpu_baseline.items[series - 1].spread.mean;
        tl_arena_free(&arena);
    }
    qsort(rounds, count, sizeof rounds[0], by_real);
    size_t tenth = count / 10;
    printf("%-10s %16s %12s  (%zu rounds)\n", "", "slowest/fastest", "correlation", count);
    for (int series = 0; series < SERIES; series++)
        printf("%-10s %16.2f %12.2f\n", names[series],
               mean(count - tenth, count, series) / mean(0, tenth, series),
               correlation(count, series));
    return 0;
}
