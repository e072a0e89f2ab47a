/* Families of benchmarks, whose names, counters and costs are known from this source. */
#include <stdatomic.h>
#include <stdlib.h>
#include <tally/bench.h>
#include <unistd.h>

#ifndef HITS
#define HITS 3
#endif

#define NOPS(count) __asm__ volatile(".rept " #count "\nnop\n.endr")

static void allocate(int64_t blocks)
{
    for (int64_t i = 0; i < blocks; i++) {
        void *block = malloc(10);
        tally_keep(block);
        free(block);
    }
}

TALLY_BENCH_FAMILY(grid, b, .args = {TALLY_RANGE("x", -5, 4, 4), TALLY_DENSE_RANGE(NULL, 7, 10, 2)})
{
    int64_t x = tally_arg_at(b, 0), y = tally_arg_at(b, 1);
    TALLY_LOOP(b)
        allocate(x + y);
    tally_label(b, "%d and %d", (int)x, (int)y);
}

TALLY_BENCH_FAMILY(counted, b, .threads = TALLY_VALUES(NULL, 1, 3),
                   .flags = TALLY_BENCH_MANUAL_TIME)
{
    double hits = 0;
    TALLY_LOOP(b) {
        hits += HITS;
        tally_manual_time(b, 6e-6);
    }
    tally_bytes(b, 60);
    tally_counter(b, "level", 1, 0);
    tally_counter(b, "level", 5, 0);
    tally_counter(b, "mean", tally_thread_index(b), TALLY_COUNTER_PER_THREAD);
    tally_counter(b, "hits", hits,
                  TALLY_COUNTER_PER_STEP | TALLY_COUNTER_HIGHER_IS_BETTER | TALLY_COUNTER_GATES);
    tally_counter(b, "misses", hits, TALLY_COUNTER_PER_STEP);
    tally_counter(b, "rate", hits, TALLY_COUNTER_PER_SECOND);
    tally_counter(b, "each", hits, TALLY_COUNTER_PER_SECOND | TALLY_COUNTER_INVERSE);
    tally_counter(b, "allocs", 77, 0);
}

static atomic_uint set_ups, arrived;
static atomic_ullong steps_taken, steps_promised;

static void open_family(tally_bench *b)
{
    if (set_ups++)
        tally_fail(b, "a set-up came before the last tear-down");
    arrived = 0;
    steps_taken = 0;
    steps_promised = 0;
    allocate(1000);
}

static void close_family(tally_bench *b)
{
    if (--set_ups || arrived != tally_threads(b) || steps_taken != steps_promised)
        tally_fail(b, "the tear-down did not follow one whole call");
}

TALLY_BENCH_FAMILY(together, b, .threads = TALLY_VALUES(NULL, 1, 2, 5), .set_up = open_family,
                   .tear_down = close_family, .flags = TALLY_BENCH_WHOLE_LOOP)
{
    steps_promised += tally_steps(b);
    usleep(200 * tally_thread_index(b));
    arrived++;
    TALLY_LOOP(b) {
        tally_pause(b);
        if (arrived != tally_threads(b))
            abort();
        steps_taken++;
        allocate(4);
        tally_resume(b);
        allocate(2);
    }
    if (steps_taken != steps_promised)
        tally_fail(b, "a thread left the loop before the others had finished");
}

TALLY_BENCH_FAMILY(nops, b, .threads = TALLY_VALUES(NULL, 1, 4))
{
    TALLY_LOOP(b)
        NOPS(100);
}

TALLY_BENCH_FAMILY(batched, b, .threads = TALLY_VALUES(NULL, 2))
{
    tally_batch(b, 7);
    unsigned steps = 0;
    TALLY_LOOP(b)
        allocate(++steps);
}

TALLY_BENCH_FAMILY(ends, b, .args = {TALLY_DENSE_RANGE(NULL, 0, 4, 1)},
                   .threads = TALLY_VALUES(NULL, 3))
{
    int64_t how = tally_thread_index(b) == 1 ? tally_arg_at(b, 0) : -1;
    if (how == 0)
        tally_skip(b, "before the loop");
    if (how == 1)
        return;
    if (how == 2)
        tally_arg_at(b, 1);
    TALLY_LOOP(b) {
        if (how == 3)
            tally_fail(b, "inside the loop");
        if (how == 4)
            tally_manual_time(b, 1);
    }
}

int main(int argc, char **argv)
{
    const char *fault = getenv("FAULT");
    const tally_family faulty[] = {{.args = {TALLY_RANGE(NULL, 9, 1, 2)}},
                                   {.args = {TALLY_DENSE_RANGE(NULL, 1, 9, 0)}},
                                   {.args = {TALLY_DENSE_RANGE(NULL, INT64_MIN, INT64_MAX, 1)}},
                                   {.threads = TALLY_VALUES(NULL, 0)},
                                   {.args = {TALLY_VALUES(NULL, 3, 3)}}};
    if (fault)
        tally_bench_add_family("faulty", tally_body_nops, &faulty[atoi(fault)]);
    return tally_bench_main(argc, argv);
}
