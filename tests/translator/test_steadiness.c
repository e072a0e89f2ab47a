/* The same program gives the same count, whatever surrounds it. */
#include "check.h"

#include "core/base/format.h"

#include <stdlib.h>
#include <string.h>

static uint64_t count_in(const char *const *environment)
{
    return count_instructions(COMMAND(SCENARIO, "variables", "1"),
                              (run_options){.environment = environment});
}

TEST(addresses_are_the_same_on_every_run)
{
    run first, second;
    run_counted(&first, COMMAND(SCENARIO, "addresses", "1"), (run_options){0});
    run_counted(&second, COMMAND(SCENARIO, "addresses", "1"),
                (run_options){.environment = COMMAND("A=1")});
    assert_string_equal(run_output(&first), run_output(&second));
    assert_int_equal(first.result.hints, 0);
    run_free(&first);
    run_free(&second);
}

TEST(the_size_of_the_environment_changes_nothing)
{
    static char padding[100000] = "PADDING=";
    memset(padding + 8, 'x', sizeof padding - 9);
    assert_int_equal(count_in(COMMAND("A=1")), count_in(COMMAND("A=12", "B=3", padding)));
}

TEST(lazy_binding_changes_nothing)
{
    assert_int_equal(count_in(COMMAND("A=1")), count_in(COMMAND("LD_BIND_NOW=1")));
}

static void assert_cpu(tl_cpu_level level, const char *description)
{
    run r;
    run_counted(&r, COMMAND(SCENARIO, "cpu", "1"), (run_options){.exact.level = level});
    assert_string_equal(run_output(&r), description);
    assert_int_equal(r.result.level, level);
    run_free(&r);
}

TEST(each_level_shows_its_own_cpu)
{
    run r;
    assert_cpu(TL_CPU_V2, "GenuineIntel sse4.2=1 avx2=0 avx512=0\n");
    if (__builtin_cpu_supports("avx2"))
        assert_cpu(TL_CPU_V3, "GenuineIntel sse4.2=1 avx2=1 avx512=0\n");
    run_unchanged(&r, COMMAND(SCENARIO, "cpu", "1"), (run_options){.exact.level = TL_CPU_NATIVE});
    run_free(&r);
}

/* Has the translator itself run on an emulated CPU. */
static void emulate(const char *model)
{
    char script[1024];
    need_program("qemu-x86_64");
    tl_format(script, sizeof script, "#!/bin/sh\nexec qemu-x86_64 -cpu %s %s \"$@\" 2>/dev/null\n",
              model, TRANSLATOR);
    setenv("TALLY_TRANSLATOR", scratch_file("emulated", script, 0755), 1);
}

static uint64_t count_on(const char *model, tl_cpu_level level)
{
    emulate(model);
    uint64_t count =
        count_instructions(COMMAND(SCENARIO, "strings", "1"), (run_options){.exact.level = level});
    setenv("TALLY_TRANSLATOR", TRANSLATOR, 1);
    return count;
}

/* libc reads argv[0], which the emulator sets to the translator's path. */
static void run_through_script(void)
{
    char script[1024];
    tl_format(script, sizeof script, "#!/bin/sh\nexec %s \"$@\"\n", TRANSLATOR);
    setenv("TALLY_TRANSLATOR", scratch_file("direct", script, 0755), 1);
}

static uint64_t count_here(tl_cpu_level level)
{
    run_through_script();
    uint64_t count =
        count_instructions(COMMAND(SCENARIO, "strings", "1"), (run_options){.exact.level = level});
    setenv("TALLY_TRANSLATOR", TRANSLATOR, 1);
    return count;
}

TEST(intel_and_amd_models_differ_natively)
{
    run r;
    emulate("EPYC");
    run_counted(&r, COMMAND(SCENARIO, "cpu", "1"), (run_options){.exact.level = TL_CPU_NATIVE});
    assert_string_equal(run_output(&r), "AuthenticAMD sse4.2=1 avx2=1 avx512=0\n");
    run_free(&r);
    assert_int_not_equal(count_on("Haswell", TL_CPU_NATIVE), count_on("EPYC", TL_CPU_NATIVE));
}

TEST(intel_and_amd_models_count_as_this_machine_does_at_v3)
{
    if (!__builtin_cpu_supports("avx2")) {
        print_message("skipped: this machine lacks AVX2\n");
        skip();
    }
    uint64_t here = count_here(TL_CPU_V3);
    for (const char *const *model =
             COMMAND("Haswell", "Skylake-Server", "Icelake-Server", "EPYC", "EPYC-Milan");
         *model; model++)
        assert_int_equal(count_on(*model, TL_CPU_V3), here);
}

TEST(older_models_count_as_this_machine_does_at_v2)
{
    uint64_t here = count_here(TL_CPU_V2);
    for (const char *const *model = COMMAND("Nehalem", "SandyBridge", "Opteron_G5", "EPYC-Rome");
         *model; model++)
        assert_int_equal(count_on(*model, TL_CPU_V2), here);
}

static tl_sim_counts simulate_strings(tl_cpu_level level)
{
    run r;
    run_counted(&r, COMMAND(SCENARIO, "strings", "1"),
                (run_options){.exact = {.level = level, .simulate = &tl_sim_standard}});
    setenv("TALLY_TRANSLATOR", TRANSLATOR, 1);
    tl_sim_counts counts = r.result.simulated;
    run_free(&r);
    return counts;
}

static void assert_simulates_alike(const char *const *models, tl_cpu_level level)
{
    run_through_script();
    tl_sim_counts here = simulate_strings(level);
    assert_true(here.value[TL_SIM_CYCLES] > 0);
    for (; *models; models++) {
        emulate(*models);
        tl_sim_counts there = simulate_strings(level);
        for (size_t i = 0; i < TL_SIM_COUNTS; i++)
            assert_int_equal(there.value[i], here.value[i]);
    }
}

TEST(intel_and_amd_models_simulate_as_this_machine_does)
{
    assert_simulates_alike(COMMAND("Nehalem"), TL_CPU_V2);
    if (__builtin_cpu_supports("avx2"))
        assert_simulates_alike(COMMAND("EPYC-Milan"), TL_CPU_V3);
}

TEST(a_cpu_without_avx2_defaults_to_v2_and_refuses_v3)
{
    run r;
    emulate("Nehalem");
    run_counted(&r, COMMAND(SCENARIO, "plain", "1"), (run_options){0});
    assert_int_equal(r.result.level, TL_CPU_V2);
    run_free(&r);
    run_command(&r, COMMAND(SCENARIO, "plain", "1"), (run_options){.exact.level = TL_CPU_V3});
    assert_contains(r.result.missing, "CPU level");
    run_free(&r);
    setenv("TALLY_TRANSLATOR", TRANSLATOR, 1);
}

static void assert_hint(const char *scenario, unsigned hint, const char *words)
{
    run r;
    run_counted(&r, COMMAND(SCENARIO, scenario, "1"), (run_options){0});
    assert_int_equal(r.result.hints, hint);
    assert_contains(tl_exact_hint_text(r.result.hints), words);
    run_free(&r);
}

TEST(causes_of_unsteadiness_are_named)
{
    assert_hint("threads", TL_HINT_THREADS, "threads");
    assert_hint("random", TL_HINT_RANDOM, "random bytes");
    assert_hint("clock", TL_HINT_CLOCK, "clock");
    assert_hint("handler", TL_HINT_SIGNALS, "signals");
    assert_hint("fork", TL_HINT_PROCESSES, "processes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_the_same_on_every_run),
        cmocka_unit_test(the_size_of_the_environment_changes_nothing),
        cmocka_unit_test(lazy_binding_changes_nothing),
        cmocka_unit_test(each_level_shows_its_own_cpu),
        cmocka_unit_test(intel_and_amd_models_differ_natively),
        cmocka_unit_test(intel_and_amd_models_count_as_this_machine_does_at_v3),
        cmocka_unit_test(older_models_count_as_this_machine_does_at_v2),
        cmocka_unit_test(intel_and_amd_models_simulate_as_this_machine_does),
        cmocka_unit_test(a_cpu_without_avx2_defaults_to_v2_and_refuses_v3),
        cmocka_unit_test(causes_of_unsteadiness_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
