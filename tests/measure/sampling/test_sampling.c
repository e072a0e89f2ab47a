/* The sampler's bookkeeping, fed with made-up records, and the lists that name code. */
#include "support/unit.h"

#include "measure/sampling/account.h"
#include "measure/sampling/listed_names.h"
#include <stdlib.h>

enum { MS = 1000000, FIRST_WAIT = TL_BLOCKED + 1 };

static uint64_t draw(uint64_t *seed, uint64_t below)
{
    return next_random(seed) % below;
}

static tl_stack_id stack_at(tl_store *store, tl_code_place place)
{
    return tl_store_add_stack(store, &(tl_walked_stack){{place}, .depth = 1});
}

/* With a `place` of 0, the time in any stack. */
static uint64_t time_in(const tl_store *store, tl_code_place place, unsigned kind)
{
    uint64_t time = 0;
    TL_EACH(cell, &store->cells)
        if (cell->activity.kind == kind &&
            (!place || store->nodes.items[cell->activity.stack - 1].place == place))
            time += cell->time;
    return time;
}

static void days_of_new_stacks_and_threads_fit_in_bounds_and_lose_no_time(TL_UNUSED void **state)
{
    enum { SAMPLES = 60000, STEP_MS = 5000, DEPTH = 6, LEAVES = 50, CALLERS = 1000 };
    const tl_code_place hot = tl_place_in(TL_FIRST_IMAGE, CALLERS);
    const tl_code_place leaf = tl_place_in(TL_FIRST_IMAGE + 1, 0);
    tl_store *store = calloc(1, sizeof *store);
    require(store);
    uint64_t seed = 1, in_leaf = 0;
    unsigned lasting = tl_store_add_row(store);
    tl_stack_id kept = stack_at(store, hot), *keep[] = {&kept};
    tl_walked_stack stack = {.depth = DEPTH};
    for (uint64_t i = 0; i < SAMPLES; i++) {
        tl_time_range now = {i * STEP_MS * MS, i * STEP_MS * MS};
        stack.frames[0] = leaf + draw(&seed, LEAVES);
        for (size_t depth = 1; depth < DEPTH; depth++)
            stack.frames[depth] = tl_place_in(TL_FIRST_IMAGE, draw(&seed, CALLERS));
        in_leaf += stack.frames[0] == leaf ? MS : 0;
        unsigned row = i % 8 ? TL_SHARED_ROW : tl_store_add_row(store);
        tl_store_charge(store, row, (tl_activity){tl_store_add_stack(store, &stack), TL_RUNNING},
                        now, MS, 1);
        tl_store_end_row(store, row);
        tl_store_charge(store, lasting, (tl_activity){kept, TL_RUNNING}, now, MS, 1);
        if (tl_store_needs_pruning(store))
            tl_store_prune(store, keep, 1);
        require(store->nodes.count <= TL_MOST_NODES && store->cells.count <= TL_MOST_CELLS);
    }
    assert_true(store->least_kept && store->sharers && !store->failed);
    assert_in_range(store->last_bucket, TL_MOST_BUCKETS / 2, TL_MOST_BUCKETS - 1);
    assert_int_equal(time_in(store, 0, TL_RUNNING), 2 * (uint64_t)SAMPLES * MS);
    assert_int_equal(time_in(store, hot, TL_RUNNING), (uint64_t)SAMPLES * MS);
    assert_int_equal(time_in(store, leaf, TL_RUNNING), in_leaf);
    assert_int_equal(store->rows[lasting].cpu_time, (uint64_t)SAMPLES * MS);
    tl_store_free(store);
    free(store);
}

/* One wait in ten is caught, whatever its length, as when the sampler is short of a processor. */
static void waits_that_are_missed_go_to_those_of_their_length(TL_UNUSED void **state)
{
    enum { ROUNDS = 2000, RUN_NS = 10000 };
    const uint64_t lengths[] = {50000, 3000000};
    tl_accounting *all = calloc(1, sizeof *all);
    require(all);
    all->has_waits = true;
    tl_account account = {tl_store_add_row(&all->store), .state = TL_THREAD_RUNNING};
    uint64_t seed = 2, now = 0;
    for (size_t i = 0; i < ROUNDS * TL_COUNT(lengths); i++) {
        size_t which = i % TL_COUNT(lengths);
        tl_activity wait = {stack_at(&all->store, tl_place_in(TL_FIRST_IMAGE, which)), FIRST_WAIT};
        tl_account_switch(all, &account, TL_THREAD_BLOCKED, now += RUN_NS);
        if (!draw(&seed, 10))
            tl_account_catch(&account, wait, now + 1);
        else if (!draw(&seed, 10)) /* this look came too late, and saw some other wait */
            tl_account_catch(&account, (tl_activity){wait.stack, FIRST_WAIT + 1},
                             now + lengths[which] + 1);
        tl_account_switch(all, &account, TL_THREAD_RUNNING, now += lengths[which]);
    }
    tl_account_settle(all, &account, NULL, now, true);
    for (size_t i = 0; i < TL_COUNT(lengths); i++)
        assert_int_equal(time_in(&all->store, tl_place_in(TL_FIRST_IMAGE, i), FIRST_WAIT),
                         ROUNDS * lengths[i]);
    assert_int_equal(time_in(&all->store, 0, TL_REST_OF_RUNNING),
                     ROUNDS * TL_COUNT(lengths) * RUN_NS);
    tl_store_free(&all->store);
    free(all);
}

static void the_time_from_a_wake_up_to_running_is_not_blocked(TL_UNUSED void **state)
{
    const uint64_t ms = MS;
    tl_accounting *all = calloc(1, sizeof *all);
    require(all);
    all->has_waits = true;
    tl_account account = {tl_store_add_row(&all->store), .state = TL_THREAD_BLOCKED};
    tl_code_place place = tl_place_in(TL_FIRST_IMAGE, 1);
    tl_account_catch(&account, (tl_activity){stack_at(&all->store, place), FIRST_WAIT}, ms);
    tl_account_switch(all, &account, TL_THREAD_RUNNING, 50 * ms);
    tl_account_switch(all, &account, TL_THREAD_RUNNABLE, 60 * ms);
    tl_account_switch(all, &account, TL_THREAD_RUNNING, 65 * ms);
    tl_account_settle(all, &account, &(tl_thread_times){10 * ms, .runnable = 25 * ms}, 65 * ms,
                      true);
    assert_int_equal(time_in(&all->store, place, FIRST_WAIT), 30 * ms);
    assert_int_equal(time_in(&all->store, place, TL_RUNNABLE), 20 * ms);
    assert_int_equal(time_in(&all->store, 0, TL_RUNNABLE), 25 * ms);
    tl_store_free(&all->store);
    free(all);
}

static void a_late_reading_of_the_schedulers_account_neither_adds_nor_loses(TL_UNUSED void **state)
{
    const uint64_t ms = MS;
    tl_accounting *all = calloc(1, sizeof *all);
    require(all);
    tl_account account = {tl_store_add_row(&all->store), .state = TL_THREAD_RUNNING};
    tl_account_settle(all, &account, &(tl_thread_times){40 * ms, .lateness = 50 * ms}, ms, false);
    assert_int_equal(time_in(&all->store, 0, TL_REST_OF_CPU_TIME), ms);
    tl_account_settle(all, &account, &(tl_thread_times){.running = 95 * ms}, 90 * ms, false);
    assert_int_equal(time_in(&all->store, 0, TL_REST_OF_CPU_TIME), 95 * ms);
    tl_store_free(&all->store);
    free(all);
}

static void a_mapping_replaces_what_it_overlaps(TL_UNUSED void **state)
{
    enum { PAGES = 64, PAGE = 4096, MAPPINGS = 300 };
    tl_images images;
    require(tl_images_open(&images, "/nonexistent", MAPPINGS));
    tl_address_space space = {&images, .pid = 0};
    tl_code_place expected[PAGES] = {0};
    uint64_t seed = 3;
    for (uint64_t i = 0; i < MAPPINGS; i++) {
        uint64_t first = draw(&seed, PAGES), end = first + 1 + draw(&seed, 8);
        tl_mapped_range code = {
            first * PAGE, end * PAGE, i * PAGE, 1, i + 1, .path = "/nonexistent/code"};
        tl_space_map(&space, 0, &code, 0);
        for (uint64_t page = first; page < TL_MIN(end, PAGES); page++)
            expected[page] = tl_place_in(TL_FIRST_IMAGE + (unsigned)i, (i + page - first) * PAGE);
        for (uint64_t page = 0; page < PAGES; page++)
            assert_int_equal(tl_space_find(&space, page * PAGE), expected[page]);
    }
    tl_space_clear(&space);
    tl_images_close(&images);
}

static void a_perf_maps_latest_whole_line_names_an_address(TL_UNUSED void **state)
{
    static const char map[] = "1000 100 old\n0x1010 0x10 a name with spaces\r\n-1 5 negative\n"
                              "3000\n10 stray\n0 ffffffffffff everything\n4000 10 unfinis";
    tl_listed_name wanted[] = {{.address = 0xfff},  {.address = 0x1000}, {.address = 0x101f},
                               {.address = 0x1100}, {.address = 0x3000}, {.address = 0x4000}};
    tl_arena arena = {0};
    tl_perf_map_find(&arena, map, sizeof map - 1, wanted, TL_COUNT(wanted));
    assert_string_equal(wanted[1].name, "old");
    assert_string_equal(wanted[2].name, "a name with spaces");
    assert_false(wanted[0].name || wanted[3].name || wanted[4].name || wanted[5].name);
    tl_arena_free(&arena);
}

static void a_kernel_address_has_the_nearest_symbol_before_it(TL_UNUSED void **state)
{
    static const char list[] = "ff300 t in_module\t[disk]\nff100 T first\nff180 d data\n"
                               "00000 T hidden\nff120 T second\n";
    tl_listed_name wanted[] = {
        {.address = 0x50}, {.address = 0x130}, {.address = 0x190}, {.address = 0x300}};
    tl_arena arena = {0};
    tl_kallsyms_find(&arena, list, sizeof list - 1, 0xfff, wanted, TL_COUNT(wanted));
    assert_null(wanted[0].name);
    assert_string_equal(wanted[1].name, "second");
    assert_string_equal(wanted[2].name, "second");
    assert_string_equal(wanted[3].name, "in_module");
    tl_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(days_of_new_stacks_and_threads_fit_in_bounds_and_lose_no_time),
        cmocka_unit_test(waits_that_are_missed_go_to_those_of_their_length),
        cmocka_unit_test(the_time_from_a_wake_up_to_running_is_not_blocked),
        cmocka_unit_test(a_late_reading_of_the_schedulers_account_neither_adds_nor_loses),
        cmocka_unit_test(a_mapping_replaces_what_it_overlaps),
        cmocka_unit_test(a_perf_maps_latest_whole_line_names_an_address),
        cmocka_unit_test(a_kernel_address_has_the_nearest_symbol_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
