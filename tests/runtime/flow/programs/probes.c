/* Tasks, queues and gauges. With TALLY_CLOCK=monotonic, each case sets the clock itself, so every
 * figure is known exactly. */
#include "runtime/span/programs/cases.h"
#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <tally/flow.h>
#include <ucontext.h>

static _Atomic uint64_t mock_now = 1000000000;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *out)
{
    if (clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, out);
    uint64_t now = mock_now;
    *out = (struct timespec){(time_t)(now / 1000000000), (long)(now % 1000000000)};
    return 0;
}

static void pass_us(uint64_t us)
{
    mock_now += us * 1000;
}

static void allocate(size_t size)
{
    void *volatile block = malloc(size);
    free(block);
}

static ucontext_t *scheduler;
static struct fibre {
    ucontext_t context;
    tally_task task;
} fibres[2];

static void fibre_body(int index)
{
    TALLY_SPAN("outer");
    tally_span_notef("fibre %d", index);
    pass_us(10);
    {
        TALLY_SPAN("early");
        pass_us(1 + (uint64_t)index);
    }
    TALLY_SPAN("inner");
    pass_us(100);
    allocate(1000);
    swapcontext(&fibres[index].context, scheduler);
    pass_us(200);
    allocate(24);
}

static void fibre_main(int index)
{
    fibre_body(index);
    tally_task_finish(fibres[index].task);
    setcontext(scheduler);
}

static void *run_each_fibre(void *unused)
{
    TALLY_SPAN("scheduler");
    ucontext_t here;
    scheduler = &here;
    for (int i = 0; i < 2; i++) {
        pass_us(5000);
        allocate(7);
        tally_task_resume(fibres[i].task);
        swapcontext(&here, &fibres[i].context);
        tally_task_suspend(fibres[i].task);
    }
    scheduler = NULL;
    return unused;
}

static void moving_fibres(void)
{
    static char stacks[2][1 << 18];
    for (int i = 0; i < 2; i++) {
        getcontext(&fibres[i].context);
        fibres[i].context.uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        makecontext(&fibres[i].context, (void (*)(void))fibre_main, 1, i);
        fibres[i].task = tally_task_start("fibre");
    }
    run_each_fibre(NULL);
    CHECK(tally_spans_snapshot("suspended.json", NULL) == 0);
    on_thread(run_each_fibre, NULL);
}

static void endings(void)
{
    tally_task done = tally_task_start("job"), cancelled = tally_task_start("job");
    tally_task_start("job");
    {
        TALLY_TASK_RUN(done);
        TALLY_SPAN("last step");
        tally_task_finish(done);
        pass_us(30);
    }
    tally_task_resume(cancelled);
    tally_span_begin("left open");
    pass_us(20);
    tally_task_suspend(cancelled);
    pass_us(50);
    tally_task_cancel(cancelled);
    tally_task_finish(cancelled);
    tally_task_cancel(done);
    tally_task_finish((tally_task){0});
}

static void stale_task(void)
{
    tally_task old = tally_task_start("old");
    tally_task_finish(old);
    tally_task_start("new");
    tally_task_resume(old);
    tally_task_cancel(old);
    tally_task_cancel((tally_task){UINT64_MAX});
}

static void reset_in_tasks(void)
{
    tally_task parked = tally_task_start("parked"), running = tally_task_start("running");
    tally_task_resume(parked);
    tally_span step = tally_span_begin("step");
    pass_us(100);
    tally_task_suspend(parked);
    tally_task_resume(running);
    pass_us(100);
    CHECK(tally_spans_measure("cpu-time", NULL) == 0);
    pass_us(7);
    tally_task_resume(parked);
    pass_us(3);
    tally_span_end(step);
    tally_task_finish(parked);
    tally_task_finish(running);
}

static void queues(void)
{
    errno = EDOM;
    tally_queue *jobs = tally_queue_open("jobs", 100), *stack = tally_queue_open("stack", 0);
    for (int i = 0; i < 100; i++, pass_us(1)) {
        tally_queue_send(jobs, 10);
        tally_queue_notef(jobs, "item %d", i);
    }
    tally_queue_drop(jobs);
    for (int i = 0; i < 90; i++, pass_us(11))
        tally_queue_receive(jobs); /* item i has waited 100 + 10 i */
    tally_queue_discard(jobs);
    tally_stamp first = tally_queue_send(stack, 0);
    pass_us(5);
    tally_stamp second = tally_queue_send(stack, 0);
    pass_us(1);
    tally_queue_receive_stamped(stack, second);
    tally_queue_receive_stamped(stack, first);
    tally_queue_close(stack);
    tally_queue *socket = tally_stream_open("socket");
    tally_queue_send(socket, 4096);
    tally_queue_send(NULL, 1);
    tally_queue_receive(NULL);
    for (int i = 0; i < 10; i++) {
        TALLY_SPAN("produce");
        TALLY_SPAN("push");
        tally_stamp since = tally_stamp_now();
        pass_us(i == 3 ? 400 : 0);
        if (i == 3)
            tally_queue_blocked(jobs, since);
        pass_us(1);
    }
    CHECK(errno == EDOM);
}

static void deep_queue(void)
{
    enum { ITEMS = 200000 };
    tally_queue *deep = tally_queue_open("deep", 0), *steady = tally_queue_open("steady", 0);
    for (int i = 0; i < ITEMS; i++, pass_us(1)) {
        tally_queue_send(deep, 0);
        tally_queue_send(steady, 0);
        tally_queue_receive(steady);
        if (i % 2)
            tally_queue_receive(deep); /* item n was sent at n, and leaves at 2 n + 1 */
    }
}

static void bursts(void)
{
    tally_queue *queue = tally_queue_open("bursts", 0);
    for (int burst = 0; burst < 4; burst++) {
        for (int i = 0; i < 50; i++) {
            burst % 2 ? tally_queue_receive(queue) : (void)tally_queue_send(queue, 0);
            tally_gauge_add("level", burst % 2 ? -1 : 1);
        }
        pass_us(100000);
    }
}

/* The receiver is blocked for 30 us while `brief` is open, and for far longer afterwards. */
static void blocked_receiver(void)
{
    tally_queue *brief = tally_queue_open("brief", 0), *next = tally_queue_open("next", 1);
    tally_queue_send(brief, 0);
    tally_queue_receive(brief);
    for (int i = 0; i < 2; i++) {
        tally_stamp since = tally_stamp_now();
        pass_us(30);
        tally_queue_close(i ? NULL : brief);
        pass_us(900);
        tally_queue_blocked(next, since);
    }
}

static void between_processes(void)
{
    tally_queue *queue = tally_queue_open("pipe", 0);
    int receives = fork() == 0;
    for (int i = 0; i < 1000; i++) {
        receives ? tally_queue_receive(queue) : (void)tally_queue_send(queue, 0);
        pass_us(10);
    }
    wait(NULL);
}

static void gauges(void)
{
    tally_gauge_set("level", 2.5);
    pass_us(100);
    tally_gauge_add("level", -4);
    tally_gauge_set("level", NAN);
    tally_gauge_add("level", 1);
    tally_slot_set("state", "first");
    tally_slot_setf("state", "%s \x1b[2J\"\xff", "last");
}

static void forks(void)
{
    tally_queue *jobs = tally_queue_open("jobs", 0);
    tally_queue_send(jobs, 0);
    tally_task_start("parent's");
    pass_us(1);
    if (fork() == 0) {
        tally_gauge_set("child's", 1);
        exit(0);
    }
    CHECK(wait(NULL) > 0);
}

static void *short_life(void *queue)
{
    tally_task task = tally_task_start("brief");
    TALLY_TASK_RUN(task);
    tally_queue_send(queue, 1);
    tally_queue_receive(queue);
    tally_task_finish(task);
    return NULL;
}

static void churn(void)
{
    tally_queue *queue = tally_queue_open("shared", 0);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 300; i++)
            on_thread(short_life, queue);
        for (int i = 0; i < 100000; i++)
            short_life(queue);
        for (int i = 0; i < 5000; i++) {
            char name[32];
            snprintf(name, sizeof name, "stream %d", i + 5000 * round);
            tally_queue_close(tally_stream_open(name));
        }
        printf("%s%ld%s", round ? "," : "[", status_of("RssAnon:"), round ? "]" : "");
    }
}

MAIN(CASE(moving_fibres), CASE(endings), CASE(stale_task), CASE(reset_in_tasks), CASE(queues),
     CASE(deep_queue), CASE(bursts), CASE(blocked_receiver), CASE(between_processes), CASE(gauges),
     CASE(forks), CASE(churn))
