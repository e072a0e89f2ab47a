/* What a benchmark can ask about itself, and what it can say of itself. */
#include "core/base/format.h"
#include "runtime/bench/body.h"
#include <math.h>

enum { LONGEST_LABEL = 4096 };

uint64_t tally_arg(const tally_bench *b)
{
    return b->benchmark->arg_count ? (uint64_t)b->benchmark->args[0] : 0;
}

int64_t tally_arg_at(tally_bench *b, size_t index)
{
    if (TL_LIKELY(index < b->benchmark->arg_count))
        return b->benchmark->args[index];
    tally_fail(b, "it asked for argument %zu, counting from 0, and has %zu; register more", index,
               b->benchmark->arg_count);
    return 0;
}

void *tally_ctx(const tally_bench *b)
{
    return b->benchmark->ctx;
}

unsigned tally_threads(const tally_bench *b)
{
    return (unsigned)TL_MAX(b->benchmark->about.threads, 1);
}

unsigned tally_thread_index(const tally_bench *b)
{
    return b->thread_index;
}

void tally_bytes(tally_bench *b, uint64_t bytes_per_step)
{
    b->bytes = (double)bytes_per_step;
}

void tally_items(tally_bench *b, uint64_t items_per_step)
{
    b->items = (double)items_per_step;
}

void tally_size(tally_bench *b, int64_t size)
{
    b->report.size = (double)size;
}

void tally_label(tally_bench *b, const char *format, ...)
{
    TL_KEEP_ERRNO;
    char text[LONGEST_LABEL] = "";
    va_list args;
    va_start(args, format);
    if (format)
        tl_vformat(text, sizeof text, format, args);
    va_end(args);
    b->report.label = *text ? tl_arena_copy(&b->report_arena, text) : NULL;
}

/* A new counter starts at 0. NULL when out of memory. */
static tl_user_counter *counter_named(tally_bench *b, const char *name, uint64_t flags)
{
    tl_user_counter *counter = TL_FIND(&b->report.counters, name);
    if (!counter && (counter = TL_PUSH(&b->report_arena, &b->report.counters)))
        counter->name = tl_arena_copy(&b->report_arena, name);
    if (counter)
        counter->flags = flags;
    if (b->report_arena.failed)
        tally_fail(b, "there is no memory for its counters; free some");
    return counter;
}

void tally_counter(tally_bench *b, const char *name, double value, unsigned flags)
{
    TL_KEEP_ERRNO;
    const unsigned both_ways = TALLY_COUNTER_HIGHER_IS_BETTER | TALLY_COUNTER_LOWER_IS_BETTER;
    if (!name || (flags & both_ways) == both_ways) {
        tally_fail(b, "a counter has no name, or both directions; give it one of each");
        return;
    }
    tl_user_counter *counter = counter_named(b, name, flags);
    if (counter)
        counter->value = value;
}

/* A step handles the mean of what the threads' steps do, where one that does not say handles none.
 */
static void add_share(double *mean, double of_thread, unsigned threads)
{
    if (!isnan(of_thread))
        *mean = (isnan(*mean) ? 0 : *mean) + of_thread / threads;
}

void tl_body_merge_report(tally_bench *whole, const tally_bench *thread)
{
    add_share(&whole->bytes, thread->bytes, tally_threads(whole));
    add_share(&whole->items, thread->items, tally_threads(whole));
    add_share(&whole->report.size, thread->report.size, tally_threads(whole));
    if (thread->report.label && (!whole->report.label || !thread->thread_index))
        whole->report.label = tl_arena_copy(&whole->report_arena, thread->report.label);
    TL_EACH(counter, &thread->report.counters) {
        tl_user_counter *sum = counter_named(whole, counter->name, counter->flags);
        if (sum)
            sum->value += counter->value;
    }
}
