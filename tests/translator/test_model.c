/* The simulated processor, against known answers and against Cachegrind. */
#include "check.h"

#include "core/base/file.h"
#include "core/base/format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { KIB = 1 << 10, MIB = 1 << 20, LINE = 64 };

/* The counts for one turn. */
typedef struct {
    double of[TL_SIM_COUNTS];
} turn_cost;

static tl_sim_processor processor_of(const char *settings)
{
    tl_sim_processor processor;
    char why[TL_EXACT_WHY_SIZE];
    assert_int_equal(tl_sim_parse(settings, &processor, why), 0);
    return processor;
}

static turn_cost simulate(const char *scenario, unsigned turns, unsigned bytes,
                          const char *settings)
{
    char turns_text[16], bytes_text[16];
    tl_format(turns_text, sizeof turns_text, "%u", turns);
    tl_format(bytes_text, sizeof bytes_text, "%u", bytes);
    tl_sim_processor processor = processor_of(settings);
    run r;
    run_counted(&r, COMMAND(SCENARIO, scenario, turns_text, bytes_text),
                (run_options){.exact.simulate = &processor});
    turn_cost cost;
    uint64_t counts[TL_SIM_COUNTS];
    char *text = (char *)run_output(&r);
    for (int i = 0; i < TL_SIM_COUNTS; i++) {
        counts[i] = strtoull(text, &text, 10);
        cost.of[i] = (double)counts[i] / turns;
    }
    assert_int_equal(counts[TL_SIM_CYCLES],
                     counts[TL_SIM_COMPUTE_CYCLES] + counts[TL_SIM_MEMORY_CYCLES] +
                         counts[TL_SIM_BRANCH_CYCLES] + counts[TL_SIM_KERNEL_CYCLES]);
    run_free(&r);
    return cost;
}

static turn_cost simulate_loop(const char *scenario)
{
    return simulate(scenario, 50000, 0, NULL);
}

/* Once round a shuffled ring of lines. */
static turn_cost chase(unsigned bytes, const char *settings)
{
    return simulate("chase", bytes / LINE, bytes, settings);
}

#define assert_between(value, low, high)                                           \
    do {                                                                           \
        double value_ = (value);                                                   \
        if (!(value_ >= (low) && value_ <= (high)))                                \
            fail_msg("%s is %g, not from %g to %g", #value, value_, (double)(low), \
                     (double)(high));                                              \
    } while (0)

TEST(a_dependency_chain_takes_its_latency_and_independent_work_its_throughput)
{
    assert_between(simulate_loop("dependent").of[TL_SIM_COMPUTE_CYCLES], 12, 12.05);
    assert_between(simulate_loop("independent").of[TL_SIM_CYCLES], 4, 4.05);
    assert_between(simulate_loop("dividing").of[TL_SIM_CYCLES], 10, 20);
    assert_between(simulate_loop("through-memory").of[TL_SIM_CYCLES], 4, 8);
}

TEST(a_load_waits_for_a_store_that_covers_only_part_of_it)
{
    assert_between(simulate_loop("overlapping").of[TL_SIM_CYCLES], 15, 20);
    assert_between(simulate("copying", 1000, 128 * KIB, NULL).of[TL_SIM_CYCLES], 2, 2.5);
    assert_between(simulate_loop("covered").of[TL_SIM_CYCLES], 1, 2);
}

TEST(a_plain_move_gets_a_stored_value_sooner_than_other_loads_do)
{
    assert_between(simulate_loop("moving").of[TL_SIM_CYCLES], 1, 1.1);
    assert_between(simulate_loop("extending").of[TL_SIM_CYCLES], 7, 8);
}

TEST(bytes_are_stored_more_slowly_to_two_lines_by_turns_than_to_one)
{
    assert_between(simulate_loop("one-line").of[TL_SIM_CYCLES], 1, 1.1);
    assert_between(simulate_loop("two-lines").of[TL_SIM_CYCLES], 5, 6);
}

TEST(a_random_branch_misses_half_the_time_and_a_patterned_one_never)
{
    turn_cost coin = simulate_loop("coin");
    assert_between(coin.of[TL_SIM_BRANCH_MISSES], 0.48, 0.52);
    assert_between(coin.of[TL_SIM_BRANCH_CYCLES], 5, 10);
    assert_between(simulate_loop("patterned").of[TL_SIM_BRANCH_MISSES], 0, 0.001);
}

static void assert_either_side(size_t level, size_t count, const char *settings)
{
    unsigned bytes = processor_of(settings).caches[level].bytes;
    turn_cost inside = chase(bytes / 4 * 3, settings), outside = chase(bytes / 2 * 3, settings);
    assert_between(inside.of[count], 0, 0.02);
    assert_between(outside.of[count], 0.98, 1.02);
    assert_true(outside.of[TL_SIM_CYCLES] > 1.5 * inside.of[TL_SIM_CYCLES]);
}

TEST(a_working_set_hits_in_each_cache_that_holds_it_and_misses_in_each_that_does_not)
{
    assert_either_side(TL_SIM_L1D, TL_SIM_L1D_MISSES, NULL);
    assert_either_side(TL_SIM_L2, TL_SIM_L2_MISSES, NULL);
    assert_either_side(TL_SIM_LLC, TL_SIM_LLC_MISSES, "llc=2M");
    assert_either_side(TL_SIM_L1D, TL_SIM_L1D_MISSES, "l1d=96K");
    assert_between(simulate("chase", 10000, 16 * KIB, NULL).of[TL_SIM_CYCLES], 4, 4.3);
}

TEST(code_misses_the_instruction_cache_once_a_line_when_it_does_not_fit)
{
    assert_between(simulate("long-code", 10, 0, NULL).of[TL_SIM_L1I_MISSES], 1023, 1030);
    assert_between(simulate("long-code", 10, 0, "l1i=128K").of[TL_SIM_L1I_MISSES], 0, 1);
}

TEST(the_prefetcher_hides_a_stride_and_independent_misses_overlap)
{
    const unsigned bytes = 4 * MIB, turns = bytes / LINE;
    turn_cost with = simulate("stride", turns, bytes, "llc=1M");
    turn_cost without = simulate("stride", turns, bytes, "llc=1M,prefetch=off");
    assert_between(with.of[TL_SIM_LLC_MISSES], 0.99, 1.01);
    assert_between(without.of[TL_SIM_MEMORY_CYCLES] / without.of[TL_SIM_CYCLES], 0.95, 1);
    assert_true(without.of[TL_SIM_CYCLES] > 10 * with.of[TL_SIM_CYCLES]);
    turn_cost scattered = simulate("scattered", turns, bytes, "llc=1M");
    assert_true(without.of[TL_SIM_CYCLES] > 5 * scattered.of[TL_SIM_CYCLES]);
}

TEST(pages_beyond_the_tlbs_reach_cost_more_with_the_same_misses)
{
    turn_cost near = chase(4 * MIB, "llc=32M"), far = chase(16 * MIB, "llc=32M");
    assert_between(far.of[TL_SIM_LLC_MISSES], 0, 0.001);
    assert_true(far.of[TL_SIM_CYCLES] > near.of[TL_SIM_CYCLES] + 15);
}

TEST(a_load_that_hits_in_l1_can_miss_the_tlb)
{
    turn_cost few = simulate("pages", 10000, 32 * 4 * KIB, NULL),
              many = simulate("pages", 10000, 256 * 4 * KIB, NULL);
    assert_between(many.of[TL_SIM_L1D_MISSES], 0, 0.001);
    assert_between(few.of[TL_SIM_CYCLES], 4, 4.3);
    assert_between(many.of[TL_SIM_CYCLES], 11, 11.3);
    assert_between(many.of[TL_SIM_MEMORY_CYCLES], 6.9, 7.1);
}

TEST(system_calls_and_page_faults_are_charged_to_the_kernel)
{
    assert_between(simulate("getppid", 1000, 0, NULL).of[TL_SIM_KERNEL_CYCLES], 100, 2000);
    double few = simulate("fresh", 1, 100 * 4 * KIB, NULL).of[TL_SIM_KERNEL_CYCLES];
    double more = simulate("fresh", 1, 200 * 4 * KIB, NULL).of[TL_SIM_KERNEL_CYCLES];
    assert_between((more - few) / 100, 1000, 10000);
}

TEST(a_vast_reservation_makes_no_other_page_fault_again)
{
    double mmap_and_munmap = 2 * 8000;
    assert_between(simulate("reserving", 1, 1000 * 4 * KIB, NULL).of[TL_SIM_KERNEL_CYCLES],
                   mmap_and_munmap, mmap_and_munmap);
}

TEST(locked_instructions_are_counted_exactly_amid_signals_and_in_waiting_threads)
{
    assert_between(simulate_loop("locked").of[TL_SIM_ATOMICS], 2, 2);
    assert_between(simulate("locked-signals", 300000, 0, NULL).of[TL_SIM_ATOMICS], 2, 2);
    assert_between(simulate("locked-threads", 1000, 0, NULL).of[TL_SIM_ATOMICS], 6, 6.1);
}

TEST(suspended_work_costs_nothing_and_evicts_nothing)
{
    turn_cost cost = simulate("suspended", 1024, 16 * KIB, NULL);
    assert_between(cost.of[TL_SIM_L1D_MISSES], 0, 0.005);
    assert_between(cost.of[TL_SIM_CYCLES], 4, 4.6);
}

TEST(a_stall_is_charged_to_the_load_that_missed)
{
    run r;
    run_counted(
        &r, COMMAND(SCENARIO, "chase", "200000", "2097152"),
        (run_options){.exact = {.profiling = TL_PROFILE_WHOLE, .simulate = &tl_sim_standard}});
    assert_profile_adds_up(&r);
    const tl_sim_costs *worst = r.result.profile.simulated;
    for (size_t i = 0; i < r.result.profile.address_count; i++)
        if (r.result.profile.simulated[i].value[TL_SIM_MEMORY_CYCLES] >
            worst->value[TL_SIM_MEMORY_CYCLES])
            worst = &r.result.profile.simulated[i];
    assert_int_equal(worst->value[TL_EXACT_INSTRUCTIONS], 400000);
    assert_in_range(worst->value[TL_SIM_L1D_MISSES], 399000, 400000);
    run_free(&r);
}

static tl_sim_counts simulate_command(const char *const *argv, tl_exact_options options)
{
    run r;
    options.simulate = options.simulate ? options.simulate : &tl_sim_standard;
    run_counted(&r, argv, (run_options){.exact = options});
    assert_true(r.result.is_simulated);
    tl_sim_counts counts = r.result.simulated;
    run_free(&r);
    return counts;
}

static uint64_t kernel_cycles(const char *const *argv)
{
    return simulate_command(argv, (tl_exact_options){0}).value[TL_SIM_KERNEL_CYCLES];
}

TEST(an_exec_that_fails_costs_as_little_as_an_open)
{
    uint64_t direct = kernel_cycles(COMMAND("env", "PATH=/bin", "true"));
    uint64_t searching = kernel_cycles(COMMAND("env", "PATH=/none:/none:/bin", "true"));
    uint64_t twice = kernel_cycles(COMMAND("env", "PATH=/bin", "/usr/bin/env", "true"));
    assert_int_equal(searching - direct, 2 * 5000);
    assert_true(twice - direct > 500000);
}

static void assert_near(tl_sim_counts found, tl_sim_counts wanted, size_t count, double error)
{
    assert_between((double)found.value[count] / (double)wanted.value[count], 1 - error, 1 + error);
}

TEST(a_long_run_is_sampled_with_the_same_cache_misses_and_nearly_the_same_cycles)
{
    tl_sim_processor whole = processor_of("sampling=off");
    const char *const *command = COMMAND(SCENARIO, "phases", "4000000", "262144");
    run r;
    run_counted(&r, command, (run_options){.exact.simulate = &whole});
    assert_false(r.result.is_sampled);
    tl_sim_counts wanted = r.result.simulated;
    run_free(&r);
    run_counted(
        &r, command,
        (run_options){.exact = {.profiling = TL_PROFILE_WHOLE, .simulate = &tl_sim_standard}});
    assert_true(r.result.is_sampled);
    assert_profile_adds_up(&r);
    for (size_t count = TL_SIM_CYCLES; count <= TL_SIM_BRANCH_CYCLES; count++)
        assert_near(r.result.simulated, wanted, count, 0.02);
    assert_near(r.result.simulated, wanted, TL_SIM_BRANCH_MISSES, 0.02);
    assert_near(r.result.simulated, wanted, TL_SIM_L1D_MISSES,
                1e-5); /* The threads end in either order. */
    assert_near(r.result.simulated, wanted, TL_SIM_ATOMICS, 1e-5);
    run_free(&r);
}

TEST(a_benchmark_is_never_sampled)
{
    run r;
    run_counted(&r, COMMAND(SCENARIO, "benchmark", "8000000"),
                (run_options){.exact.simulate = &tl_sim_standard});
    assert_false(r.result.is_sampled);
    run_free(&r);
    run_counted(&r, COMMAND(SCENARIO, "patterned", "8000000"),
                (run_options){.exact.simulate = &tl_sim_standard});
    assert_true(r.result.is_sampled);
    run_free(&r);
}

/* Misses in the first level and the last, for data, from the summary's nine numbers. */
static void run_cachegrind(const char *workload, const char *mode, double *first, double *last)
{
    char option[256];
    const char *path = scratch_path("cachegrind.out");
    tl_format(option, sizeof option, "--cachegrind-out-file=%s", path);
    run r;
    run_command(&r,
                COMMAND("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64",
                        "--LL=524288,8,64", option, PROGRAMS "/workload", mode, workload),
                (run_options){.is_native = true});
    assert_int_equal(r.status, 0);
    run_free(&r);
    tl_text text = {0};
    assert_int_equal(tl_file_read(path, 1 << 26, &text), 0);
    assert_contains(tl_text_string(&text), "\nsummary:");
    char *at = strstr(tl_text_string(&text), "\nsummary:") + strlen("\nsummary:");
    double numbers[9];
    for (int i = 0; i < 9; i++)
        numbers[i] = strtod(at, &at);
    *first = numbers[4] + numbers[7];
    *last = numbers[5] + numbers[8];
    tl_text_free(&text);
}

/* Cachegrind also counts the dynamic linker, so both tools take a small run from a large one. Its
 * last level holds code too, and goes by virtual addresses, so that one agrees less closely. */
TEST(misses_agree_with_cachegrinds_on_real_libraries)
{
    need_program("valgrind");
    need_program(PROGRAMS "/workload");
    tl_sim_processor processor = processor_of("l1d=32K/8,l2=512K/8,prefetch=off");
    tl_exact_options options = {.simulate = &processor};
    double first[2], last[2];
    for (const char *const *name = COMMAND("zlib", "cjson"); *name; name++) {
        tl_sim_counts large =
            simulate_command(COMMAND(PROGRAMS "/workload", "large", *name), options);
        tl_sim_counts small =
            simulate_command(COMMAND(PROGRAMS "/workload", "twice", *name), options);
        run_cachegrind(*name, "large", &first[0], &last[0]);
        run_cachegrind(*name, "twice", &first[1], &last[1]);
        double l1 = (double)(large.value[TL_SIM_L1D_MISSES] - small.value[TL_SIM_L1D_MISSES]);
        double l2 = (double)(large.value[TL_SIM_L2_MISSES] - small.value[TL_SIM_L2_MISSES]);
        print_message("%s: %.0f and %.0f misses; Cachegrind has %.0f and %.0f\n", *name, l1, l2,
                      first[0] - first[1], last[0] - last[1]);
        assert_between(l1 / (first[0] - first[1]), 0.98, 1.02);
        assert_between(l2 / (last[0] - last[1]), 0.85, 1.15);
    }
}

TEST(every_run_gives_the_same_figures_with_or_without_a_profile)
{
    need_program(PROGRAMS "/workload");
    const char *const *command =
        COMMAND(PROGRAMS "/workload", "large", "zstd"); /* which is sampled */
    tl_sim_counts first = simulate_command(command, (tl_exact_options){0});
    tl_sim_counts second =
        simulate_command(command, (tl_exact_options){.profiling = TL_PROFILE_WHOLE});
    assert_memory_equal(&first, &second, sizeof first);
}

TEST(relinking_renaming_and_padding_move_cycles_by_under_half_a_percent)
{
    need_program(PROGRAMS "/workload");
    for (const char *const *name = COMMAND("zlib", "qsort", "sqlite"); *name; name++) {
        tl_sim_counts plain =
            simulate_command(COMMAND(PROGRAMS "/workload", "large", *name), (tl_exact_options){0});
        tl_sim_counts moved =
            simulate_command(COMMAND(PROGRAMS "/relinked", "large", *name), (tl_exact_options){0});
        double ratio = (double)moved.value[TL_SIM_CYCLES] / (double)plain.value[TL_SIM_CYCLES];
        print_message("%s: %+.4f%%\n", *name, 100 * (ratio - 1));
        assert_between(ratio, 0.995, 1.005);
    }
}

TEST(settings_are_read_back_as_they_are_described_and_bad_ones_are_explained)
{
    char text[TL_SIM_TEXT_SIZE], again[TL_SIM_TEXT_SIZE], why[TL_EXACT_WHY_SIZE];
    tl_sim_processor processor = processor_of("l1d=48K,llc=30M,l2=1M/4,prefetch=off");
    tl_sim_describe(&processor, text);
    assert_string_equal(text, "l1i=32K,l1d=48K/12,l2=1024K/4,llc=30720K/15,prefetch=off");
    processor = processor_of(text);
    tl_sim_describe(&processor, again);
    assert_string_equal(again, text);
    for (const char *const *bad =
             COMMAND("l3=1M", "l1d", "l1d=", "l1d=1", "l1d=48K/8", "l2=1M/0", "l1i=32K/8",
                     "llc=99999999999999999999G", "prefetch=maybe", "sampling=1", ",");
         *bad; bad++) {
        assert_int_equal(tl_sim_parse(*bad, &processor, why), -EINVAL);
        assert_contains(why, "cannot simulate");
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dependency_chain_takes_its_latency_and_independent_work_its_throughput),
        cmocka_unit_test(a_load_waits_for_a_store_that_covers_only_part_of_it),
        cmocka_unit_test(a_plain_move_gets_a_stored_value_sooner_than_other_loads_do),
        cmocka_unit_test(bytes_are_stored_more_slowly_to_two_lines_by_turns_than_to_one),
        cmocka_unit_test(a_random_branch_misses_half_the_time_and_a_patterned_one_never),
        cmocka_unit_test(
            a_working_set_hits_in_each_cache_that_holds_it_and_misses_in_each_that_does_not),
        cmocka_unit_test(code_misses_the_instruction_cache_once_a_line_when_it_does_not_fit),
        cmocka_unit_test(the_prefetcher_hides_a_stride_and_independent_misses_overlap),
        cmocka_unit_test(pages_beyond_the_tlbs_reach_cost_more_with_the_same_misses),
        cmocka_unit_test(a_load_that_hits_in_l1_can_miss_the_tlb),
        cmocka_unit_test(system_calls_and_page_faults_are_charged_to_the_kernel),
        cmocka_unit_test(a_vast_reservation_makes_no_other_page_fault_again),
        cmocka_unit_test(an_exec_that_fails_costs_as_little_as_an_open),
        cmocka_unit_test(
            locked_instructions_are_counted_exactly_amid_signals_and_in_waiting_threads),
        cmocka_unit_test(suspended_work_costs_nothing_and_evicts_nothing),
        cmocka_unit_test(a_stall_is_charged_to_the_load_that_missed),
        cmocka_unit_test(
            a_long_run_is_sampled_with_the_same_cache_misses_and_nearly_the_same_cycles),
        cmocka_unit_test(a_benchmark_is_never_sampled),
        cmocka_unit_test(misses_agree_with_cachegrinds_on_real_libraries),
        cmocka_unit_test(every_run_gives_the_same_figures_with_or_without_a_profile),
        cmocka_unit_test(relinking_renaming_and_padding_move_cycles_by_under_half_a_percent),
        cmocka_unit_test(settings_are_read_back_as_they_are_described_and_bad_ones_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
