/* The benchmarks that this program has registered. */
#ifndef TL_RUNTIME_BENCH_REGISTRY_H
#define TL_RUNTIME_BENCH_REGISTRY_H

#include "core/base/memory.h"
#include <tally/bench.h>

typedef struct tl_benchmark {
    const char *name;
    const char *family; /* NULL unless it has an argument */
    uint64_t arg;
    tally_bench_fn *fn;
    void *ctx;
} tl_benchmark;

typedef struct tl_registry {
    tl_arena arena;
    TL_LIST(tl_benchmark) benchmarks;
    const char *compiler;
    bool unoptimised;
    tally_error failure; /* the first registration that went wrong */
} tl_registry;

const tl_registry *tl_registry_get(void);

#endif
