/* Runs one of tally's hot paths many times, or the same work without it, for budgets.py to count.
 *
 * usage: paths CASE CALLS probed|plain */
#include "runtime/meter/clock.h"
#include <stdlib.h>
#include <string.h>
#include <tally/flow.h>
#include <tally/span.h>
#include <unistd.h>

/* Under the translator, tally leaves its quick paths and keeps its own work out of the counts. The
 * link wraps the calls by which it does that, so that it runs as it does natively. */
bool __wrap_tl_exact_is_counting(void)
{
    return false;
}

void __wrap_tl_exact_suspend(void)
{
}

void __wrap_tl_exact_resume(void)
{
}

/* Short and long times take different paths. With a timer whose rate is far off, every time is of
 * the kind that the case is about, whatever the speed of the machine. */
static double ns_per_tick = 0.001;

void __wrap_tl_timer_offer(tl_clock *clock)
{
    *clock = (tl_clock){true, ns_per_tick, "tsc"};
}

void *__real_malloc(size_t size);
void __real_free(void *block);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static tally_queue *queue;

static void nothing(void)
{
}

static void span(void)
{
    TALLY_SPAN("span");
}

static __attribute__((noinline)) void work(void)
{
    uint64_t value = 3;
    __asm__ volatile(".rept 100; imul %0, %0; .endr; lfence" : "+r"(value));
}

static void long_span(void)
{
    TALLY_SPAN("span");
    work();
}

#define ONE(name)         \
    {                     \
        TALLY_SPAN(name); \
    }
#define FOUR(name) ONE(name "0") ONE(name "1") ONE(name "2") ONE(name "3")
#define SIXTEEN(name) FOUR(name "0") FOUR(name "1") FOUR(name "2") FOUR(name "3")

static void siblings(void)
{
    SIXTEEN("a") SIXTEEN("b") SIXTEEN("c") SIXTEEN("d")
}

static void named(void)
{
    tally_span_end(tally_span_begin("request"));
}

static void probed_mutex(void)
{
    tally_mutex_lock(&mutex);
    tally_mutex_unlock(&mutex);
}

static void plain_mutex(void)
{
    (void)!pthread_mutex_trylock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void message(void)
{
    queue = queue ? queue : tally_queue_open("queue", 0);
    tally_queue_send(queue, 8);
    tally_queue_receive(queue);
}

static void hooked_block(void)
{
    void *volatile block = malloc(64);
    free(block);
}

static void plain_block(void)
{
    void *volatile block = __real_malloc(64);
    __real_free(block);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*probed)(void), (*plain)(void);
        long calls; /* in one call of `probed` */
    } cases[] = {{"span", span, nothing, 1},
                 {"long-span", long_span, work, 1},
                 {"siblings", siblings, nothing, 64},
                 {"named", named, nothing, 1},
                 {"mutex", probed_mutex, plain_mutex, 1},
                 {"queue", message, nothing, 1},
                 {"malloc", hooked_block, plain_block, 1}};
    for (size_t i = 0; argc == 4 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
        ns_per_tick = cases[i].probed == long_span ? 100 : ns_per_tick;
        cases[i].probed(); /* both sides pay for starting up */
        void (*volatile call)(void) = strcmp(argv[3], "plain") ? cases[i].probed : cases[i].plain;
        for (long left = strtol(argv[2], NULL, 10); left > 0; left -= cases[i].calls)
            call();
        _exit(0); /* with no report */
    }
    return 2;
}
