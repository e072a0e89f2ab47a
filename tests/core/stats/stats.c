#include "core/stats/arithmetic.h"
#include "core/stats/growth.h"
#include "core/stats/histogram.h"
#include "core/stats/sample.h"
#include "support/unit.h"

static double uniform(uint64_t *seed)
{
    return (double)(next_random(seed) >> 11) / 0x1p53;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

TEST(sorting_agrees_with_qsort)
{
    uint64_t seed = 1;
    for (size_t count = 1; count < 80; count++) {
        double ours[80], theirs[80];
        for (size_t i = 0; i < count; i++)
            ours[i] = theirs[i] = (double)(next_random(&seed) % 20);
        tl_sort(ours, count);
        qsort(theirs, count, sizeof *theirs, compare);
        assert_memory_equal(ours, theirs, count * sizeof *ours);
    }
}

TEST(a_median_leaves_out_what_is_not_finite_and_leaves_its_list_alone)
{
    tl_arena arena = {0};
    double values[] = {9, NAN, 2, INFINITY, 4, 5};
    assert_near(tl_median_of(&arena, &(tl_reals){values, .count = 6}), 4.5, 0);
    assert_near(tl_median_of(&arena, &(tl_reals){values, .count = 5}), 4, 0);
    assert_true(isnan(tl_median_of(&arena, &(tl_reals){values + 1, .count = 1})));
    assert_near(values[0], 9, 0);
    tl_arena_free(&arena);
}

TEST(a_deviation_is_that_of_a_sample)
{
    const double values[] = {1e9 + 1, 1e9 + 4, 1e9 + 7};
    assert_near(tl_stddev(values, 3), 3, 1e-12);
    assert_near(tl_stddev(values, 1), 0, 0);
    assert_true(isnan(tl_stddev(values, 0)));
}

TEST(roots_and_logarithms_agree_with_libm)
{
    uint64_t seed = 2;
    for (int i = 0; i < 2000; i++) {
        double x = exp(120 * uniform(&seed) - 60);
        assert_near(tl_sqrt(x) / sqrt(x), 1, 1e-15);
        assert_near(tl_log2(x), log2(x), 1e-12);
    }
    assert_true(tl_sqrt(0) == 0 && isnan(tl_sqrt(-1)) && isnan(tl_log2(0)));
}

TEST(coin_tails_agree_with_the_gamma_function)
{
    for (size_t n = 1; n < 5000; n += 1 + n / 2) {
        double sum = 0, tosses = (double)n;
        for (size_t k = 0; k <= n / 2; k++) {
            double heads = (double)k;
            sum += exp(lgamma(tosses + 1) - lgamma(heads + 1) - lgamma(tosses - heads + 1) -
                       tosses * log(2));
            assert_near(tl_coin_tail(k, n), sum, 1e-9 * sum + 1e-300);
        }
    }
}

TEST(the_interval_needs_six_values_and_misses_at_most_one_time_in_twenty)
{
    double values[40] = {1, 2, 3, 4, 5, 6};
    assert_true(isnan(tl_median_interval(values, 5, 0.05).low));
    assert_near(tl_median_interval(values, 6, 0.05).high, 6, 0);
    uint64_t seed = 3;
    int misses = 0;
    for (int trial = 0; trial < 4000; trial++) {
        for (size_t i = 0; i < 40; i++)
            values[i] = -log(uniform(&seed)); /* skewed, with a median of ln 2 */
        tl_sort(values, 40);
        tl_interval interval = tl_median_interval(values, 40, 0.05);
        misses += interval.low > log(2) || interval.high < log(2);
    }
    assert_in_range(misses, 100, 200);
}

TEST(buckets_tile_the_integers_within_one_percent)
{
    for (unsigned bucket = 0; bucket < TL_BUCKETS; bucket++) {
        uint64_t low = tl_bucket_low(bucket), high = tl_bucket_high(bucket);
        assert_int_equal(tl_bucket_of(low), bucket);
        assert_int_equal(tl_bucket_of(high), bucket);
        assert_int_equal(high + 1, bucket + 1 < TL_BUCKETS ? tl_bucket_low(bucket + 1) : 0);
        assert_near(tl_bucket_middle(bucket), low, 0.008 * (double)low);
    }
}

TEST(merged_histograms_give_the_true_percentiles)
{
    enum { COUNT = 1000 };
    tl_arena arena = {0};
    tl_histogram halves[2] = {0};
    double values[COUNT];
    uint64_t seed = 4;
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = floor(exp(30 * uniform(&seed)));
        tl_histogram_add(&arena, &halves[i % 2], tl_bucket_of((uint64_t)values[i]), 1);
    }
    tl_histogram_merge(&arena, &halves[0], &halves[1]);
    qsort(values, COUNT, sizeof *values, compare);
    for (int percent = 1; percent <= 100; percent++) {
        double truth = values[percent * COUNT / 100 - 1];
        assert_near(tl_histogram_quantile(&halves[0], percent / 100.0), truth, 0.008 * truth);
    }
    tl_arena_free(&arena);
}

TEST(each_order_of_growth_is_recognised_through_noise)
{
    static const char *const orders[] = {"O(1)",       "O(log n)", "O(n)",
                                         "O(n log n)", "O(n^2)",   "O(n^3)"};
    double sizes[] = {16, 128, 1024, 8192, 65536}, costs[5];
    uint64_t seed = 5;
    for (size_t order = 0; order < TL_COUNT(orders); order++) {
        for (size_t i = 0; i < 5; i++) {
            double n = sizes[i], curves[] = {1, log2(n), n, n * log2(n), n * n, n * n * n};
            costs[i] = 3 * curves[order] * (0.9 + 0.2 * uniform(&seed));
        }
        tl_growth fit = tl_growth_fit(sizes, costs, 5);
        assert_string_equal(fit.order, orders[order]);
        assert_near(fit.coefficient, 3, 0.3);
    }
    assert_null(tl_growth_fit(sizes, costs, 2).order);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_agrees_with_qsort),
        cmocka_unit_test(a_median_leaves_out_what_is_not_finite_and_leaves_its_list_alone),
        cmocka_unit_test(a_deviation_is_that_of_a_sample),
        cmocka_unit_test(roots_and_logarithms_agree_with_libm),
        cmocka_unit_test(coin_tails_agree_with_the_gamma_function),
        cmocka_unit_test(the_interval_needs_six_values_and_misses_at_most_one_time_in_twenty),
        cmocka_unit_test(buckets_tile_the_integers_within_one_percent),
        cmocka_unit_test(merged_histograms_give_the_true_percentiles),
        cmocka_unit_test(each_order_of_growth_is_recognised_through_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
