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
    static const double rises[] = {0.1, 1, 1, 1, 1, 1, 1}, mixed[] = {-1, -1, -1, 1, 1, 1};
    tl_evidence seven = {rises, .pairs = 7}, six = {rises, .pairs = 6}, null = {mixed, .pairs = 6};
    tl_judge((tl_evidence *[]){&six, &seven}, 2, 0.05);
    assert_true(six.verdict == TL_IS_HIGHER && seven.verdict == TL_IS_HIGHER);
    tl_judge((tl_evidence *[]){&six, &seven, &null}, 3, 0.05);
    assert_true(six.verdict == TL_IS_UNSURE && seven.verdict == TL_IS_HIGHER);
    assert_int_equal(tl_pairs_needed(1, 0.05), 6);
    assert_int_equal(tl_pairs_needed(100, 0.05), 12);
}

/* Six pairs cannot reach the level of a family of 30 by their signs. */
TEST(few_pairs_show_a_vast_change_and_seldom_a_false_one)
{
    enum { FEW = 6 };
    uint64_t seed = 2;
    int alarms = 0, found = 0;
    for (int trial = 0; trial < 1000; trial++) {
        double changes[ROWS][FEW];
        tl_evidence rows[ROWS], *family[ROWS];
        for (size_t i = 0; i < ROWS; i++) {
            for (size_t j = 0; j < FEW; j++)
                changes[i][j] = noise(&seed) + (i == 0 ? 20 : 0);
            tl_sort(changes[i], FEW);
            rows[i] = (tl_evidence){changes[i], .pairs = FEW};
            family[i] = &rows[i];
        }
        tl_judge(family, ROWS, 0.05);
        bool alarm = false;
        for (size_t i = 1; i < ROWS; i++)
            alarm |= rows[i].verdict != TL_IS_UNSURE;
        alarms += alarm;
        found += rows[0].verdict == TL_IS_HIGHER;
    }
    assert_in_range(alarms, 0, 50);
    assert_in_range(found, 995, 1000);
}

/* Counts the runs of pure noise that reach a verdict, at any of three looks at more and more pairs.
 */
static int alarms_in_three_looks(const double shares[3])
{
    static const size_t pairs[] = {25, 75, 150};
    uint64_t seed = 3;
    int alarms = 0;
    for (int trial = 0; trial < 2000; trial++) {
        double changes[150];
        tl_evidence e = {changes};
        for (size_t look = 0; look < TL_COUNT(pairs) && e.verdict == TL_IS_UNSURE; look++) {
            while (e.pairs < pairs[look])
                changes[e.pairs++] = noise(&seed);
            tl_sort(changes, e.pairs);
            e.alpha_share = shares[look];
            tl_judge((tl_evidence *[]){&e}, 1, 0.05);
        }
        alarms += e.verdict != TL_IS_UNSURE;
    }
    return alarms;
}

TEST(looks_that_share_the_chance_of_a_false_alarm_keep_to_it)
{
    assert_in_range(alarms_in_three_looks((double[]){0.5, 0.25, 0.25}), 1, 100);
    assert_in_range(alarms_in_three_looks((double[]){1, 1, 1}), 101, 2000);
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
        cmocka_unit_test(few_pairs_show_a_vast_change_and_seldom_a_false_one),
        cmocka_unit_test(looks_that_share_the_chance_of_a_false_alarm_keep_to_it),
        cmocka_unit_test(a_change_of_exactly_the_margin_is_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
