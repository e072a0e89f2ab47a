/* Whatever a program does, it behaves as it does natively, and its work is counted. */
#include "check.h"

enum { THREAD_SLACK = 20000 };

TEST(a_plain_loop_is_counted_exactly)
{
    assert_spins(SCENARIO, "plain", 1, 0);
}

TEST(counting_goes_on_after_getenv)
{
    assert_spins(SCENARIO, "variables", 1, 0);
}

TEST(every_thread_is_counted)
{
    assert_spins(SCENARIO, "threads", 8, THREAD_SLACK);
}

TEST(a_thread_that_outlives_main_is_counted)
{
    assert_spins(SCENARIO, "orphan", 1, THREAD_SLACK);
}

TEST(a_cancelled_thread_is_counted)
{
    assert_spins(SCENARIO, "cancel", 1, THREAD_SLACK);
}

TEST(a_handler_is_counted_and_sees_its_own_mask_and_action)
{
    assert_spins(SCENARIO, "handler", 1, 0);
}

TEST(longjmp_out_of_a_handler_is_followed)
{
    assert_spins(SCENARIO, "longjmp", 2, 0);
}

TEST(a_fault_shows_the_programs_context_and_obeys_changes_to_it)
{
    assert_spins(SCENARIO, "fault", 1, 0);
}

TEST(a_stack_overflow_is_handled_on_the_alternate_stack)
{
    assert_spins(SCENARIO, "overflow", 1, 0);
}

TEST(an_interrupted_call_restarts_and_is_counted_once)
{
    assert_spins(SCENARIO, "restart", 1, 0);
}

TEST(sigsuspend_is_interrupted)
{
    assert_spins(SCENARIO, "interrupt", 1, 0);
}

TEST(a_handler_can_unwind_through_its_frame)
{
    assert_spins(SCENARIO, "unwind", 1, 0);
}

TEST(threads_compute_the_same_amid_signals)
{
    run r;
    run_unchanged(&r, COMMAND(SCENARIO, "storm", "1"), (run_options){0});
    assert_null(r.result.missing);
    run_free(&r);
}

TEST(a_program_that_aborts_is_counted)
{
    assert_spins(SCENARIO, "abort", 1, 0);
}

TEST(a_forked_child_is_counted_from_the_fork)
{
    assert_spins(SCENARIO, "fork", 3, 0);
}

TEST(a_spawned_child_is_counted)
{
    assert_spins(SCENARIO, "spawn", 1, 0);
}

TEST(a_process_can_end_while_another_thread_spawns)
{
    for (int i = 0; i < 10; i++)
        count_instructions(COMMAND(SCENARIO, "hurry", "1"), (run_options){0});
}

TEST(a_vforked_child_is_counted)
{
    assert_spins(SCENARIO, "vfork", 1, 0);
}

TEST(exec_is_followed_with_no_descriptors_and_no_environment)
{
    assert_spins(SCENARIO, "exec", 2, 0);
}

TEST(exec_by_descriptor_is_followed)
{
    assert_spins(SCENARIO, "fexecve", 1, 0);
}

TEST(a_library_loaded_where_another_was_runs_its_own_code)
{
    assert_spins(SCENARIO, "dlopen", 2, 0);
}

TEST(code_rewritten_in_writable_memory_runs_as_rewritten)
{
    assert_spins(SCENARIO, "writable", 3, 0);
}

TEST(code_rewritten_between_mprotects_runs_as_rewritten)
{
    assert_spins(SCENARIO, "toggled", 3, 0);
}

TEST(code_rewritten_through_a_second_mapping_runs_as_rewritten)
{
    assert_spins(SCENARIO, "double", 3, 0);
}

TEST(code_can_rewrite_its_next_instruction)
{
    assert_spins(SCENARIO, "rewrite", 1, 0);
}

TEST(code_can_run_with_alignment_checks_on)
{
    assert_spins(SCENARIO, "aligned", 1, 0);
}

TEST(threads_can_make_and_unmap_code_at_once)
{
    assert_spins(SCENARIO, "churn", 3, THREAD_SLACK);
}

TEST(exceptions_unwind_and_are_counted)
{
    need_program(PROGRAMS "/exceptions");
    assert_spins(PROGRAMS "/exceptions", "", 2, 0);
}

TEST(a_static_program_is_counted)
{
    need_program(PROGRAMS "/minimal_static");
    assert_spins(PROGRAMS "/minimal_static", "", 1, 0);
}

TEST(a_program_at_a_fixed_address_is_counted)
{
    need_program(PROGRAMS "/minimal_no_pie");
    assert_spins(PROGRAMS "/minimal_no_pie", "", 1, 0);
}

TEST(a_script_and_its_children_are_counted)
{
    const char *script =
        scratch_file("script", "#! /bin/sh  -e \necho \"$0\" $-\nexec " SCENARIO " \"$@\"\n", 0755);
    assert_spins(script, "fork", 3, 0);
}

TEST(the_program_sees_its_own_name_environment_descriptors_and_signals)
{
    run r;
    run_unchanged(&r, COMMAND(SCENARIO, "self", "1"), (run_options){0});
    assert_contains(run_output(&r), "/scenario\nscenario\n");
    run_free(&r);
    run_unchanged(&r, COMMAND(SCENARIO, "become", "1", SCENARIO, "self", "1"), (run_options){0});
    assert_null(r.result.missing);
    run_free(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_loop_is_counted_exactly),
        cmocka_unit_test(counting_goes_on_after_getenv),
        cmocka_unit_test(every_thread_is_counted),
        cmocka_unit_test(a_thread_that_outlives_main_is_counted),
        cmocka_unit_test(a_cancelled_thread_is_counted),
        cmocka_unit_test(a_handler_is_counted_and_sees_its_own_mask_and_action),
        cmocka_unit_test(longjmp_out_of_a_handler_is_followed),
        cmocka_unit_test(a_fault_shows_the_programs_context_and_obeys_changes_to_it),
        cmocka_unit_test(a_stack_overflow_is_handled_on_the_alternate_stack),
        cmocka_unit_test(an_interrupted_call_restarts_and_is_counted_once),
        cmocka_unit_test(sigsuspend_is_interrupted),
        cmocka_unit_test(a_handler_can_unwind_through_its_frame),
        cmocka_unit_test(threads_compute_the_same_amid_signals),
        cmocka_unit_test(a_program_that_aborts_is_counted),
        cmocka_unit_test(a_forked_child_is_counted_from_the_fork),
        cmocka_unit_test(a_spawned_child_is_counted),
        cmocka_unit_test(a_process_can_end_while_another_thread_spawns),
        cmocka_unit_test(a_vforked_child_is_counted),
        cmocka_unit_test(exec_is_followed_with_no_descriptors_and_no_environment),
        cmocka_unit_test(exec_by_descriptor_is_followed),
        cmocka_unit_test(a_library_loaded_where_another_was_runs_its_own_code),
        cmocka_unit_test(code_rewritten_in_writable_memory_runs_as_rewritten),
        cmocka_unit_test(code_rewritten_between_mprotects_runs_as_rewritten),
        cmocka_unit_test(code_rewritten_through_a_second_mapping_runs_as_rewritten),
        cmocka_unit_test(code_can_rewrite_its_next_instruction),
        cmocka_unit_test(code_can_run_with_alignment_checks_on),
        cmocka_unit_test(threads_can_make_and_unmap_code_at_once),
        cmocka_unit_test(exceptions_unwind_and_are_counted),
        cmocka_unit_test(a_static_program_is_counted),
        cmocka_unit_test(a_program_at_a_fixed_address_is_counted),
        cmocka_unit_test(a_script_and_its_children_are_counted),
        cmocka_unit_test(the_program_sees_its_own_name_environment_descriptors_and_signals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
