/* Registers a benchmark for each combination of a family's arguments and threads. */
#include "runtime/bench/registry.h"
#include <math.h>
#include <string.h>

enum { MOST_MEMBERS = 100000 };

typedef TL_LIST(int64_t) axis_values;

size_t tl_range_values(int64_t first, int64_t last, int64_t base, int64_t values[TL_MOST_IN_RANGE])
{
    if (last < first || base < 2)
        return 0;
    int64_t powers[64] = {0, 1};
    int highest = 1;
    for (; powers[highest] <= INT64_MAX / base; highest++)
        powers[highest + 1] = powers[highest] * base;
    size_t count = 0;
    values[count++] = first;
    for (int i = -highest; i <= highest; i++) {
        int64_t value = i < 0 ? -powers[-i] : powers[i];
        if (first < value && value < last)
            values[count++] = value;
    }
    if (last > first)
        values[count++] = last;
    return count;
}

/* Gives no values if the axis is malformed, and stops once it has too many. */
static axis_values values_of(const tally_axis *axis, tl_arena *arena)
{
    axis_values all = {0};
    int64_t first = axis->values[0], last = axis->values[1], stride = axis->values[2];
    if (axis->kind == TALLY_VALUES_ && axis->count <= TALLY_MAX_VALUES) {
        for (size_t i = 0; i < axis->count; i++)
            TL_APPEND(arena, &all, axis->values[i]);
    } else if (axis->kind == TALLY_RANGE_) {
        int64_t range[TL_MOST_IN_RANGE];
        for (size_t i = 0, count = tl_range_values(first, last, stride, range); i < count; i++)
            TL_APPEND(arena, &all, range[i]);
    } else if (axis->kind == TALLY_DENSE_RANGE_ && stride > 0) {
        for (int64_t value = first; value <= last && all.count <= MOST_MEMBERS && !arena->failed;) {
            TL_APPEND(arena, &all, value);
            if (__builtin_add_overflow(value, stride, &value))
                break;
        }
    }
    return all;
}

typedef struct expansion {
    const char *name;
    const tally_family *family;
    axis_values args[TALLY_MAX_ARGS], threads;
    size_t arg_count, combinations;
    tl_arena arena;
} expansion;

static int expand(expansion *e)
{
    const tally_family *family = e->family;
    e->threads = values_of(&family->threads, &e->arena);
    bool well_formed = !family->threads.kind || e->threads.count;
    TL_EACH(threads, &e->threads)
        if (*threads < 1 || *threads > TL_MOST_THREADS)
            return tl_fail(tl_benchmarks_error(), EINVAL,
                           "'%s' asks for %lld threads; give 1 to %d", e->name, (long long)*threads,
                           TL_MOST_THREADS);
    e->combinations = 1;
    for (; e->arg_count < TALLY_MAX_ARGS && family->args[e->arg_count].kind; e->arg_count++) {
        e->args[e->arg_count] = values_of(&family->args[e->arg_count], &e->arena);
        e->combinations *= e->args[e->arg_count].count;
        if (e->combinations * TL_MAX(e->threads.count, 1) > MOST_MEMBERS)
            return tl_fail(tl_benchmarks_error(), EINVAL,
                           "'%s' has over 100,000 members; narrow its ranges", e->name);
    }
    if (e->arena.failed)
        return tl_no_memory(tl_benchmarks_error());
    if (!well_formed || !e->combinations)
        return tl_fail(tl_benchmarks_error(), EINVAL,
                       "'%s' has an empty range; give the least value first, with a base of at "
                       "least 2 or a stride of at least 1, or list up to %d values",
                       e->name, TALLY_MAX_VALUES);
    return 0;
}

/* The name with the arguments from `from` on, and the threads unless they are 0. */
static const char *name_of(expansion *e, const int64_t *args, size_t from, uint64_t threads)
{
    const char *name = e->name;
    for (size_t i = from; i < e->arg_count; i++) {
        const char *key = e->family->args[i].name ? e->family->args[i].name : "";
        name = tl_arena_format(&e->arena, "%s/%s%s%lld", name, key, *key ? ":" : "",
                               (long long)args[i]);
    }
    return threads ? tl_arena_format(&e->arena, "%s/threads:%u", name, (unsigned)threads) : name;
}

static int add_member(expansion *e, tally_bench_fn *fn, size_t combination, uint64_t threads)
{
    const tally_family *family = e->family;
    int64_t args[TALLY_MAX_ARGS] = {0};
    for (size_t i = 0; i < e->arg_count; combination /= e->args[i++].count)
        args[i] = e->args[i].items[combination % e->args[i].count];
    tl_benchmark member = {
        .about = {.name = name_of(e, args, 0, threads),
                  .family = e->arg_count ? name_of(e, args, 1, threads) : NULL,
                  .arg = e->arg_count ? (double)args[0] : NAN,
                  .threads = threads,
                  .manual_time = family->flags & TALLY_BENCH_MANUAL_TIME,
                  .thread_cpu_time = family->flags & TALLY_BENCH_THREAD_CPU_TIME},
        .args = args,
        .arg_count = e->arg_count,
        .fn = fn,
        .set_up = family->set_up,
        .tear_down = family->tear_down,
        .ctx = family->ctx,
        .whole_loop = family->flags & TALLY_BENCH_WHOLE_LOOP};
    return e->arena.failed ? tl_no_memory(tl_benchmarks_error()) : tl_benchmarks_add(&member);
}

int tally_bench_add_family(const char *name, tally_bench_fn *fn, const tally_family *family)
{
    TL_KEEP_ERRNO;
    if (!name || !*name || !fn || !family)
        return tl_fail(tl_benchmarks_error(), EINVAL,
                       "a family was registered without a name, a function or its description; "
                       "check the calls to tally_bench_add_family");
    expansion e = {.name = name, .family = family};
    int status = expand(&e);
    for (size_t combination = 0; !status && combination < e.combinations; combination++)
        for (size_t i = 0; !status && i < TL_MAX(e.threads.count, 1); i++)
            status =
                add_member(&e, fn, combination, e.threads.count ? (uint64_t)e.threads.items[i] : 0);
    tl_arena_free(&e.arena);
    return status;
}
