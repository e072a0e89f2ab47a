/* What counting adds to a malloc and a free, against glibc's own in the same process. Short batches
 * take turns, so both sides meet the same noise. */
#include "bare.h"
#include "median.h"
#include <stdio.h>
#include <tally/meter.h>

enum { ROUNDS = 2001, PAIRS = 20000, MOST_HELD = 200 };
static const double target = 1.25;

typedef struct allocator {
    void *(*malloc)(size_t);
    void (*free)(void *);
} allocator;

/* Inlined, so that each side has its own calls, with one target each, as a program's would. */
static inline __attribute__((always_inline)) double time_pairs(const volatile allocator *a,
                                                               int held)
{
    void *blocks[MOST_HELD];
    double start = seconds();
    for (int done = 0; done < PAIRS; done += held) {
        for (int i = 0; i < held; i++)
            blocks[i] = a->malloc(64);
        for (int i = 0; i < held; i++)
            a->free(blocks[i]);
    }
    return (seconds() - start) * 1e9 / PAIRS;
}

static inline __attribute__((always_inline)) double compare(const allocator *bare, int held)
{
    static double plain[ROUNDS], counted[ROUNDS], ratios[ROUNDS];
    const allocator hooked = {malloc, free};
    for (int i = 0; i < ROUNDS; i++) {
        plain[i] = time_pairs(bare, held);
        counted[i] = time_pairs(&hooked, held);
        ratios[i] = counted[i] / plain[i];
    }
    double ratio = median(ratios, ROUNDS);
    printf("%3d held at a time: bare %5.2f ns, counted %5.2f ns, %.3f times (target %.2f)\n", held,
           median(plain, ROUNDS), median(counted, ROUNDS), ratio, target);
    return ratio;
}

int main(void)
{
    const allocator bare = {(void *(*)(size_t))bare_function("__libc_malloc"),
                            (void (*)(void *))bare_function("__libc_free")};
    tally_meter *meter = tally_meter_open("allocs", TALLY_REQUIRE, NULL);
    if (!meter || !bare.malloc || !bare.free) {
        fputs("this needs glibc, with tally's hooks in front of it\n", stderr);
        return 2;
    }
    double alone = compare(&bare, 1), together = compare(&bare, MOST_HELD);
    tally_value allocs;
    tally_meter_read(meter, &allocs, 1);
    tally_meter_close(meter);
    if (allocs.value / PAIRS != 2 * (uint64_t)ROUNDS) {
        fputs("the hooks did not count one side and only that\n", stderr);
        return 2;
    }
    return alone > target || together > target;
}
