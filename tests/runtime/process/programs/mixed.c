/* Calls through each kind of entry in the tables between copies. It is compiled against the first
 * release's headers, so it must never use anything newer. */
#include <tally/tally.h>

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static uint64_t rounds;

__attribute__((no_instrument_function)) static uint64_t read_rounds(void *unused)
{
    (void)unused;
    return rounds;
}

static void serve(tally_queue *queue)
{
    TALLY_SPAN("round");
    tally_queue_send(queue, 1);
    tally_queue_receive(queue);
    tally_mutex_lock(&guard);
    tally_gauge_set("round", (double)++rounds);
    tally_mutex_unlock(&guard);
    tally_rwlock_rdlock(&table);
    tally_rwlock_unlock(&table);
}

__attribute__((no_instrument_function)) int main(void)
{
    tally_metric_define("rounds", "", read_rounds, NULL);
    int status = tally_spans_measure("rounds", NULL);
    tally_queue *queue = tally_queue_open("work", 1);
    for (int i = 0; i < 100; i++)
        serve(queue);
    return status != 0;
}
