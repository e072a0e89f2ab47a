/* Merging and trimming, and reading a journal that has been damaged. */
#include "support/unit.h"

#include "core/json/write.h"
#include "core/run/merge/runs.h"
#include "core/run/sites.h"
#include "core/view/frames.h"
#include "runtime/stacks/capture.h"
#include "runtime/stacks/harvest.h"

enum { RUNS = 6 };

static tl_run_site *add_site(tl_arena *arena, tl_run_sites *sites, uint64_t path, size_t depth)
{
    tl_run_site *site = tl_shape_push(&tl_site_shape, arena, sites);
    require(site);
    for (size_t i = 0; i < depth; i++, path /= 3)
        TL_APPEND(arena, &site->frames, {.function = "f", .line = path % 3 + 1});
    return site;
}

static void make_run(tl_run *run, uint64_t *seed)
{
    tl_run_init(run);
    tl_arena *arena = &run->arena;
    tl_run_heap *heap = run->stacks.heap = tl_arena_alloc(arena, 1, sizeof *heap);
    tl_run_span *span = tl_shape_push(&tl_span_shape, arena, &run->profile.spans);
    tl_run_metric *rss = tl_run_metric_get(run, "max-rss");
    require(heap && span && rss);
    rss->peak = true;
    TL_APPEND(arena, &run->totals, {"max-rss", (double)(next_random(seed) % 50)});
    TL_APPEND(arena, &run->totals, {"share", 1.0 / (double)(next_random(seed) % 999 + 3)});
    TL_APPEND(arena, &run->totals, {"allocs", 10});
    span->name = next_random(seed) % 2 ? "read" : "write";
    span->calls = 2;
    heap->peak_bytes = (double)(next_random(seed) % 2); /* so that there are ties */
    for (int i = 0; i < 10; i++) {
        tl_run_site *site = add_site(arena, &heap->sites, next_random(seed), 2);
        site->allocs = 1;
        site->allocs_error = (double)(next_random(seed) % 1000);
        site->peak_bytes = i ? 0 : heap->peak_bytes;
        heap->allocs++;
    }
    tl_sites_settle(&heap->sites);
}

TEST(runs_merge_to_the_same_bytes_in_any_order)
{
    uint64_t seed = 1;
    tl_run runs[RUNS], sum;
    double most = 0;
    for (int i = 0; i < RUNS; i++) {
        make_run(&runs[i], &seed);
        most = TL_MAX(most, tl_run_total(&runs[i], "max-rss"));
    }
    tl_text first = {0}, again = {0};
    for (int round = 0; round < 50; round++) {
        size_t at = next_random(&seed) % RUNS;
        tl_run swapped = runs[at];
        runs[at] = runs[0];
        runs[0] = swapped;
        tl_run_init(&sum);
        tl_run_merge(&sum, runs, RUNS);
        require(sum.stacks.heap);
        double allocs = 0, at_peak = 0, calls = 0;
        TL_EACH(site, &sum.stacks.heap->sites) {
            allocs += site->allocs;
            at_peak += site->peak_bytes;
        }
        TL_EACH(span, &sum.profile.spans)
            calls += span->calls;
        assert_true(allocs == 10 * RUNS && sum.stacks.heap->allocs == allocs && calls == 2 * RUNS);
        assert_true(tl_run_total(&sum, "allocs") == allocs &&
                    tl_run_total(&sum, "max-rss") == most);
        assert_true(at_peak == 1 && sum.stacks.heap->sites.count <= 9);
        tl_text_truncate(&again, 0);
        tl_json_write(round ? &again : &first, &tl_run_shape, &sum);
        if (round)
            assert_string_equal(tl_text_string(&again), tl_text_string(&first));
        tl_run_free(&sum);
    }
    tl_text_free(&first);
    tl_text_free(&again);
    for (int i = 0; i < RUNS; i++)
        tl_run_free(&runs[i]);
}

TEST(a_missing_heap_is_left_out_and_a_missing_total_stays_missing)
{
    uint64_t seed = 2;
    tl_run runs[2], sum;
    make_run(&runs[0], &seed);
    make_run(&runs[1], &seed);
    runs[1].stacks.heap->missing = "it was static";
    runs[1].totals.items[0].value = NAN;
    tl_run_init(&sum);
    tl_run_merge(&sum, runs, 2);
    require(sum.stacks.heap);
    assert_null(sum.stacks.heap->missing);
    assert_true(sum.stacks.heap->allocs == runs[0].stacks.heap->allocs);
    assert_true(isnan(tl_run_total(&sum, "max-rss")));
    tl_run_free(&sum);
    tl_run_free(&runs[0]);
    tl_run_free(&runs[1]);
}

TEST(trimming_keeps_the_totals_and_the_whole_stack_of_a_rare_leak)
{
    tl_arena arena = {0};
    tl_run_sites sites = {0};
    for (uint64_t i = 0; i < 5000; i++) {
        tl_run_site *site = add_site(&arena, &sites, i, 9);
        site->allocs = (double)i + 1;
        site->leaked_bytes = i ? 0 : 99;
    }
    tl_sites_trim(&arena, &sites, 100);
    double allocs = 0;
    TL_EACH(site, &sites)
        allocs += site->allocs;
    assert_true(allocs == 5000.0 * 5001 / 2);
    assert_int_equal(sites.count, 100 + 27 + 1);
    assert_true(sites.items[127].leaked_bytes == 99 && sites.items[127].frames.count == 9);
    tl_arena_free(&arena);
}

static size_t count_sites(const tl_journal_head *head, size_t size, tl_namer *namer)
{
    tl_run_stacks stacks = {0};
    if (size >= sizeof *head && head->magic == TL_JOURNAL_MAGIC)
        tl_journal_harvest(namer->arena, (tl_journal_view){head, TL_MIN(size, head->used)},
                           head->started + 1000000000, namer, &stacks);
    return stacks.heap ? stacks.heap->sites.count : 0;
}

TEST(a_journal_that_the_program_scribbled_on_is_read_without_harm)
{
    tl_journal *journal = tl_journal_open(NULL, TL_JOURNAL_HEAP, 1);
    require(journal);
    tl_readable readable = 0;
    tl_walk walk;
    tl_capture capture = {.registers = tl_registers_here(),
                          .walk = &walk,
                          .steps_left = TL_LONGEST_WALK,
                          .readable = &readable,
                          .span = tl_journal_name(journal, "span")};
    tl_stack_entry *stack = tl_journal_capture(journal, &capture);
    require(stack);
    stack->samples = 1;
    size_t size = journal->head->used;
    uint32_t *copy = aligned_alloc(TL_ENTRY_ALIGNMENT, size);
    require(copy);
    tl_arena arena = {0};
    tl_namer namer = {.arena = &arena};
    assert_int_equal(count_sites(journal->head, size, &namer), 1);
    uint64_t seed = 3;
    for (int round = 0; round < 3000; round++) {
        memcpy(copy, journal->head, size);
        for (int i = 0; i < 30; i++) {
            uint64_t value = next_random(&seed);
            copy[next_random(&seed) % (size / 4)] = (uint32_t)(value >> 32 >> value % 32);
        }
        assert_in_range(count_sites((void *)copy, size, &namer), 0, size / sizeof *stack);
    }
    free(copy);
    tl_namer_close(&namer);
    tl_arena_free(&arena);
    tl_journal_close(journal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_merge_to_the_same_bytes_in_any_order),
        cmocka_unit_test(a_missing_heap_is_left_out_and_a_missing_total_stays_missing),
        cmocka_unit_test(trimming_keeps_the_totals_and_the_whole_stack_of_a_rare_leak),
        cmocka_unit_test(a_journal_that_the_program_scribbled_on_is_read_without_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
