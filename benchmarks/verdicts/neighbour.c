/* A noisy neighbour: bursts of writes through 64 MiB, and naps, each of a random 0 to 20 ms. */
#include "support/work.h"
#include <tally/barrier.h>

int main(void)
{
    static char memory[64 << 20];
    srandom((unsigned)getpid());
    for (pid_t parent = getppid(); getppid() == parent;) {
        double until = clock_ns(CLOCK_MONOTONIC) + (double)(random() % 20000000);
        while (clock_ns(CLOCK_MONOTONIC) < until)
            for (int i = 0; i < 1000; i++)
                memory[(size_t)random() % sizeof memory]++;
        tally_opaque(memory);
        usleep((unsigned)random() % 20000);
    }
    return 0;
}
