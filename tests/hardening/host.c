/* A program that uses a meter, spans and probes, and checks that none disturbs it. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <tally/tally.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void use_probes(void)
{
    tally_queue *queue = tally_queue_open("jobs", 4);
    tally_task task = tally_task_start("job");
    TALLY_TASK_RUN(task);
    tally_queue_send(queue, 8);
    tally_queue_notef(queue, "job %d", 1);
    tally_queue_receive(queue);
    tally_queue_close(queue);
    tally_gauge_add("jobs", 1);
    if (tally_mutex_lock(&lock) || tally_mutex_unlock(&lock))
        abort();
}

static void *work(void *unused)
{
    errno = EDOM;
    use_probes();
    for (int i = 0; i < 3; i++) {
        TALLY_SPAN("outer");
        tally_span inner = tally_span_begin("inner");
        int before = errno;
        void *block = malloc(100);
        errno = before; /* libc's own may change it */
        tally_keep(block);
        free(block);
        tally_span_end(inner);
    }
    if (errno != EDOM)
        abort();
    return unused;
}

int main(void)
{
    errno = EDOM;
    tally_meter *meter = tally_meter_open("time,cpu-time,page-faults,allocs,peak-bytes", 0, NULL);
    tally_value values[5] = {0};
    void *block = malloc(1000);
    errno = block ? errno : EDOM;
    tally_keep(block);
    free(block);
    tally_meter_read(meter, values, 5);
    tally_meter_close(meter);
    if (errno != EDOM || (values[3].quality != TALLY_MISSING && values[3].value != !!block) ||
        (values[4].quality != TALLY_MISSING && values[4].value != (block ? 1000 : 0)))
        abort();
    pthread_t thread;
    work(NULL);
    if (pthread_create(&thread, NULL, work, NULL) == 0)
        pthread_join(thread, NULL);
    puts("finished");
    return 0;
}
