/* The table of metrics, the lists that it gives, and the reduction of samples. */
#include "core/run/reduce.h"
#include "support/unit.h"

TEST(every_row_has_a_name_of_its_own_and_refers_only_to_other_rows)
{
    const tl_traits *row;
    for (size_t i = 0; (row = tl_built_in_at(i)); i++) {
        assert_ptr_equal(tl_built_in_find(row->name), row);
        assert_true(!row->alias || tl_built_in_find(row->alias) == row);
        assert_true(!row->yields_to || tl_built_in_find(row->yields_to));
        assert_int_equal(row->source == TL_FROM_RATIO, row->numerator != NULL);
        if (row->numerator)
            assert_true(tl_built_in_find(row->numerator) && tl_built_in_find(row->denominator));
    }
}

TEST(what_a_run_saved_overrides_the_table_and_an_older_run_gets_the_tables)
{
    tl_run_metric saved = {.name = "allocs"};
    tl_shape_clear(&tl_metric_shape, &saved);
    tl_traits traits = tl_metric_traits("allocs", &saved);
    assert_true(traits.gates && traits.has_margin && traits.repeats == TL_REPEATS_EXACTLY);
    saved.better = "higher";
    saved.repeats = "a word from a later release";
    traits = tl_metric_traits("allocs", &saved);
    assert_true(traits.higher_is_better && !traits.gates && !traits.has_margin);
    assert_int_equal(traits.repeats, TL_REPEATS_LOOSELY);
}

TEST(a_name_that_only_resembles_a_built_in_one_gets_none_of_its_traits)
{
    const char *names[] = {"exact-hits", "allocs2", "alloc", "allocs:u", "my-ipc", ""};
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        tl_traits traits = tl_metric_traits(names[i], NULL);
        assert_true(!traits.gates && !traits.higher_is_better && !traits.repeats);
        assert_string_equal(traits.label, names[i]);
    }
    assert_true(tl_metric_traits("IPC", NULL).higher_is_better);
    assert_int_equal(tl_metric_traits("instructions:k", NULL).repeats, TL_REPEATS_CLOSELY);
    assert_false(tl_metric_traits("instructions:k", NULL).gates);
}

TEST(a_plus_adds_to_the_usual_list_and_anything_else_replaces_it)
{
    tl_arena arena = {0};
    assert_string_equal(tl_chosen_metrics(&arena, NULL, "a,b", "a"), "a,b");
    assert_string_equal(tl_chosen_metrics(&arena, "+c,d", "a,b", "a"), "a,b,c,d");
    assert_string_equal(tl_chosen_metrics(&arena, "c", "a,b", "a"), "a,c");
    assert_string_equal(tl_chosen_metrics(&arena, "c", "a,b", NULL), "c");
    assert_contains(tl_usual_metrics(&arena, TL_USUAL_FOR_COMMANDS, true), ",cycles,ipc");
    assert_false(strstr(tl_usual_metrics(&arena, TL_USUAL_FOR_COMMANDS, false), ",ipc"));
    assert_true(tl_list_draws_on("time,each=syscalls/rows", TL_FROM_EXACT));
    assert_false(tl_list_draws_on("time,exact-hits", TL_FROM_EXACT));
    tl_arena_free(&arena);
}

static tl_figure reduced(tl_sample_kind kind, double *samples, size_t count)
{
    tl_arena arena = {0};
    tl_figure figure = {.coverage = NAN, .samples = {samples, count, count}};
    tl_figure_reduce(&arena, &figure, kind, "it varies");
    tl_arena_free(&arena);
    return figure;
}

TEST(times_get_their_median_and_counts_a_value_that_occurred)
{
    double samples[] = {40, NAN, 10, 30, 20};
    assert_near(reduced(TL_NOISY_SAMPLES, samples, 5).value, 25, 0);
    tl_figure count = reduced(TL_COUNTED_SAMPLES, samples, 5);
    assert_true(count.value == 20 && count.low == 10 && count.high == 40);
    assert_string_equal(count.quality, TL_UNSTEADY);
    assert_string_equal(count.why, "it varies");
    assert_string_equal(reduced(TL_COUNTED_SAMPLES, (double[]){7, 7}, 2).quality, TL_REPEATABLE);
    assert_string_equal(reduced(TL_NOISY_SAMPLES, samples + 1, 1).quality, TL_MISSING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_has_a_name_of_its_own_and_refers_only_to_other_rows),
        cmocka_unit_test(what_a_run_saved_overrides_the_table_and_an_older_run_gets_the_tables),
        cmocka_unit_test(a_name_that_only_resembles_a_built_in_one_gets_none_of_its_traits),
        cmocka_unit_test(a_plus_adds_to_the_usual_list_and_anything_else_replaces_it),
        cmocka_unit_test(times_get_their_median_and_counts_a_value_that_occurred),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
