/* Runs in the emulated-PMU VM. Each line is a scene: its name, then a metric's value or reason. */
#include "support/work.h"
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <tally/meter.h>

#define SIX "instructions,instructions,instructions,instructions,instructions,instructions"

static tally_value values[TALLY_MAX_METRICS];

static void show(const char *scene, const tally_meter *meter)
{
    printf("%s", scene);
    for (size_t i = 0; i < tally_meter_count(meter); i++) {
        if (values[i].quality == TALLY_MISSING)
            printf("|%s", tally_meter_why(meter, i));
        else
            printf("|%.17g %.3f %s", values[i].real, values[i].coverage, tally_meter_how(meter, i));
    }
    puts("");
    fflush(stdout);
}

__attribute__((noinline)) static void measure(tally_meter *meter, uint64_t turns)
{
    tally_meter_reset(meter);
    two_instructions(turns);
    tally_meter_read(meter, values, TALLY_MAX_METRICS);
}

static void scene(const char *name, const char *metrics, unsigned flags, uint64_t turns)
{
    tally_error err;
    tally_meter *meter = tally_meter_open(metrics, flags, &err);
    if (!meter) {
        printf("%s|%s\n", name, err.message);
        return;
    }
    measure(meter, turns);
    show(name, meter);
    tally_meter_close(meter);
}

static void *work(void *unused)
{
    two_instructions(1000000);
    return unused;
}

static void threads(void)
{
    tally_meter *meter = tally_meter_open("instructions", TALLY_ALL_THREADS, NULL);
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
    tally_meter_read(meter, values, 1);
    show("threads", meter);
    tally_meter_close(meter);
}

static void forked(void)
{
    tally_meter *meter = tally_meter_open("instructions", 0, NULL);
    if (fork() == 0) {
        tally_meter_read(meter, values, 1);
        show("child at first", meter);
        measure(meter, 1000000);
        show("child", meter);
        _exit(0);
    }
    wait(NULL);
    tally_meter_read(meter, values, 1);
    show("parent", meter);
    tally_meter_close(meter);
}

static void crowded(void)
{
    tally_meter *hog = tally_meter_open(SIX, TALLY_PINNED, NULL);
    scene("crowded", "instructions,page-faults", 0, 1000);
    scene("crowded and pinned", "instructions", TALLY_PINNED, 1000);
    tally_meter_close(hog);
}

int main(int argc, char **argv)
{
    scene("short", "instructions,cycles", 0, 1000);
    scene("long", "instructions,cycles", 0, 1001000);
    scene("no syscall", "instructions,cycles", TALLY_NO_SYSCALL | TALLY_PINNED, 1000000);
    scene("mixed", "{page-faults,instructions},branch-misses,time,cpu-time,ipc,r8,inst_retired", 0,
          1000000);
    scene("kernel", "instructions:k,instructions:uk", 0, 1000000);
    if (argc > 1 && strcmp(argv[1], "all") == 0) {
        scene("wrapped", "instructions", 0, 300000000);
        scene("multiplexed", SIX "," SIX, 0, 100000000);
        scene("too many", SIX ",r8", TALLY_PINNED, 1000);
        threads();
        forked();
        crowded();
    }
    return 0;
}
