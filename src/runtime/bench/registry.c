#include "runtime/bench/registry.h"

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text.h"

static tl_registry registry;

const tl_registry *tl_registry_get(void)
{
    return &registry;
}

/* Names travel as JSON, so a stray byte is spelt out here as it will be there. */
static const char *as_utf8(const char *name)
{
    tl_text valid = {0};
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

static int add(tl_benchmark benchmark, tally_error *err)
{
    if (!registry.arena.failed && TL_FIND(&registry.benchmarks, benchmark.name))
        return tl_fail(err, EEXIST, "two benchmarks are called '%s'; rename one", benchmark.name);
    TL_APPEND(&registry.arena, &registry.benchmarks, benchmark);
    return registry.arena.failed ? tl_no_memory(err) : 0;
}

int tally_bench_add_args(const char *name, tally_bench_fn *fn, void *ctx, const uint64_t *args,
                         size_t count)
{
    TL_KEEP_ERRNO;
    tally_error *err = registry.failure.code ? NULL : &registry.failure;
    if (!name || !*name || !fn || (count && !args))
        return tl_fail(err, EINVAL,
                       "a benchmark was registered without a name, a function or its "
                       "arguments; check the calls to tally_bench_add");
    name = as_utf8(name);
    int status = count ? 0 : add((tl_benchmark){name, NULL, 0, fn, ctx}, err);
    for (size_t i = 0; i < count && !status; i++) {
        const char *full =
            tl_arena_format(&registry.arena, "%s/%llu", name, (unsigned long long)args[i]);
        status = add((tl_benchmark){full, name, args[i], fn, ctx}, err);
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
