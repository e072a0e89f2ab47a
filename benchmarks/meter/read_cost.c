/* What a read of the meter costs, beside the system call that it replaces. */
#include "support/work.h"
#include <stdio.h>
#include <tally/tally.h>

enum { ROUNDS = 101, READS = 2000 };

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

static void compare_cpu_time(void)
{
    tally_meter *meter = tally_meter_open("cpu-time", 0, NULL);
    double ours[ROUNDS], theirs[ROUNDS], ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        tally_value value;
        double start = clock_ns(CLOCK_MONOTONIC);
        for (int i = 0; i < READS; i++)
            tally_meter_read(meter, &value, 1);
        double middle = clock_ns(CLOCK_MONOTONIC);
        for (int i = 0; i < READS; i++)
            tally_keep(clock_ns(CLOCK_THREAD_CPUTIME_ID));
        ours[round] = (middle - start) / READS;
        theirs[round] = (clock_ns(CLOCK_MONOTONIC) - middle) / READS;
        ratios[round] = theirs[round] / ours[round];
    }
    printf("cpu-time: %.1f ns by %s, %.0f ns by clock_gettime: %.1f times cheaper\n", median(ours),
           tally_meter_how(meter, 0), median(theirs), median(ratios));
    tally_meter_close(meter);
}

/* From one read's counter to the next's is the whole of one read, with its call. */
static void count_instructions(void)
{
    tally_meter *meter = tally_meter_open("instructions,cycles", 0, NULL);
    tally_value first[2], second[2];
    tally_meter_read(meter, first, 2);
    tally_meter_read(meter, second, 2);
    if (second[0].quality == TALLY_MISSING)
        printf("two counters: missing (%s)\n", tally_meter_why(meter, 0));
    else
        printf("two counters: %.0f instructions a read, by %s\n", second[0].real - first[0].real,
               tally_meter_how(meter, 0));
    tally_meter_close(meter);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc == 1)
        compare_cpu_time();
    count_instructions();
    return 0;
}
