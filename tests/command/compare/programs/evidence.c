/* One side of a comparison, the new one if NEW is 1. Most of its benchmarks give their own times,
 * so that a verdict never depends on the machine. */
#include "support/work.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <tally/bench.h>

#ifndef NEW
#define NEW 0
#endif

#define MANUAL .flags = TALLY_BENCH_MANUAL_TIME
#define MICROSECOND 1e-6

/* Two instructions take a nanosecond. */
static void work(tally_bench *b, uint64_t turns)
{
    two_instructions(turns);
    tally_manual_time(b, (double)turns * 1e-9);
}

/* Once in `period` steps, the new side does half a period's work more. */
TALLY_BENCH_FAMILY(flush, b, .args = {TALLY_VALUES(NULL, 50, 1000)}, MANUAL)
{
    uint64_t step = 0, period = (uint64_t)tally_arg(b), usual = 4000000 / period;
    TALLY_LOOP(b)
        work(b, usual + (++step % period == 0 && NEW ? usual * period / 2 : 0));
}

/* The new side is also far slower in every step, so the sides take different numbers of them. */
TALLY_BENCH_FAMILY(slow_flush, b, MANUAL)
{
    uint64_t step = 0, usual = NEW ? 80000 : 80;
    TALLY_LOOP(b)
        work(b, usual + (++step % 50 == 0 && NEW ? usual * 25 : 0));
}

TALLY_BENCH(flush_in_own_loop, b)
{
    for (uint64_t step = 1, steps = tally_steps(b); step <= steps; step++)
        two_instructions(step % 1000 == 0 && NEW ? 1002000 : 2000);
}

TALLY_BENCH(rare_call, b)
{
    uint64_t step = 0;
    TALLY_LOOP(b) {
        two_instructions(2000);
        if (++step == 3 || (step % 1000 == 0 && NEW)) /* the first is only a warm-up's */
            usleep(1);
    }
}

/* Each step is dearer than the last. */
TALLY_BENCH_FAMILY(growing, b, .flags = TALLY_BENCH_WHOLE_LOOP)
{
    uint64_t step = 0;
    TALLY_LOOP(b)
        two_instructions(++step);
}

/* The translator's cache is the one mapping that can be both written and run. */
static const char *find_cache(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    const char *cache = NULL;
    while (maps && !cache && fgets(line, sizeof line, maps))
        if (strstr(line, " rwxp "))
            cache = (const char *)(uintptr_t)strtoull(line, NULL, 16);
    if (maps)
        fclose(maps);
    return cache;
}

static void append_line(const char *path, const char *side, unsigned long number)
{
    FILE *file = fopen(path, "a");
    if (!file)
        abort();
    fprintf(file, "%s %lu\n", side, number);
    fclose(file);
}

/* Notes where in a cache line the translator put an instruction that is easy to find. */
static void note_placement(const char *cache)
{
    enum { SEARCHED_BYTES = 4 << 20, CACHE_LINE = 64 };
    static const char mark[] = "\x11\x7a\x11\x7a\x22\x7b\x22\x7b";
#ifdef __x86_64__
    __asm__ volatile("movabs $0x7b227b227a117a11, %%rax" : : : "rax", "memory");
#endif
    const char *found = memmem(cache, SEARCHED_BYTES, mark, sizeof mark - 1);
    append_line("placements", NEW ? "new" : "old", (uintptr_t)found % CACHE_LINE);
}

/* With argument 0, the new side is slower only where the linker put it. With 1 it is
 * also a little slower anywhere. */
TALLY_BENCH_FAMILY(placed, b, .args = {TALLY_VALUES(NULL, 0, 1)}, MANUAL)
{
    const char *cache = find_cache();
    double luck = cache ? 0 : 1, harm = tally_arg(b) ? 0.1 : 0;
    if (cache)
        note_placement(cache);
    TALLY_LOOP(b)
        tally_manual_time(b, (1 + NEW * (luck + harm)) * 100 * MICROSECOND);
}

/* With argument 1, the new side's workers are by turns a tenth slower and a tenth faster. */
TALLY_BENCH_FAMILY(wavering, b, .args = {TALLY_VALUES(NULL, 0, 1)}, MANUAL)
{
    int file = open("turns", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (file < 0 || (NEW && write(file, "x", 1) != 1))
        abort();
    double swing = lseek(file, 0, SEEK_END) % 2 ? 0.1 : -0.1;
    close(file);
    TALLY_LOOP(b)
        tally_manual_time(b, (1 + NEW * (double)tally_arg(b) * swing) * 100 * MICROSECOND);
}

/* On the new side, one step in 20 takes ten times as long. */
TALLY_BENCH_FAMILY(tail, b, MANUAL)
{
    uint64_t step = 0;
    tally_items(b, 4);
    TALLY_LOOP(b)
        tally_manual_time(b, (++step % 20 == 0 && NEW ? 10 : 1) * MICROSECOND);
}

TALLY_BENCH(sleeping, b)
{
    TALLY_LOOP(b)
        usleep(100);
}

/* The pauses give the runner work of its own. */
TALLY_BENCH(oversleeping, b)
{
    TALLY_LOOP(b) {
        for (int i = 0; i < 10; i++) {
            tally_pause(b);
            tally_resume(b);
        }
        if (NEW)
            usleep(2000);
    }
}

static void *nap(void *unused)
{
    usleep(1000);
    return unused;
}

TALLY_BENCH(threaded, b)
{
    TALLY_LOOP(b) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, nap, NULL) == 0)
            pthread_join(thread, NULL);
    }
}

TALLY_BENCH(after_a_thread, b)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, nap, NULL) == 0)
        pthread_join(thread, NULL);
    TALLY_LOOP(b)
        two_instructions(1000);
}

TALLY_BENCH(aborting, b)
{
    TALLY_LOOP(b) {
        if (NEW) {
            fputs("chatter\nterminate called\n  what(): no disk\n", stderr);
            abort();
        }
    }
}

/* The new side makes the same allocations, and holds them all at once. */
TALLY_BENCH(holding, b)
{
    void *blocks[10];
    TALLY_LOOP(b) {
        for (int i = 0; i < 10; i++) {
            tally_keep(blocks[i] = malloc(100));
            if (!NEW)
                free(blocks[i]);
        }
        for (int i = 0; NEW && i < 10; i++)
            free(blocks[i]);
    }
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
