/* Prints how much of a thread's stack each kind of probe takes, from its first use on. */
#include "runtime/process/stack_use.h"
#include "runtime/span/programs/cases.h"
#include <tally/flow.h>

static pthread_mutex_t shelf = PTHREAD_MUTEX_INITIALIZER;
static struct timespec past;

static void locks(void)
{
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    for (int i = 0; i < 100; i++) {
        tally_mutex_lock(&shelf);
        CHECK(tally_mutex_timedlock(&shelf, &past) != 0); /* which counts as a wait */
        tally_cond_timedwait(&never, &shelf, &past);
        tally_mutex_unlock(&shelf);
    }
}

static void locks_in_a_span(void)
{
    TALLY_SPAN("outer");
    locks();
}

static void queues(void)
{
    TALLY_SPAN("outer");
    tally_queue *queue = tally_queue_open("inbox", 8);
    for (int i = 0; i < 100; i++) {
        tally_queue_blocked(queue, tally_queue_send(queue, 1));
        tally_queue_notef(queue, "item %d of %f", i, 100.0);
        tally_queue_receive(queue);
    }
    tally_queue_close(queue);
}

static void tasks(void)
{
    tally_task task = tally_task_start("job");
    for (int i = 0; i < 3; i++) {
        tally_task_resume(task);
        tally_task_suspend(task);
    }
    tally_task_finish(task);
}

static void gauges(void)
{
    tally_gauge_add("level", 1);
    tally_slot_setf("state", "%s", "busy");
}

int main(void)
{
    void (*const probes[])(void) = {locks, locks_in_a_span, queues, tasks, gauges};
    for (size_t i = 0; i < sizeof probes / sizeof *probes; i++)
        printf("%zu\n", measure_stack(probes[i]).used);
    return 0;
}
