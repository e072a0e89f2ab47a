#include "runtime/bench/registry.h"

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include <math.h>
#include <string.h>

static tl_registry registry = {.names.arena = &registry.arena};

const tl_registry *tl_benchmarks_get(void)
{
    return &registry;
}

/* Names travel as JSON, so a stray byte is spelt out here as it will be there. */
static const char *as_utf8(const char *name)
{
    tl_text valid = {0};
    size_t ascii = 0;
    while (name[ascii] && !(name[ascii] & 0x80))
        ascii++;
    if (!name[ascii]) /* every worker registers every name, and a tl_text takes system calls */
        return tl_arena_copy(&registry.arena, name);
    for (size_t length; *name; name += length ? length : 1) {
        length = tl_utf8_decode(name, &(uint32_t){0});
        if (length)
            tl_text_add(&valid, name, length);
        else
            tl_text_format(&valid, "\\x%02x", (unsigned char)*name);
    }
    const char *copy = tl_arena_copy(&registry.arena, tl_text_string(&valid));
    registry.arena.failed |= valid.failed;
    tl_text_free(&valid);
    return copy;
}

const tl_benchmark *tl_benchmarks_find(const char *name)
{
    return TL_LOOKUP(&registry.names, &registry.benchmarks, name, 0);
}

bool tl_benchmarks_has(const char *name)
{
    return tl_benchmarks_find(as_utf8(name));
}

tally_error *tl_benchmarks_error(void)
{
    return registry.failure.code ? NULL : &registry.failure;
}

int tl_benchmarks_add(const tl_benchmark *benchmark)
{
    tl_benchmark copy = *benchmark;
    copy.about.name = as_utf8(benchmark->about.name);
    copy.about.family = benchmark->about.family ? as_utf8(benchmark->about.family) : NULL;
    copy.args = tl_arena_dup(&registry.arena, copy.args, copy.arg_count, sizeof *copy.args);
    if (!registry.arena.failed && tl_benchmarks_find(copy.about.name))
        return tl_fail(tl_benchmarks_error(), EEXIST, "two benchmarks are called '%s'; rename one",
                       copy.about.name);
    tl_index_of(&registry.names, copy.about.name, 0);
    TL_APPEND(&registry.arena, &registry.benchmarks, copy);
    return registry.arena.failed ? tl_no_memory(tl_benchmarks_error()) : 0;
}

void tl_benchmarks_truncate(size_t count)
{
    registry.benchmarks.count = count;
    registry.names = (tl_index){.arena = &registry.arena};
    TL_EACH(benchmark, &registry.benchmarks)
        tl_index_of(&registry.names, benchmark->about.name, 0);
}

int tally_bench_add_args(const char *name, tally_bench_fn *fn, void *ctx, const uint64_t *args,
                         size_t count)
{
    TL_KEEP_ERRNO;
    if (!name || !*name || !fn || (count && !args))
        return tl_fail(tl_benchmarks_error(), EINVAL,
                       "a benchmark was registered without a name, a function or its "
                       "arguments; check the calls to tally_bench_add");
    tl_benchmark benchmark = {{name, .arg = NAN}, .fn = fn, .ctx = ctx};
    int status = count ? 0 : tl_benchmarks_add(&benchmark);
    for (size_t i = 0; i < count && !status; i++) {
        benchmark.about.name =
            tl_arena_format(&registry.arena, "%s/%llu", name, (unsigned long long)args[i]);
        benchmark.about.family = name;
        benchmark.about.arg = (double)args[i];
        benchmark.args = (const int64_t *)&args[i];
        benchmark.arg_count = 1;
        status = tl_benchmarks_add(&benchmark);
    }
    return status;
}

int tally_bench_add(const char *name, tally_bench_fn *fn, void *ctx)
{
    return tally_bench_add_args(name, fn, ctx, NULL, 0);
}

void tally_bench_compiled_with(const char *compiler, int optimised)
{
    if (!registry.compiler)
        registry.compiler = tl_arena_copy(&registry.arena, compiler);
    registry.unoptimised |= !optimised;
}
