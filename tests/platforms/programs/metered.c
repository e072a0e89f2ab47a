/* usage: metered METRICS thread|process JOB
 * Does a job under a meter on the fake Mac, and prints a line for each metric: its value or "-",
 * how it was read, its scope, and why it is missing. */
#include "platforms/mac/fake_mac.h"
#include "platforms/mac/include/malloc/malloc.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tally/tally.h>
#include <unistd.h>

static tally_meter *meter;
static tally_value values[TALLY_MAX_METRICS];

static void *work(void *unused)
{
    fake_mac_work(1000000);
    fake_mac_spend(24000000);
    return unused;
}

static void *take_reading(void *unused)
{
    tally_meter_read(meter, values, TALLY_MAX_METRICS);
    return unused;
}

static void on_another_thread(void *(*job)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, job, NULL) != 0)
        abort();
    pthread_join(thread, NULL);
}

static void *kept(void *block)
{
    tally_keep(block);
    return block;
}

/* Six blocks of 1,000 bytes in all, of which 600 are the most at once. */
static void allocate_in(malloc_zone_t *zone)
{
    malloc_zone_free(zone, kept(malloc_zone_calloc(zone, 10, 10)));
    malloc_zone_free(zone, kept(malloc_zone_valloc(zone, 100)));
    malloc_zone_free(zone, kept(malloc_zone_memalign(zone, 64, 100)));
    void *block = kept(malloc_zone_realloc(zone, kept(malloc_zone_malloc(zone, 50)), 50));
    malloc_zone_free(zone, kept(malloc_zone_realloc(zone, block, 600)));
}

/* Seven blocks, of the same bytes. The failures count for nothing, but reallocf frees. */
static void allocate(void)
{
    volatile size_t too_much = SIZE_MAX / 2;
    void *block = NULL;
    free(kept(calloc(10, 10)));
    free(kept(valloc(100)));
    free(kept(aligned_alloc(4, 100)));
    free(posix_memalign(&block, 64, 50) == 0 ? kept(block) : NULL);
    free(kept(strdup("123456789")));
    block = kept(reallocf(kept(malloc(40)), 600));
    void *larger = realloc(block, too_much);
    if (larger || reallocf(block, too_much))
        abort();
}

static void do_job(const char *job)
{
    int status = 0;
    if (!strcmp(job, "fork") && fork() != 0) {
        wait(&status);
        exit(status != 0);
    }
    if (!strcmp(job, "fork"))
        tally_meter_reset(meter);
    if (!strcmp(job, "threads"))
        on_another_thread(work);
    if (!strcmp(job, "malloc"))
        allocate();
    if (!strcmp(job, "default-zone") || !strcmp(job, "own-zone"))
        allocate_in(job[0] == 'o' ? (malloc_zone_t *)&status : NULL);
    if (!strcmp(job, "sleep"))
        usleep(50000);
    work(NULL);
}

int main(int argc, char **argv)
{
    tally_error err;
    if (argc != 4)
        return 2;
    meter = tally_meter_open(argv[1], strcmp(argv[2], "process") ? 0 : TALLY_ALL_THREADS, &err);
    if (!meter)
        return fputs(err.message, stderr), 2;
    do_job(argv[3]);
    if (!strcmp(argv[3], "read-elsewhere"))
        on_another_thread(take_reading);
    else
        take_reading(NULL);
    for (size_t i = 0; i < tally_meter_count(meter); i++) {
        const char *how = tally_meter_how(meter, i), *why = tally_meter_why(meter, i);
        const char *scope = tally_meter_scope(meter, i);
        if (values[i].quality == TALLY_MISSING)
            printf("-");
        else
            printf("%llu", (unsigned long long)values[i].value);
        printf("\t%s\t%s\t%s\n", how ? how : "", scope ? scope : "", why ? why : "");
    }
    tally_meter_close(meter);
    return strcmp(argv[3], "fork") != 0 && fake_mac_holds_counters();
}
