/* Reading and steering the counts from inside the program. */
#include "check.h"

#include "core/symbols/fold.h"

static uint64_t count(const char *scenario, const char *turns)
{
    return count_instructions(COMMAND(SCENARIO, scenario, turns), (run_options){0});
}

TEST(a_program_reads_all_four_counts_exactly)
{
    count("read", "1");
}

TEST(a_thread_reads_its_own_counts_or_everyones)
{
    count("read-threads", "100000");
}

TEST(suspended_work_is_not_counted)
{
    assert_int_equal(count("suspend", "2000") - count("suspend", "1000"), 2000);
}

TEST(a_failed_read_says_why)
{
    run r;
    run_command(&r, COMMAND(SCENARIO, "why", "1"), (run_options){.is_native = true});
    assert_contains(run_output(&r), "tally stat --exact");
    run_free(&r);
    run_command(&r, COMMAND(SCENARIO, "why", "1"), (run_options){0});
    assert_contains(run_output(&r), "scenario uses the gs segment");
    run_free(&r);
}

static void assert_costliest(const char *const *argv, tl_exact_profiling profiling,
                             const char *name, const char *module, int64_t instructions)
{
    run r;
    tl_symbols *symbols;
    tl_arena arena = {0};
    assert_int_equal(tl_symbols_open(&symbols), 0);
    run_counted(&r, argv, (run_options){.exact.profiling = profiling});
    tl_costs costs = tl_costs_fold(&arena, symbols, &r.result.profile);
    assert_false(arena.failed);
    assert_contains(costs.functions.items[0].name, name);
    assert_contains(costs.functions.items[0].module, module);
    assert_int_equal(costs.functions.items[0].instructions, instructions);
    tl_arena_free(&arena);
    tl_symbols_close(symbols);
    run_free(&r);
}

TEST(a_profile_adds_up_a_function_over_processes)
{
    assert_costliest(COMMAND(SCENARIO, "fork", "100000"), TL_PROFILE_WHOLE, "spin", "/scenario",
                     3 * 200001L);
}

TEST(a_profile_holds_a_long_run_less_a_short_one)
{
    assert_costliest(COMMAND(SCENARIO, "weigh", "100000"), TL_PROFILE_BRACKETS, "spin", "/scenario",
                     400000);
}

TEST(a_profile_names_generated_code_as_such)
{
    assert_costliest(COMMAND(SCENARIO, "toggled", "100000"), TL_PROFILE_WHOLE, "[generated code]",
                     "[generated code]", 3 * 200002L);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_reads_all_four_counts_exactly),
        cmocka_unit_test(a_thread_reads_its_own_counts_or_everyones),
        cmocka_unit_test(suspended_work_is_not_counted),
        cmocka_unit_test(a_failed_read_says_why),
        cmocka_unit_test(a_profile_adds_up_a_function_over_processes),
        cmocka_unit_test(a_profile_holds_a_long_run_less_a_short_one),
        cmocka_unit_test(a_profile_names_generated_code_as_such),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
