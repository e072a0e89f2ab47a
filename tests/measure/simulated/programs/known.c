/* Benchmarks with known answers. RING_KIB sizes the one that comparisons see change. */
#include "work.h"
#include <stdatomic.h>
#include <sys/mman.h>
#include <tally/bench.h>
#include <unistd.h>

#ifndef RING_KIB
#define RING_KIB 256
#endif

TALLY_BENCH(chain, b)
{
    uint64_t x = 3;
    TALLY_LOOP(b)
        MULTIPLY(10, x);
}

TALLY_BENCH(own_loop, b)
{
    uint64_t x = 3;
    for (uint64_t left = tally_steps(b); left; left--)
        MULTIPLY(10, x);
    MULTIPLY(1000, x);
}

TALLY_BENCH(batched, b)
{
    uint64_t x = 3;
    tally_batch(b, 10);
    MULTIPLY(1000, x);
    TALLY_LOOP(b)
        MULTIPLY(10, x);
}

TALLY_BENCH(paused, b)
{
    uint64_t x = 3, y = 5;
    TALLY_LOOP(b) {
        tally_pause(b);
        MULTIPLY(1000, y);
        tally_resume(b);
        MULTIPLY(1000, x);
    }
}

TALLY_BENCH_ARGS(hop, b, 16, 256, 4096)
{
    node *ring = ring_of(tally_arg(b) << 10), *at = ring;
    TALLY_LOOP(b) {
        at = at->next;
        tally_keep(at);
    }
    free(ring);
}

/* Nothing touches the table before the steps do, and each step touches little of it. */
TALLY_BENCH(untouched, b)
{
    enum { BYTES = 4 << 20 };
    volatile char *table = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    size_t at = 0;
    TALLY_LOOP(b) {
        table[at] = 1;
        at = (at + 64) % BYTES;
        __asm__ volatile(".rept 100\n\tnop\n\t.endr");
    }
    munmap((void *)table, BYTES);
}

TALLY_BENCH(coin, b)
{
    uint64_t state = 1;
    TALLY_LOOP(b)
        __asm__ volatile("test $1, %0\n\tjz 1f\n\tnop\n1:" : : "r"(next_random(&state) >> 20));
}

TALLY_BENCH(locked, b)
{
    static atomic_int count;
    TALLY_LOOP(b) {
        count++;
        count++;
    }
}

TALLY_BENCH(ask, b)
{
    TALLY_LOOP(b)
        tally_keep(getppid());
}

TALLY_BENCH(fresh, b)
{
    enum { BYTES = 1 << 20 };
    TALLY_LOOP(b) {
        volatile char *pages = mmap(NULL, BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        for (size_t at = 0; at < BYTES; at += 4096)
            pages[at] = 1;
        munmap((void *)pages, BYTES);
    }
}

TALLY_BENCH(nap, b)
{
    TALLY_LOOP(b)
        usleep(3000);
}

TALLY_BENCH(list, b)
{
    node *ring = ring_of(RING_KIB << 10), *at = ring;
    TALLY_LOOP(b)
        at = walk(at, 1024);
    free(ring);
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
