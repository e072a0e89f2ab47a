/* Benchmarks whose true costs can be read off the source. */
#include "support/work.h"
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <tally/tally.h>

static uint64_t rows;
static sem_t work_waiting, work_done;

static void allocate(int count, size_t size)
{
    while (count--) {
        void *block = malloc(size);
        tally_keep(block);
        free(block);
    }
}

static void slow_set_up(void)
{
    spin_ns(CLOCK_MONOTONIC, 10e6);
    allocate(1000, 64);
}

TALLY_BENCH(set_up_loop, b)
{
    slow_set_up();
    TALLY_LOOP(b)
        allocate(3, 10);
    slow_set_up();
}

TALLY_BENCH(set_up_steps, b)
{
    uint64_t steps = tally_steps(b);
    slow_set_up();
    while (steps--)
        allocate(3, 10);
}

TALLY_BENCH(lazy, b)
{
    int first = 1;
    TALLY_LOOP(b) {
        allocate(first ? 50 : 0, 8);
        first = 0;
        two_instructions(100);
    }
}

TALLY_BENCH(paused, b)
{
    TALLY_LOOP(b) {
        tally_pause(b);
        touch_pages(100);
        allocate(100, 1);
        rows += 100;
        tally_resume(b);
        touch_pages(10);
        allocate(10, 1);
        rows += 10;
    }
}

TALLY_BENCH(tiny_paused, b)
{
    TALLY_LOOP(b) {
        tally_pause(b);
        tally_resume(b);
        two_instructions(4);
    }
}

TALLY_BENCH(pool, b)
{
    TALLY_LOOP(b) {
        sem_post(&work_waiting);
        sem_wait(&work_done);
    }
}

/* Doubles from 1 to 64: seven allocations in 64 steps. */
TALLY_BENCH(batched, b)
{
    tally_batch(b, 64);
    char *vector = NULL;
    size_t length = 0, capacity = 0;
    TALLY_LOOP(b) {
        if (length == capacity)
            vector = realloc(vector, capacity = capacity ? 2 * capacity : 1); /* NOLINT */
        vector[length++] = 1;
        tally_keep(vector);
    }
    if (length != 64)
        tally_fail(b, "took %zu steps", length);
    free(vector);
}

TALLY_BENCH(sized_to_fit, b)
{
    uint64_t left = tally_steps(b);
    TALLY_LOOP(b) {
        left--;
        allocate(2, 5);
    }
    if (left)
        tally_fail(b, "the loop did not take the steps that it promised");
}

TALLY_BENCH(slow_to_size, b)
{
    tally_keep(tally_steps(b));
    slow_set_up();
    TALLY_LOOP(b)
        two_instructions(10);
}

TALLY_BENCH(peak, b)
{
    void *held = malloc(1 << 20);
    tally_keep(held);
    TALLY_LOOP(b)
        allocate(2, 5000);
    free(held);
}

TALLY_BENCH(spin_loop, b)
{
    TALLY_LOOP(b)
        spin_ns(CLOCK_MONOTONIC, 20000);
    tally_bytes(b, 4000);
    tally_items(b, 2);
}

TALLY_BENCH(spin_steps, b)
{
    uint64_t steps = tally_steps(b);
    spin_ns(CLOCK_MONOTONIC, 50000 + 20000 * (double)steps);
}

TALLY_BENCH(stalls, b)
{
    unsigned step = 0;
    TALLY_LOOP(b)
        spin_ns(CLOCK_MONOTONIC, ++step % 20 ? 5000 : 100000);
}

TALLY_BENCH_ARGS(square, b, 16, 64, 256, 1024)
{
    TALLY_LOOP(b)
        two_instructions(tally_arg(b) * tally_arg(b));
}

TALLY_BENCH(empty, b)
{
    TALLY_LOOP(b) {
    }
}

TALLY_BENCH(hoisted, b)
{
    TALLY_LOOP(b)
        tally_keep(strlen("known to the compiler"));
}

TALLY_BENCH(ignores_steps, b)
{
    tally_keep(tally_steps(b));
}

TALLY_BENCH(forks, b)
{
    TALLY_LOOP(b) {
        if (fork() == 0)
            _exit(0);
        wait(NULL);
    }
}

TALLY_BENCH(varies, b)
{
    int count = getpid() % 1000;
    TALLY_LOOP(b)
        allocate(count, 1);
}

static void step_with_spans(void)
{
    TALLY_SPAN("step");
    allocate(1, 8);
    for (int i = 0; i < 2; i++) {
        TALLY_SPAN("inner");
        allocate(3, 8);
    }
}

TALLY_BENCH(spans_loop, b)
{
    step_with_spans();
    TALLY_LOOP(b) {
        step_with_spans();
        tally_pause(b);
        step_with_spans();
        tally_resume(b);
    }
}

TALLY_BENCH(spans_steps, b)
{
    for (uint64_t steps = tally_steps(b) + 5; steps--;)
        step_with_spans();
}

static void allocate_as_told(tally_bench *b)
{
    TALLY_LOOP(b)
        allocate(*(int *)tally_ctx(b), 1);
}

static void *serve(void *unused)
{
    while (sem_wait(&work_waiting) == 0) {
        allocate(5, 100);
        touch_pages(20);
        sem_post(&work_done);
    }
    return unused;
}

static uint64_t read_rows(void *total)
{
    return *(uint64_t *)total;
}

int main(int argc, char **argv)
{
    static int seven = 7;
    pthread_t pool;
    sem_init(&work_waiting, 0, 0);
    sem_init(&work_done, 0, 0);
    pthread_create(&pool, NULL, serve, NULL);
    tally_metric_define("rows", "count", read_rows, &rows);
    tally_bench_add("odd \"name\", |\\\n\033[31m\xff", allocate_as_told, &seven);
    return tally_bench_main(argc, argv);
}
