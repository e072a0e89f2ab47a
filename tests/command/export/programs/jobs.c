/* Thirty jobs go through a queue, ten at a time. Each is a task that runs in two slices. */
#include <tally/flow.h>
#include <tally/span.h>

enum { BATCHES = 3, BATCH = 10 };

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;

static void work(tally_task job)
{
    TALLY_TASK_RUN(job);
    TALLY_SPAN("step");
    tally_mutex_lock(&ledger);
    tally_gauge_add("steps", 1);
    tally_mutex_unlock(&ledger);
}

int main(void)
{
    tally_queue *queue = tally_queue_open("inbox", BATCH);
    for (int batch = 0; batch < BATCHES; batch++) {
        TALLY_SPAN("batch");
        for (int i = 0; i < BATCH; i++)
            tally_queue_send(queue, 1);
        for (int i = 0; i < BATCH; i++) {
            tally_queue_receive(queue);
            tally_task job = tally_task_start("job");
            work(job);
            work(job);
            tally_task_finish(job);
        }
    }
    tally_queue_close(queue);
    return 0;
}
