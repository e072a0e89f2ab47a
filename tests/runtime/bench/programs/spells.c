/* Benchmarks on a made-up machine, for TALLY_CLOCK=monotonic and --steps 1000. In a worker, time
 * passes only when a step is taken or the clock is read, and in a slow spell both take longer. */
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <tally/bench.h>
#include <time.h>
#include <unistd.h>

enum { STEP_NS = 1000, READING_NS = 100, NS_PER_SECOND = 1000000000 };
enum { FAST_STEPS = 2000 }; /* a worker's warm-up and its first batch */
#define SLOWDOWN 1.7

static double now = NS_PER_SECOND, machine = 1;
static bool is_worker;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!is_worker)
        return (int)syscall(SYS_clock_gettime, clock, time);
    now += READING_NS * machine;
    *time = (struct timespec){(long)now / NS_PER_SECOND, (long)now % NS_PER_SECOND};
    return 0;
}

static double slowdown_after(long fast_steps)
{
    static long steps;
    return steps++ < fast_steps ? 1 : SLOWDOWN;
}

TALLY_BENCH(in_spells, b)
{
    TALLY_LOOP(b) {
        machine = slowdown_after(FAST_STEPS);
        now += STEP_NS * machine;
    }
}

TALLY_BENCH(never_fast, b)
{
    machine = SLOWDOWN;
    TALLY_LOOP(b)
        now += STEP_NS * machine;
}

/* Its times are those of in_spells, but the machine is steady. */
TALLY_BENCH(slow_itself, b)
{
    TALLY_LOOP(b)
        now += STEP_NS * slowdown_after(FAST_STEPS);
}

int main(int argc, char **argv)
{
    is_worker = getenv("HAS_CONTROLLER");
    setenv("HAS_CONTROLLER", "1", 1);
    return tally_bench_main(argc, argv);
}
