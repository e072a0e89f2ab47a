/* The benchmarks that this program has registered. */
#ifndef TL_RUNTIME_BENCH_REGISTRY_H
#define TL_RUNTIME_BENCH_REGISTRY_H

#include "core/base/index.h"
#include "runtime/bench/protocol.h"
#include <tally/bench.h>

enum { TL_MOST_THREADS = 4096 };

/* Has `count` threads each call `body` with its own index, and returns when they all have. */
typedef void tl_thread_runner(void *ctx, int count, void (*body)(void *team, int index),
                              void *team);

typedef struct tl_benchmark {
    tl_listed_benchmark about;
    const int64_t *args;
    size_t arg_count;
    tally_bench_fn *fn, *set_up, *tear_down;
    tl_thread_runner *run_threads; /* NULL for our own */
    void *ctx;
    bool whole_loop;
    uint64_t fixed_batch; /* as if it called tally_batch, unless this is 0 */
} tl_benchmark;

typedef struct tl_registry {
    tl_arena arena;
    TL_LIST(tl_benchmark) benchmarks;
    tl_index names;
    const char *compiler;
    bool unoptimised;
    tally_error failure; /* the first registration that went wrong */
} tl_registry;

const tl_registry *tl_benchmarks_get(void);

/* NULL if there is none of that name. */
const tl_benchmark *tl_benchmarks_find(const char *name);

/* Whether a name is taken, as it would be registered. */
bool tl_benchmarks_has(const char *name);

/* Adds a copy of the benchmark, its names and its arguments. Returns 0, -EEXIST or -ENOMEM. */
int tl_benchmarks_add(const tl_benchmark *benchmark);

/* Where to word a registration's failure: NULL once there has been one. */
tally_error *tl_benchmarks_error(void);

/* The values in a range of arguments are `first`, `last` and, between them, 0 and the powers of
 * `base` of either sign. This stores them in rising order, and returns how many: 0 if `last` is
 * under `first` or `base` under 2. */
enum { TL_MOST_IN_RANGE = 2 * 63 + 3 };
size_t tl_range_values(int64_t first, int64_t last, int64_t base, int64_t values[TL_MOST_IN_RANGE]);

/* Forgets all but the first `count` benchmarks. */
void tl_benchmarks_truncate(size_t count);

#endif
