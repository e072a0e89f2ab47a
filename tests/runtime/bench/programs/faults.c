/* Benchmarks that go wrong, and a program that is awkward to start twice. */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally/bench.h>
#include <unistd.h>

static const char *secret;

TALLY_BENCH(crashes, b)
{
    TALLY_LOOP(b)
        raise(SIGSEGV);
}

TALLY_BENCH(hangs, b)
{
    TALLY_LOOP(b)
        pause();
}

TALLY_BENCH(exits, b)
{
    exit(0);
}

TALLY_BENCH(never_loops, b)
{
}

TALLY_BENCH(breaks, b)
{
    TALLY_LOOP(b)
        break;
}

TALLY_BENCH(loops_twice, b)
{
    for (int i = 0; i < 2; i++)
        TALLY_LOOP(b)
            tally_keep(i);
}

TALLY_BENCH(pauses_twice, b)
{
    TALLY_LOOP(b) {
        tally_pause(b);
        tally_pause(b);
        tally_resume(b);
    }
}

TALLY_BENCH(resumes_unpaused, b)
{
    TALLY_LOOP(b)
        tally_resume(b);
}

TALLY_BENCH(returns_paused, b)
{
    tally_keep(tally_steps(b));
    tally_pause(b);
}

TALLY_BENCH(fails_afterwards, b)
{
    TALLY_LOOP(b)
        tally_keep(getppid());
    tally_fail(b, "wrong sum: %d", 42);
}

TALLY_BENCH(skips, b)
{
    tally_skip(b, "no %s here", "GPU");
}

TALLY_BENCH(fine, b)
{
    puts("chatter");
    if (secret && (strcmp(secret, "sesame") != 0 || getenv("TALLY_WORKER")))
        tally_fail(b, "the worker was not started as the program was");
    TALLY_LOOP(b)
        tally_keep(getppid());
}

TALLY_BENCH(reports_place, b)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    tally_skip(b, "%d %d", CPU_COUNT(&cpus), (int)getpid());
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], "--secret") == 0) {
        secret = argv[2];
        argc -= 2;
        argv += 2;
        if (chdir("inner") != 0)
            return 9;
    }
    if (getenv("READS"))
        tally_keep(getchar());
    if (getenv("TWINS"))
        tally_bench_add("fine", tally_body_fine, NULL);
    int status = tally_bench_main(argc, argv);
    fprintf(stderr, "after main %d\n", (int)getpid());
    return status;
}
