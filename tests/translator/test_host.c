/* The program sees itself and its own limits, and not the translator. */
#include "check.h"

enum { THREAD_SLACK = 20000 };

static void assert_unchanged_and_counted(const char *const *argv, const char *output)
{
    run r;
    run_unchanged(&r, argv, (run_options){0});
    assert_int_equal(r.status, 0);
    assert_null(r.result.missing);
    assert_contains(run_output(&r), output);
    run_free(&r);
}

TEST(the_kernel_reports_the_programs_own_vector_arguments_and_file)
{
    assert_unchanged_and_counted(COMMAND(SCENARIO, "kernel", "1"), "/scenario");
    const char *script =
        scratch_file("script", "#!/bin/sh\ntr '\\0' ' ' </proc/$$/cmdline\n", 0755);
    assert_unchanged_and_counted(COMMAND(script), "/bin/sh ");
}

TEST(a_stack_overflow_faults_in_the_guard_page_whatever_the_limit)
{
    assert_unchanged_and_counted(COMMAND(SCENARIO, "guard", "0"), "in the guard page");
    assert_unchanged_and_counted(COMMAND(SCENARIO, "guard", "512"), "in the guard page");
    assert_unchanged_and_counted(COMMAND("sh", "-c", "ulimit -s 96; exec " SCENARIO " guard 0"),
                                 "in the guard page");
}

TEST(an_ordinary_user_can_lock_all_memory_and_then_start_a_thread)
{
    assert_spins(SCENARIO, "mlockall", 1, THREAD_SLACK);
}

TEST(reused_descriptors_a_small_stack_and_a_file_size_limit_of_0_cost_no_counts)
{
    assert_spins(SCENARIO, "descriptors", 2, THREAD_SLACK);
}

TEST(a_mapping_takes_the_highest_gap_that_fits)
{
    count_instructions(COMMAND(SCENARIO, "mappings", "1"), (run_options){0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernel_reports_the_programs_own_vector_arguments_and_file),
        cmocka_unit_test(a_stack_overflow_faults_in_the_guard_page_whatever_the_limit),
        cmocka_unit_test(an_ordinary_user_can_lock_all_memory_and_then_start_a_thread),
        cmocka_unit_test(
            reused_descriptors_a_small_stack_and_a_file_size_limit_of_0_cost_no_counts),
        cmocka_unit_test(a_mapping_takes_the_highest_gap_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
