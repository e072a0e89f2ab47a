/* Each case is a process's first use of tally, made by a thread that has already been cancelled. */
#include "runtime/span/programs/cases.h"
#include <tally/flow.h>

static void lock(void)
{
    static pthread_mutex_t shelf = PTHREAD_MUTEX_INITIALIZER;
    tally_mutex_lock(&shelf);
    tally_mutex_unlock(&shelf);
}

static void stamp(void)
{
    tally_stamp_now();
}

static void queue(void)
{
    tally_queue_send(tally_queue_open("inbox", 1), 1);
}

static void task(void)
{
    tally_task_finish(tally_task_start("job"));
}

static void *use_while_cancelled(void *its_case)
{
    const test_case *use = its_case;
    pthread_cancel(pthread_self());
    use->run();
    return NULL;
}

int main(int argc, char **argv)
{
    static test_case uses[] = {CASE(lock), CASE(stamp), CASE(queue), CASE(task)};
    pthread_t thread;
    void *result = PTHREAD_CANCELED;
    for (size_t i = 0; argc > 1 && i < sizeof uses / sizeof *uses; i++)
        if (strcmp(uses[i].name, argv[1]) == 0)
            CHECK(pthread_create(&thread, NULL, use_while_cancelled, &uses[i]) == 0 &&
                  pthread_join(thread, &result) == 0);
    CHECK(result != PTHREAD_CANCELED);
    return 0;
}
