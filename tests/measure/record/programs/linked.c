/* Links tally-heap, and has spans and a pool. */
#include "scene.h"
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <tally/heap.h>
#include <tally/span.h>
#include <time.h>
#include <unistd.h>

APART void *make(size_t size)
{
    return keep(malloc(size));
}

APART void spin(clock_t ms)
{
    for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 200000; i++)
            __asm__ volatile("" : "+r"(i));
}

APART void phase(const char *name, int blocks, clock_t ms)
{
    tally_span span = tally_span_begin(name);
    (void)span;
    for (int i = 0; i < blocks; i++)
        free(make(32));
    spin(ms);
    tally_span_end(span);
}

APART void spans(void)
{
    TALLY_SPAN("whole");
    phase("read", 3, 150);
    phase("write \"\x1b[2J", 5, 0);
    if (fork() == 0) {
        phase("child", 0, 0);
        exit(0);
    }
    wait(NULL);
}

APART void empty_spans(void)
{
    for (int i = 0; i < 4000000; i++) {
        TALLY_SPAN("empty");
    }
}

static tally_pool pool = TALLY_POOL("nodes");

APART void *node(size_t index)
{
    static char room[100][48];
    tally_pool_alloc(&pool, room[index], sizeof room[index]);
    return keep(room[index]);
}

APART void pools(void)
{
    void *first = NULL;
    for (int round = 0; round < 2; round++) {
        tally_pool_reset(&pool);
        for (size_t i = round ? 90 : 0; i < 100; i++)
            first = node(i);
    }
    tally_pool_free(&pool, first);
    tally_pool_free(&pool, first);
    tally_pool_free(&pool, &pool);
    tally_pool_alloc(&pool, NULL, 1);
}

static void *release(void *block)
{
    free(block);
    return NULL;
}

APART void late_start(void)
{
    tally_error err = {0, ""};
    pthread_t thread;
    void *early = make(5000);
    CHECK(tally_heap_snapshot("early.json", &err) != 0 && strstr(err.message, "tally_heap_start"));
    CHECK(tally_heap_start(1, &err) == 0 && tally_heap_start(0, NULL) == 0);
    CHECK(pthread_create(&thread, NULL, release, early) == 0);
    pthread_join(thread, NULL);
    keep(make(70));
    CHECK(tally_heap_snapshot("middle.json", &err) == 0);
    keep(make(70));
}

int main(int argc, char **argv)
{
    SCENE(spans)
    SCENE(empty_spans)
    if (argc == 3 && strcmp(argv[1], "killed") == 0) {
        TALLY_SPAN("doomed");
        raise(atoi(argv[2]));
    }
    SCENE(pools)
    SCENE(late_start)
    return 2;
}
