/* Spans over a clock that moves only when told to, so that every figure is known exactly. */
#include "cases.h"
#include <setjmp.h>
#include <sys/syscall.h>

static _Thread_local uint64_t mock_ns = 5000000000;

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    if (clock_id != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    *tp = (struct timespec){(time_t)(mock_ns / 1000000000), (long)(mock_ns % 1000000000)};
    return 0;
}

static void spend(const char *name, uint64_t ns)
{
    tally_span span = tally_span_begin(name);
    mock_ns += ns;
    tally_span_end(span);
}

static void tree(void)
{
    for (int i = 0; i < 3; i++) {
        TALLY_SPAN("request");
        mock_ns += 100;
        spend("parse", 2000);
        TALLY_SPAN("render");
        spend("parse", 500);
        spend("draw", 7000 + 1000 * (uint64_t)i);
    }
    spend("idle", 40);
}

static void spread(void)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        uint64_t ns = next_random(&seed);
        ns >>= next_random(&seed) % 28;
        spend("varied", ns);
        printf("%c%llu", i ? ',' : '[', (unsigned long long)ns);
    }
    puts("]");
}

static void long_spans(void)
{
    spend("3 s", 3000000000);
    spend("6 s", 6000000000);
    spend("3 days", UINT64_C(259200) * 1000000000);
}

static void backward(void)
{
    TALLY_SPAN("outer");
    spend("before", 300);
    spend("stepped", (uint64_t)-1000000000);
    spend("after", 700);
}

NOINLINE static void descend(int depth)
{
    TALLY_FUNCTION();
    if (depth > 1)
        descend(depth - 1);
    else
        mock_ns += 100000000;
}

static void ping(int depth);

NOINLINE static void pong(int depth)
{
    TALLY_FUNCTION();
    mock_ns += 10;
    ping(depth - 1);
}

NOINLINE static void ping(int depth)
{
    TALLY_FUNCTION();
    if (depth > 1)
        pong(depth - 1);
    else
        spend("leaf", 100000000);
}

static void recursion(void)
{
    descend(11);
    ping(11);
}

static void too_deep(void)
{
    descend(3000);
    spend("later", 5);
}

static void stall(void)
{
    for (int i = 0; i < 1000; i++) {
        TALLY_SPAN("request");
        tally_span_notef("id %d", i);
        spend("parse", 1000);
        spend("disk", i % 100 == 42 ? 5000000 + (uint64_t)i : 2000);
        if (i % 2)
            spend("log", 30);
        mock_ns += 7;
    }
}

static jmp_buf escape;

NOINLINE static void inner(int jump)
{
    TALLY_FUNCTION();
    spend("finished", 10);
    if (jump)
        longjmp(escape, 1);
    pthread_exit(NULL);
}

NOINLINE static void *outer(void *jump)
{
    TALLY_FUNCTION();
    inner(jump != NULL);
    return NULL;
}

/* Its frame reaches further down the stack than both of those that were left. */
NOINLINE static void later(void)
{
    volatile char room[4096];
    room[0] = 1;
    TALLY_FUNCTION();
    spend("child", room[0]);
}

static void jump(void)
{
    TALLY_SPAN("all");
    for (volatile int i = 0; i < 3; i++)
        if (!setjmp(escape))
            outer(escape);
    later();
    if (!setjmp(escape))
        outer(escape);
    spend("named", 1);
}

static void thread_exit(void)
{
    on_thread(outer, NULL);
    later();
}

static void *end_elsewhere(void *span)
{
    tally_span_end(*(tally_span *)span);
    return NULL;
}

static void unbalanced(void)
{
    tally_span a = tally_span_begin("a"), b = tally_span_begin("b");
    mock_ns += 10;
    on_thread(end_elsewhere, &b);
    tally_span_end(a);
    tally_span c = tally_span_begin("c");
    tally_span_end(b);
    tally_span_end(a);
    tally_span_end((tally_span){0});
    tally_span_end((tally_span){12345});
    spend("d", 20);
    tally_span_end(c);
    tally_span_begin("never ended");
    mock_ns += 30;
}

static void control(void)
{
    TALLY_SPAN("host");
    spend("forgotten", 1000);
    tally_spans_reset();
    spend("kept", 10);
    tally_spans_stop();
    spend("ignored", 200);
    tally_spans_start();
    spend("kept", 20);
    tally_error err;
    CHECK(tally_spans_snapshot("middle.json", &err) == 0);
    CHECK(tally_spans_snapshot("nowhere/middle.json", &err) < 0 && strstr(err.message, "nowhere"));
    CHECK(tally_spans_measure("tiem", &err) < 0 && strstr(err.message, "tiem"));
    spend("kept", 3000);
}

static void started_late(void)
{
    spend("ignored", 1);
    tally_spans_start();
    spend("kept", 1);
}

static void fewer_metrics(void)
{
    CHECK(tally_spans_measure("cpu-time,off-cpu-time,lock-wait", NULL) == 0);
    CHECK(tally_spans_measure("cpu-time", NULL) == 0);
    spend("kept", 1);
}

static void many_names(void)
{
    char name[2000];
    for (int i = 0; i < 20000; i++) {
        snprintf(name, sizeof name, "user %d", i);
        spend(name, 1);
    }
}

static void many_paths(void)
{
    char name[32];
    for (int i = 0; i < 300 * 300; i++) {
        snprintf(name, sizeof name, "a%d", i / 300);
        tally_span span = tally_span_begin(name);
        snprintf(name, sizeof name, "b%d", i % 300);
        spend(name, 1);
        tally_span_end(span);
    }
}

static void odd_names(void)
{
    char name[3000] = "quote\" back\\ pipe| new\nline \033[31m %s \xff";
    tally_span span = tally_span_begin(name);
    memset(name, 'x', sizeof name - 1);
    tally_span_note("\033[2J€€€€€€€€€€€€€€€€€€€€");
    spend(name, 2);
    spend(NULL, 1);
    spend("", 1);
    tally_span_end(span);
}

static uint64_t reads;

static uint64_t count_read(void *unused)
{
    (void)unused;
    reads++;
    return mock_ns;
}

/* The cost repeats every 32 calls, which would fool a sampler with a fixed period. */
static void sampled(void)
{
    CHECK(tally_metric_define("ticks", "count", count_read, NULL) == 0);
    TALLY_SPAN("main");
    reads = 0;
    for (int i = 0; i < 320000; i++) {
        mock_ns += 50;
        TALLY_SPAN("request");
        spend("parse", i % 32 ? 100 : 420);
        spend("reply", 200);
        mock_ns += 40;
    }
    spend("once", 777);
    printf("%llu\n", (unsigned long long)reads);
}

static void *work(void *ns)
{
    pthread_setname_np(pthread_self(), "worker");
    spend("job", *(uint64_t *)ns);
    return NULL;
}

static void threads(void)
{
    for (uint64_t ns = 1; ns <= 100; ns++)
        on_thread(work, &ns);
    spend("job", 1000);
}

MAIN(CASE(tree), CASE(spread), CASE(long_spans), CASE(backward), CASE(recursion), CASE(too_deep),
     CASE(stall), CASE(jump), CASE(thread_exit), CASE(unbalanced), CASE(control),
     CASE(started_late), CASE(many_names), CASE(many_paths), CASE(odd_names), CASE(sampled),
     CASE(threads), CASE(fewer_metrics))
