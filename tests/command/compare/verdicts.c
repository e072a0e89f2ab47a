/* The verdicts' error rates, by simulation, and Holm's steps against a worked example. */
#include "core/base/compiler.h"
#include "core/stats/verdict.h"
#include "support/unit.h"

enum { ROWS = 30, PAIRS = 40 };

/* Cauchy noise, with tails as heavy as any machine's. */
static double noise(uint64_t *seed)
{
    return 0.002 * tan(M_PI * ((double)(next_random(seed) >> 11) / 0x1p53 - 0.5));
}

TEST(a_whole_suite_of_unchanged_rows_rarely_has_one_false_alarm)
{
    static double changes[ROWS][PAIRS];
    uint64_t seed = 1;
    int alarms = 0, found = 0;
    for (int trial = 0; trial < 1000; trial++) {
        tl_evidence rows[ROWS], *family[ROWS];
        for (size_t i = 0; i < ROWS; i++) {
            for (size_t j = 0; j < PAIRS; j++)
                changes[i][j] = noise(&seed) + (i == 0 ? 0.02 : 0);
            tl_sort(changes[i], PAIRS);
            rows[i] = (tl_evidence){changes[i], .pairs = PAIRS};
            family[i] = &rows[i];
        }
        tl_judge(family, ROWS, 0.05);
        bool alarm = false;
        for (size_t i = 1; i < ROWS; i++)
            alarm |= rows[i].verdict != TL_IS_UNSURE;
        alarms += alarm;
        found += rows[0].verdict == TL_IS_HIGHER;
    }
    assert_in_range(alarms, 1, 50);
    assert_in_range(found, 990, 1000);
}

/* n pairs that all rose have p = 2 / 2^n: 0.0156 for 7, and 0.031 for 6. */
TEST(holm_passes_its_share_on_after_each_rejection)
{
    static const double rises[] = {1, 1, 1, 1, 1, 1, 1}, mixed[] = {-1, -1, -1, 1, 1, 1};
    tl_evidence seven = {rises, .pairs = 7}, six = {rises, .pairs = 6}, null = {mixed, .pairs = 6};
    tl_judge((tl_evidence *[]){&six, &seven}, 2, 0.05);
    assert_true(six.verdict == TL_IS_HIGHER && seven.verdict == TL_IS_HIGHER);
    tl_judge((tl_evidence *[]){&six, &seven, &null}, 3, 0.05);
    assert_true(six.verdict == TL_IS_UNSURE && seven.verdict == TL_IS_HIGHER);
    assert_true(isnan(six.interval.low));
    assert_int_equal(tl_pairs_needed(1, 0.05), 6);
    assert_int_equal(tl_pairs_needed(100, 0.05), 12);
}

TEST(a_change_of_exactly_the_margin_is_within_it)
{
    tl_evidence e = {.old = {100, 100, 100}, .new = {101, 101, 101}, .margin = 0.01};
    tl_judge((tl_evidence *[]){&e}, 1, 0.05);
    assert_int_equal(e.verdict, TL_IS_SAME);
    e.drift = 0.001;
    tl_judge((tl_evidence *[]){&e}, 1, 0.05);
    assert_int_equal(e.verdict, TL_IS_UNSURE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_suite_of_unchanged_rows_rarely_has_one_false_alarm),
        cmocka_unit_test(holm_passes_its_share_on_after_each_rejection),
        cmocka_unit_test(a_change_of_exactly_the_margin_is_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
