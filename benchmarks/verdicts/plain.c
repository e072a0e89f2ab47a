/* The changes with no harness, for an independent measure of their cost, and for Cachegrind.
 *
 *     plain              lists each change: its name, library and period
 *     plain NAME STEPS   prints the nanoseconds that a step takes, and the process's peak KiB
 */
#include "study.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now_ns(const study_change *change)
{
    struct timespec time;
    clock_gettime(change->waits ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* getrusage would give the peak of the process that started us, if that was higher. */
static long peak_kib(void)
{
    static const char key[] = "VmHWM:";
    char line[256];
    long peak = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            peak = strtol(line + strlen(key), NULL, 10);
    if (status)
        fclose(status);
    return peak;
}

static void measure(study_change *change, long steps)
{
    study_set_up(change);
    for (long i = 0; i <= steps / 8; i++)
        change->step();
    double start = now_ns(change);
    for (long i = 0; i < steps; i++)
        change->step();
    double spent = now_ns(change) - start;
    printf("%.3f %ld\n", spent / (double)steps, peak_kib());
}

int main(int argc, char **argv)
{
    for (study_change *change = study_changes; change; change = change->next) {
        if (argc == 1)
            printf("%s %s %u\n", change->name, change->library ? change->library : "-",
                   change->period);
        if (argc == 3 && strcmp(change->name, argv[1]) == 0) {
            measure(change, strtol(argv[2], NULL, 10));
            return 0;
        }
    }
    return argc != 1;
}
