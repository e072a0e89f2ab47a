/* A program with known costs: on two threads, in spans, and under a meter. */
#include "work.h"
#include <pthread.h>
#include <stdio.h>
#include <tally/tally.h>

enum { ROUNDS = 1000, HOPS = 100000 };

UNCLONED static void *multiply(void *unused)
{
    uint64_t x = 3;
    for (int i = 0; i < ROUNDS; i++)
        MULTIPLY(100, x);
    return unused;
}

int main(int argc, char **argv)
{
    node *ring = ring_of((size_t)(argc > 1 ? atoi(argv[1]) : 256) << 10);
    {
        TALLY_SPAN("whole");
        {
            TALLY_SPAN("walk");
            ring = walk(ring, HOPS);
        }
        {
            TALLY_SPAN("multiply");
            multiply(NULL);
        }
    }
    tally_meter *own = tally_meter_open("sim-cycles,sim-ipc", 0, NULL);
    tally_meter *all = tally_meter_open("sim-cycles", TALLY_ALL_THREADS, NULL);
    tally_value mine[2], everyones;
    tally_meter_reset(own);
    multiply(NULL);
    tally_meter_read(own, mine, 2);
    pthread_t thread;
    pthread_create(&thread, NULL, multiply, NULL);
    pthread_join(thread, NULL);
    tally_meter_read(all, &everyones, 1);
    if (mine[0].quality == TALLY_MISSING)
        printf("%s\n", tally_meter_why(own, 0));
    else
        printf("%f %f %f\n", mine[0].real, mine[1].real, everyones.real);
    return 0;
}
