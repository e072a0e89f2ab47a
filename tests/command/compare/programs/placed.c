/* Each step adds the number of processors that it may run on to a metric. */
#include "support/work.h"
#include <pthread.h>
#include <sched.h>
#include <tally/tally.h>

static uint64_t total;

static void *count_cpus(void *unused)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    total += (uint64_t)CPU_COUNT(&cpus);
    return unused;
}

TALLY_BENCH(alone, b)
{
    TALLY_LOOP(b)
        count_cpus(NULL);
}

TALLY_BENCH(threaded, b)
{
    TALLY_LOOP(b) {
        pthread_t thread;
        pthread_create(&thread, NULL, count_cpus, NULL);
        pthread_join(thread, NULL);
    }
}

TALLY_BENCH(slow_set_up, b)
{
    usleep(50000);
    TALLY_LOOP(b)
        two_instructions(100);
}

static uint64_t read_total(void *ctx)
{
    return *(uint64_t *)ctx;
}

int main(int argc, char **argv)
{
    tally_metric_define("cpus", "count", read_total, &total);
    return tally_bench_main(argc, argv);
}
