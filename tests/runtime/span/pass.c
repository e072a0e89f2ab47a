/* Spans as the benchmark runner drives them. */
#include "runtime/span/pass.h"
#include "core/base/monotonic.h"
#include "support/unit.h"
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <tally/meter.h>
#include <tally/span.h>
#include <unistd.h>

static tl_arena arena;
static _Thread_local uint64_t rows;

static uint64_t read_rows(TL_UNUSED void *ctx)
{
    return rows;
}

static void *step(void *unused)
{
    TALLY_FUNCTION();
    rows += 3;
    return unused;
}

static tl_run_spans take(void)
{
    tl_run_profile profile = {0};
    assert_int_equal(tl_spans_take(&arena, &profile), 0);
    return profile.spans;
}

TEST(a_muted_process_says_nothing_at_exit)
{
    int ends[2], status;
    require(pipe(ends) == 0);
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        dup2(ends[1], STDERR_FILENO);
        step(NULL);
        tl_spans_mute();
        exit(0);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &status, 1), 0);
    require(waitpid(child, &status, 0) == child && status == 0);
}

TEST(muted_spans_only_note_that_they_ran)
{
    tl_spans_mute();
    assert_false(tl_spans_ran());
    tally_spans_start();
    step(NULL);
    assert_true(tl_spans_ran());
    assert_int_equal(take().count, 0);
}

TEST(only_spans_inside_brackets_count_on_any_thread)
{
    assert_int_equal(tl_spans_prepare("rows", NULL), 0);
    TALLY_SPAN("around the loop");
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        step(NULL);
        tl_spans_bracket(true);
        step(NULL);
        require(pthread_create(&thread, NULL, step, NULL) == 0);
        pthread_join(thread, NULL);
        tl_spans_bracket(false);
    }
    tl_run_spans spans = take();
    require(spans.count == 1);
    assert_near(spans.items[0].calls, 8, 0);
    assert_near(tl_span_total(spans.items, "rows"), 24, 0);
    assert_int_equal(take().count, 0);
}

TEST(a_span_leaves_out_a_pause_inside_it)
{
    assert_int_equal(tl_spans_prepare("rows", NULL), 0);
    tl_spans_bracket(true);
    uint64_t outside = -tl_monotonic_ns(), paused = 0;
    for (int i = 0; i < 2; i++) {
        TALLY_SPAN("paused inside");
        rows += 1;
        tl_spans_bracket(false);
        paused -= tl_monotonic_ns();
        usleep(20000);
        step(NULL);
        paused += tl_monotonic_ns();
        if (i == 0) /* the second call ends during its pause */
            tl_spans_bracket(true);
    }
    outside += tl_monotonic_ns();
    tl_run_spans spans = take();
    require(spans.count == 1);
    assert_near(tl_span_total(spans.items, "rows"), 2, 0);
    assert_true(tl_span_total(spans.items, "time") < (double)outside - 0.99 * (double)paused);
}

TEST(a_misspelt_metric_is_refused)
{
    tally_error err;
    assert_true(tl_spans_prepare("rosw", &err) < 0);
    assert_contains(err.message, "rosw");
}

TEST(each_baseline_adds_one_reading_of_both_probes)
{
    tl_run_profile profile = {0};
    for (int i = 0; i < 2; i++)
        assert_int_equal(tl_baseline_measure(&arena, &profile), 0);
    require(profile.cpu_baseline.count == 2);
    assert_int_equal(profile.cpu_baseline.items[1].spread.count, 2);
}

int main(void)
{
    tally_metric_define("rows", "count", read_rows, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_muted_process_says_nothing_at_exit),
        cmocka_unit_test(muted_spans_only_note_that_they_ran),
        cmocka_unit_test(only_spans_inside_brackets_count_on_any_thread),
        cmocka_unit_test(a_span_leaves_out_a_pause_inside_it),
        cmocka_unit_test(a_misspelt_metric_is_refused),
        cmocka_unit_test(each_baseline_adds_one_reading_of_both_probes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
