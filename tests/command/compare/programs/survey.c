/* A function that is never edited, and whose cost depends on the data that another one makes. */
#include <poll.h>
#include <tally/bench.h>

enum { ANSWERS = 4000 };

static unsigned answers[ANSWERS], state = 1;
static volatile unsigned yes, no;

__attribute__((noinline)) static void ask(void)
{
    for (int i = 0; i < ANSWERS; i++) {
        state = state * 1664525 + 1013904223;
#ifdef DIVIDED
        answers[i] = state >> 24;
#else
        answers[i] = (state >> 28) + 200;
#endif
    }
}

__attribute__((noinline)) static void count(void)
{
    for (int i = 0; i < ANSWERS; i++) {
        if (answers[i] < 128)
            yes++;
        else
            no++;
    }
}

__attribute__((noinline)) static void publish(void)
{
#ifdef WAITS
    poll(NULL, 0, 1);
#endif
    yes = no = 0;
}

TALLY_BENCH(survey, b)
{
    TALLY_LOOP(b) {
        ask();
        count();
        publish();
    }
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
