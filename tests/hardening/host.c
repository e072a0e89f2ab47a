/* A program that uses a meter and spans, and checks that neither disturbs it. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <tally/tally.h>

static void *work(void *unused)
{
    errno = EDOM;
    for (int i = 0; i < 3; i++) {
        TALLY_SPAN("outer");
        tally_span inner = tally_span_begin("inner");
        void *block = malloc(100);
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
    tally_keep(block);
    free(block);
    tally_meter_read(meter, values, 5);
    tally_meter_close(meter);
    if (errno != EDOM || (values[3].quality != TALLY_MISSING && values[3].value != 1) ||
        (values[4].quality != TALLY_MISSING && values[4].value != 1000))
        abort();
    pthread_t thread;
    work(NULL);
    if (pthread_create(&thread, NULL, work, NULL) == 0)
        pthread_join(thread, NULL);
    puts("finished");
    return 0;
}
