/* The pure functions over profiles. */
#include "core/run/baseline.h"
#include "core/run/merge/spans.h"
#include "core/run/per_step.h"
#include "core/view/pattern.h"
#include "support/unit.h"

static tl_arena arena;

static void add_span(tl_run_profile *profile, const char *name, int64_t parent, double calls,
                     double total)
{
    tl_run_span span = {.name = name, .parent = parent, .calls = calls};
    for (int peak = 0; peak < 2; peak++) {
        tl_span_metric *metric = tl_shape_push(&tl_span_metric_shape, &arena, &span.metrics);
        require(metric);
        metric->name = peak ? "peak-bytes" : "time";
        metric->peak = peak;
        metric->total = metric->self = total;
    }
    TL_APPEND(&arena, &profile->spans, span);
}

TEST(a_step_costs_the_long_run_less_the_short_one)
{
    tl_run_profile long_run = {0}, short_run = {0}, step = {0};
    add_span(&long_run, "set-up", -1, 1, 5100);
    add_span(&long_run, "loop", -1, 1, 1200);
    add_span(&long_run, "work", 1, 24, 1100);
    add_span(&long_run, "rare", 2, 1, 50);
    add_span(&short_run, "loop", -1, 1, 200);
    add_span(&short_run, "only here", 0, 1, 1);
    add_span(&short_run, "work", 1, 1000, 1);
    add_span(&short_run, "work", 0, 4, 100);
    add_span(&short_run, "set-up", -1, 1, 5000);
    assert_int_equal(tl_profile_per_step(&arena, &long_run, &short_run, 10, &step), 0);
    require(step.spans.count == 3);
    const tl_run_span *spans = step.spans.items;
    assert_string_equal(spans[1].name, "work");
    assert_int_equal(spans[2].parent, 1);
    assert_near(spans[0].calls, 0, 0);
    assert_near(spans[1].calls, 2, 0);
    assert_near(spans[2].calls, 0.1, 0);
    assert_near(tl_span_total(&spans[1], "time"), 100, 0);
    assert_near(tl_span_total(&spans[1], "peak-bytes"), 1100, 0);
    assert_int_equal(tl_profile_per_step(&arena, &long_run, NULL, 100, &step), 0);
    assert_near(tl_span_total(&step.spans.items[0], "time"), 51, 0);
    assert_int_equal(tl_profile_per_step(&arena, &long_run, NULL, 0, &step), -EINVAL);
}

TEST(merging_adds_totals_and_keeps_the_greatest_peak)
{
    tl_run_profile a = {0}, b = {0};
    add_span(&a, "x", -1, 1, 10);
    add_span(&a, "y", 0, 1, 3);
    add_span(&b, "y", -1, 1, 4);
    add_span(&b, "x", -1, 2, 20);
    add_span(&b, "y", 1, 1, NAN);
    tl_span_merger merger = {.arena = &arena};
    tl_merger_add(&merger, &a.spans);
    tl_merger_add(&merger, &b.spans);
    require(merger.spans.count == 3);
    assert_near(tl_span_total(&merger.spans.items[0], "time"), 30, 0);
    assert_near(tl_span_total(&merger.spans.items[0], "peak-bytes"), 20, 0);
    assert_near(tl_span_total(&merger.spans.items[1], "time"), 3, 0);
    assert_int_equal(tl_merger_find(&merger, -1, "y"), 2);
    assert_int_equal(tl_merger_find(&merger, 2, "y"), -1);
}

static tl_run_profile probed(double first, double second)
{
    tl_run_profile profile = {0};
    tl_baseline_add(&arena, &profile.cpu_baseline, "parallel", first);
    tl_baseline_add(&arena, &profile.cpu_baseline, "parallel", second);
    return profile;
}

TEST(a_baseline_warns_only_when_unsteady_or_different)
{
    tl_run_profile steady = probed(50e3, 52e3), slow = probed(75e3, 78e3);
    tl_run_profile unsteady = probed(35e3, 67e3), none = {0};
    assert_null(tl_baseline_warning(&arena, &steady, NULL));
    assert_null(tl_baseline_warning(&arena, &steady, &steady));
    assert_null(tl_baseline_warning(&arena, &steady, &none));
    assert_null(tl_baseline_warning(&arena, &none, &steady));
    assert_contains(tl_baseline_warning(&arena, &unsteady, NULL), "from 35 to 67 µs");
    assert_contains(tl_baseline_warning(&arena, &steady, &unsteady), "the old run");
    assert_contains(tl_baseline_warning(&arena, &slow, &steady), "50% longer");
}

TEST(patterns_choose_and_reject_whole_names)
{
    assert_true(tl_patterns_admit("lex, par*", "parse"));
    assert_true(tl_patterns_admit("*a*b?", "xaabab!"));
    assert_true(tl_patterns_admit("ns::f", "ns::f(int, char)"));
    assert_true(tl_patterns_admit("-lex", "parse"));
    assert_false(tl_patterns_admit("par", "parse"));
    assert_false(tl_patterns_admit("*,-*se", "parse"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_costs_the_long_run_less_the_short_one),
        cmocka_unit_test(merging_adds_totals_and_keeps_the_greatest_peak),
        cmocka_unit_test(a_baseline_warns_only_when_unsteady_or_different),
        cmocka_unit_test(patterns_choose_and_reject_whole_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
