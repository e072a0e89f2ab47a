/* A cache whose own metrics state their traits. HITS of each 100 look-ups succeed. With BENCHMARK
 * it is a benchmark program, and otherwise it has a span. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <tally/tally.h>

#ifndef HITS
#define HITS 90
#endif

static uint64_t hits, misses, lookups, size;

static uint64_t read_total(void *total)
{
    return *(uint64_t *)total;
}

static void expect(int status, int expected)
{
    if (status != expected)
        abort();
}

__attribute__((constructor)) static void define_metrics(void)
{
    const tally_metric_traits exact = {.flags = TALLY_METRIC_EXACT};
    const tally_metric_traits level = {.flags = TALLY_METRIC_EXACT | TALLY_METRIC_LEVEL};
    const tally_metric_traits ratio = {.flags = TALLY_METRIC_HIGHER_IS_BETTER | TALLY_METRIC_GATES,
                                       .margin = 0.05,
                                       .label = "hit share"};
    expect(tally_metric_describe("hits", &exact), -ENOENT);
    expect(tally_metric_describe("allocs", &exact), -ENOENT);
    expect(tally_metric_define("hits", "count", read_total, &hits), 0);
    expect(tally_metric_define("misses", "count", read_total, &misses), 0);
    expect(tally_metric_define("lookups", "count", read_total, &lookups), 0);
    expect(tally_metric_define("size", "bytes", read_total, &size), 0);
    expect(tally_ratio_define("hit-ratio", "hits", "lookups"), 0);
    expect(tally_metric_describe("hits", &(tally_metric_traits){.margin = 0.1}), -EINVAL);
    expect(tally_metric_describe("hits", &(tally_metric_traits){.flags = 1 << 20}), -EINVAL);
    expect(tally_metric_describe("hit-ratio", &level), -EINVAL);
    expect(tally_metric_describe("hits", &exact), 0);
    expect(tally_metric_describe("hits", &exact), -EEXIST);
    expect(tally_metric_describe("misses", &exact), 0);
    expect(tally_metric_describe("lookups", &exact), 0);
    expect(tally_metric_describe("size", &level), 0);
    expect(tally_metric_describe("hit-ratio", &ratio), 0);
}

static void look_up(void)
{
    lookups += 100;
    hits += HITS;
    misses += 100 - HITS;
    size = 4096;
    __asm__ volatile("" ::: "memory");
}

#ifdef BENCHMARK

TALLY_BENCH(cache, b)
{
    TALLY_LOOP(b)
        look_up();
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}

#else

int main(void)
{
    expect(tally_spans_measure("misses,size,hit-ratio", NULL), 0);
    for (int i = 0; i < 10; i++) {
        TALLY_SPAN("cache");
        look_up();
    }
}

#endif
