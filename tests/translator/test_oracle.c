/* The counts equal those of single-stepping, and of Callgrind. */
#include "check.h"

#include "core/base/file.h"
#include "core/base/format.h"

#include <stdlib.h>
#include <string.h>

static void assert_agrees(const char *program, const char *argument, tl_exact_options options)
{
    run r;
    need_program(program);
    run_command(&r, COMMAND(program, argument), (run_options){.exact = options});
    assert_string_equal(run_output(&r), "");
    assert_int_equal(r.status, 0);
    run_free(&r);
}

TEST(seven_real_workloads_count_as_they_single_step)
{
    const char *const *names =
        COMMAND("zlib", "zstd", "sqlite", "lua", "qsort", "snprintf", "cjson");
    while (*names)
        assert_agrees(PROGRAMS "/libraries", *names++, (tl_exact_options){0});
}

TEST(the_machines_own_string_functions_count_as_they_single_step)
{
    assert_agrees(PROGRAMS "/libraries", "snprintf", (tl_exact_options){.level = TL_CPU_NATIVE});
}

TEST(random_code_counts_and_computes_as_it_does_natively)
{
    assert_agrees(PROGRAMS "/sequences", "plain", (tl_exact_options){.level = TL_CPU_NATIVE});
}

TEST(random_code_does_so_once_there_are_threads)
{
    assert_agrees(PROGRAMS "/sequences", "threaded",
                  (tl_exact_options){.level = TL_CPU_NATIVE, .profiling = TL_PROFILE_WHOLE});
}

TEST(random_code_does_so_wherever_signals_land)
{
    assert_agrees(PROGRAMS "/sequences", "signals", (tl_exact_options){.level = TL_CPU_NATIVE});
    assert_agrees(PROGRAMS "/sequences", "signals",
                  (tl_exact_options){.level = TL_CPU_NATIVE, .profiling = TL_PROFILE_BRACKETS});
}

TEST(random_code_does_so_while_it_is_simulated)
{
    tl_exact_options options = {.level = TL_CPU_NATIVE, .simulate = &tl_sim_standard};
    assert_agrees(PROGRAMS "/sequences", "threaded", options);
    options.profiling = TL_PROFILE_WHOLE;
    assert_agrees(PROGRAMS "/sequences", "signals", options);
}

static uint64_t count_with_callgrind(const char *name)
{
    char option[256];
    const char *path = scratch_path("callgrind.out");
    tl_format(option, sizeof option, "--callgrind-out-file=%s", path);
    run r;
    run_command(&r,
                COMMAND("valgrind", "-q", "--tool=callgrind", "--toggle-collect=bracket", option,
                        PROGRAMS "/workload", "bracket", name),
                (run_options){.is_native = true});
    assert_int_equal(r.status, 0);
    run_free(&r);

    tl_text text = {0};
    assert_int_equal(tl_file_read(path, 1 << 24, &text), 0);
    const char *summary = strstr(tl_text_string(&text), "\nsummary: ");
    uint64_t count = summary ? strtoull(summary + strlen("\nsummary: "), NULL, 10) : 0;
    tl_text_free(&text);
    return count;
}

/* Callgrind runs a repeated instruction once for each iteration, and once more to find that rcx is
 * 0. Both tools present a Haswell, so libc chooses the same code. */
TEST(callgrind_agrees_once_rep_iterations_are_added)
{
    need_program("valgrind");
    need_program(PROGRAMS "/workload");
    if (!__builtin_cpu_supports("avx2")) {
        print_message("skipped: the tools present different CPUs on a machine without AVX2\n");
        skip();
    }
    for (const char *const *name = COMMAND("zlib", "qsort", "snprintf", "cjson"); *name; name++) {
        run r;
        run_counted(&r, COMMAND(PROGRAMS "/workload", "bracket", *name), (run_options){0});
        assert_int_equal(strtoull(run_output(&r), NULL, 10), count_with_callgrind(*name));
        run_free(&r);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seven_real_workloads_count_as_they_single_step),
        cmocka_unit_test(the_machines_own_string_functions_count_as_they_single_step),
        cmocka_unit_test(random_code_counts_and_computes_as_it_does_natively),
        cmocka_unit_test(random_code_does_so_once_there_are_threads),
        cmocka_unit_test(random_code_does_so_wherever_signals_land),
        cmocka_unit_test(random_code_does_so_while_it_is_simulated),
        cmocka_unit_test(callgrind_agrees_once_rep_iterations_are_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
