/* Which sites grow: series with a known shape, and a journal that is looked at on a made-up clock.
 */
#include "core/run/sites.h"
#include "measure/record/levels.h"
#include "runtime/journal/journal.h"
#include "support/unit.h"

#define MIB 1048576.0

static uint64_t seed = 1;

static double random_share(void)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(seed >> 11) / 9007199254740992.0;
}

/* Live bytes at a time from 0 to 1. */
#define SHAPE(name, bytes)       \
    static double name(double t) \
    {                            \
        (void)t;                 \
        return MIB * (bytes);    \
    }

SHAPE(leak, 12 * t)
SHAPE(leak_freed_at_shutdown, t < 0.97 ? 12 * t / 0.97 : 0)
SHAPE(leak_freed_slowly, t < 0.75 ? 12 * t / 0.75 : 12 * (1 - t) / 0.25)
SHAPE(leak_after_start_up, (t > 0.03) * 64 + 12 * t)
SHAPE(leak_from_halfway, t < 0.5 ? 0 : 24 * (t - 0.5))
SHAPE(leak_under_a_table, (t > 0.5) * 100 + 12 * t)
SHAPE(leak_under_noise, 12 * t + random_share())
SHAPE(leak_in_ten_chunks, 1.2 * floor(t * 10 + 0.5))
SHAPE(doubling_array, 12 * exp2(floor(log2(t / 0.8 + 1e-9))))

SHAPE(cache, 16)
SHAPE(start_up, t < 0.05 ? 64 : 0)
SHAPE(warming_cache, 16 * fmin(t / 0.5, 1))
SHAPE(saturating_cache, 16 * (1 - exp(-t / 0.15)))
SHAPE(table_on_first_use, (t > 0.6) * 16)
SHAPE(two_tables, (t > 0.3) * 16 + (t > 0.8) * 16)
SHAPE(dump_at_shutdown, t < 0.85 ? 0 : 100 * (t - 0.85))
SHAPE(noisy_cache, 16 + 4 * random_share())
SHAPE(flushed_buffer, 16 * fmod(t * 3.3, 1))
SHAPE(rise_and_fall, 16 * sin(t * 3.14))

static double rise_of(double (*shape)(double), size_t count, double variance)
{
    double lows[TL_MOST_LEVELS];
    for (size_t i = 0; i < count; i++)
        lows[i] = shape((double)i / (double)(count - 1));
    return tl_lasting_rise((tl_level_series){lows, count, variance, true}) / MIB;
}

TEST(every_kind_of_leak_is_found_with_its_size)
{
    double (*const shapes[])(double) = {leak,
                                        leak_freed_at_shutdown,
                                        leak_freed_slowly,
                                        leak_after_start_up,
                                        leak_from_halfway,
                                        leak_under_a_table,
                                        leak_under_noise,
                                        leak_in_ten_chunks,
                                        doubling_array};
    for (size_t count = TL_MOST_LEVELS / 2; count <= TL_MOST_LEVELS; count++)
        for (size_t i = 0; i < TL_COUNT(shapes); i++)
            if (fabs(rise_of(shapes[i], count, 0) - 12) > 1.5)
                fail_msg("shape %zu of %zu rose by %g", i, count, rise_of(shapes[i], count, 0));
}

TEST(caches_start_up_and_shutdown_do_not_grow)
{
    double (*const shapes[])(double) = {
        cache,      start_up,         warming_cache, saturating_cache, table_on_first_use,
        two_tables, dump_at_shutdown, noisy_cache,   flushed_buffer,   rise_and_fall};
    for (size_t count = TL_MOST_LEVELS / 4; count <= TL_MOST_LEVELS; count++)
        for (size_t i = 0; i < TL_COUNT(shapes); i++)
            if (rise_of(shapes[i], count, 0) != 0)
                fail_msg("shape %zu of %zu grew", i, count);
}

/* The cache is always full, but each block that replaces another is sampled afresh. */
TEST(the_drift_of_a_sampled_cache_is_seldom_taken_for_growth)
{
    enum { BLOCKS = 2000, ONE_IN = 100, TRIALS = 500 };
    int mistakes = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double lows[TL_MOST_LEVELS], sampled = 0;
        bool is_sampled[BLOCKS] = {0};
        for (size_t i = 0, turn = 0; i < TL_MOST_LEVELS; i++) {
            for (size_t n = i ? BLOCKS / 100 : BLOCKS; n--; turn++) {
                sampled -= is_sampled[turn % BLOCKS];
                sampled += is_sampled[turn % BLOCKS] = random_share() * ONE_IN < 1;
            }
            lows[i] = sampled * ONE_IN;
        }
        mistakes += tl_lasting_rise((tl_level_series){lows, TL_MOST_LEVELS, ONE_IN, true}) > 0;
    }
    assert_in_range(mistakes, 0, TRIALS / 200);
}

/* Frames that lie in no module all have one name, so the spans tell the sites apart. */
static tl_stack_entry *add_stack(tl_journal *journal, const char *span, uint64_t outermost)
{
    enum { DEPTH = 5 };
    uint32_t name = tl_journal_name(journal, span);
    tl_stack_entry *stack = tl_journal_add(journal, sizeof *stack + DEPTH * sizeof *stack->frames);
    require(stack);
    stack->span = name;
    stack->depth = DEPTH;
    stack->frames[DEPTH - 1] = outermost;
    stack->entry.kind = TL_ENTRY_STACK;
    return stack;
}

static double growth_in(const tl_run_heap *heap, const char *span)
{
    double sum = 0;
    TL_EACH(site, &heap->sites)
        sum += strcmp(site->span, span) ? 0 : site->growth_bytes;
    return sum / MIB;
}

static tl_run_heap *judge(const tl_live_levels *levels, tl_arena *arena)
{
    tl_namer namer = {.arena = arena};
    tl_level_verdict verdict = tl_levels_judge(levels, true, arena);
    tl_run_heap *heap = tl_shape_new(&tl_heap_shape, arena);
    require(heap);
    tl_level_verdict_apply(&verdict, 0, &namer, arena, heap);
    tl_namer_close(&namer);
    return heap;
}

TEST(a_month_of_looks_takes_no_more_memory_and_names_a_leak_with_many_callers)
{
    enum { LOOKS = 3000, CALLERS = 60 };
    const uint64_t month = 30 * UINT64_C(86400000000000);
    tl_journal *journal = tl_journal_open(NULL, TL_JOURNAL_HEAP, 1);
    require(journal);
    tl_stack_entry *steady = add_stack(journal, "cache", 1), *spread[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        spread[i] = add_stack(journal, "spread", i + 1);
    tl_live_levels levels = {0};
    steady->costs.live_bytes = 16 * MIB;
    for (size_t look = 0; look < LOOKS; look++) {
        spread[look * CALLERS / LOOKS]->costs.live_bytes = 0.2 * MIB; /* each has one block */
        tl_levels_add(&levels, tl_journal_view_of(journal));
        tl_levels_end_look(&levels, month / LOOKS * look);
    }
    tl_arena arena = {0};
    const tl_run_heap *heap = judge(&levels, &arena);
    assert_int_equal(levels.series.count, CALLERS + 1);
    assert_in_range(heap->live_total.count, TL_MOST_LEVELS / 2, TL_MOST_LEVELS);
    assert_near(heap->live_total.items[heap->live_total.count - 1], 28 * MIB, 0.3 * MIB);
    assert_near(growth_in(heap, "spread"), 12, 0.6);
    assert_true(growth_in(heap, "cache") == 0);
    tl_arena_free(&arena);
    tl_arena_free(&levels.arena);
    tl_journal_close(journal);
}

TEST(a_server_that_falls_idle_still_grew_and_a_brief_one_is_not_judged)
{
    tl_journal *journal = tl_journal_open(NULL, TL_JOURNAL_HEAP, 1);
    require(journal);
    tl_stack_entry *sessions = add_stack(journal, "sessions", 1);
    tl_live_levels levels = {0};
    tl_arena arena = {0};
    for (uint64_t look = 0; look < 1000; look++) {
        sessions->costs.live_bytes = 12 * MIB * fmin((double)look / 600, 1);
        tl_levels_add(&levels, tl_journal_view_of(journal));
        tl_levels_end_look(&levels, look * 10000000);
        if (look == 5)
            assert_true(judge(&levels, &arena)->growth_missing &&
                        isnan(judge(&levels, &arena)->growth_bytes));
    }
    assert_near(growth_in(judge(&levels, &arena), "sessions"), 12, 0.6);
    tl_arena_free(&arena);
    tl_arena_free(&levels.arena);
    tl_journal_close(journal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_leak_is_found_with_its_size),
        cmocka_unit_test(caches_start_up_and_shutdown_do_not_grow),
        cmocka_unit_test(the_drift_of_a_sampled_cache_is_seldom_taken_for_growth),
        cmocka_unit_test(a_month_of_looks_takes_no_more_memory_and_names_a_leak_with_many_callers),
        cmocka_unit_test(a_server_that_falls_idle_still_grew_and_a_brief_one_is_not_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
