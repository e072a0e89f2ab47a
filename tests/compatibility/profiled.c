/* Uses each part of the first release's API a known number of times. It is compiled against that
 * release's headers, so it must never use anything newer. */
#include <stdio.h>
#include <stdlib.h>
#include <tally/tally.h>

enum { ROUNDS = 100, BLOCK = 48 };

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static tally_pool pool = TALLY_POOL("pool");
static uint64_t rounds;

static uint64_t read_rounds(void *unused)
{
    (void)unused;
    return rounds;
}

static void serve(tally_queue *queue)
{
    TALLY_FUNCTION();
    tally_span span = tally_span_begin("allocate");
    char *block = malloc(BLOCK);
    tally_keep(block);
    free(block);
    tally_span_end(span);

    TALLY_SPAN("hand over");
    tally_queue_send(queue, BLOCK);
    tally_queue_receive(queue);
    tally_mutex_lock(&guard);
    tally_gauge_set("round", (double)++rounds);
    tally_mutex_unlock(&guard);
    tally_pool_alloc(&pool, &rounds, sizeof rounds);
    tally_pool_free(&pool, &rounds);
}

int main(void)
{
    tally_error err;
    tally_value values[2];
    tally_queue *queue = tally_queue_open("work", 1);
    tally_metric_define("rounds", "", read_rounds, NULL);
    tally_meter *meter = tally_meter_open("alloc-bytes,rounds", TALLY_REQUIRE, &err);
    if (!meter) {
        puts(err.message);
        return 1;
    }
    for (int i = 0; i < ROUNDS; i++)
        serve(queue);
    tally_meter_read(meter, values, 2);
    tally_meter_close(meter);

    tally_task task = tally_task_start("request");
    {
        TALLY_TASK_RUN(task);
    }
    tally_task_finish(task);
    printf("%g %g\n", values[0].real, values[1].real);
    return 0;
}
