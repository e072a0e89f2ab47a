/* What cannot be counted still runs, and is missing with its reason. */
#include "check.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_runs_but_is_missing(const char *const *argv, const char *reason)
{
    run r;
    run_unchanged(&r, argv, (run_options){0});
    assert_contains(r.result.missing, reason);
    assert_int_equal(run_instructions(&r), 0);
    run_free(&r);
}

static void assert_not_prepared(const char *program, int status, const char *reason)
{
    tl_exact_launch launch;
    assert_int_equal(tl_exact_prepare(&launch, program, &(tl_exact_options){0}), status);
    assert_contains(launch.why, reason);
}

TEST(a_program_that_sandboxes_itself_goes_on_natively)
{
    assert_runs_but_is_missing(COMMAND(SCENARIO, "sandbox", "1"), "scenario filters its system");
}

TEST(a_killed_process_leaves_the_counts_missing)
{
    assert_runs_but_is_missing(COMMAND(SCENARIO, "killed", "1"), "SIGKILL");
}

TEST(a_sanitized_program_is_refused_and_as_a_child_runs_natively)
{
    const char *program = PROGRAMS "/minimal_fsanitize_address";
    need_program(program);
    assert_not_prepared(program, -ENOTSUP, "sanitizer");
    assert_runs_but_is_missing(COMMAND(SCENARIO, "become", "1", program, "1"), "sanitizer");
}

TEST(an_exec_that_fails_costs_no_counts)
{
    run r;
    const char *text = scratch_file("text", "echo no interpreter line\n", 0755);
    assert_not_prepared(text, -ENOTSUP, "#!");
    run_unchanged(&r, COMMAND("sh", "-c", text), (run_options){0});
    assert_null(r.result.missing);
    run_free(&r);
}

TEST(a_setuid_program_is_refused)
{
    run r;
    const char *copy = scratch_path("setuid");
    run_command(&r, COMMAND("cp", SCENARIO, copy), (run_options){.is_native = true});
    run_free(&r);
    if (chown(copy, getuid() + 1, (gid_t)-1) < 0 || chmod(copy, 04755) < 0) {
        print_message("skipped: only root can give a file away\n");
        skip();
    }
    assert_not_prepared(copy, -ENOTSUP, "setuid");
}

TEST(a_program_that_cannot_be_run_gives_execs_error)
{
    assert_not_prepared("no-such-program", -ENOENT, "no-such-program");
    assert_not_prepared("", -ENOENT, "cannot run");
    assert_not_prepared("/", -EACCES, "cannot run");
    assert_not_prepared(scratch_file("orphan", "#!/no/such/shell\n", 0755), -ENOENT, "orphan");
    assert_not_prepared(scratch_file("cut", "\177ELF\2\1\1", 0755), -ENOTSUP, "neither");
}

TEST(a_missing_translator_is_named)
{
    char why[TL_EXACT_WHY_SIZE];
    setenv("TALLY_TRANSLATOR", "/no/such/translator", 1);
    int status = tl_exact_available(TL_CPU_DEFAULT, why);
    setenv("TALLY_TRANSLATOR", TRANSLATOR, 1);
    assert_int_equal(status, -ENOTSUP);
    assert_contains(why, "/no/such/translator");
}

TEST(too_little_address_space_for_the_translator_is_explained)
{
    const char *script = scratch_file("tight", "#!/bin/sh\nulimit -v 100000; exec \"$@\"\n", 0755);
    assert_runs_but_is_missing(COMMAND(script, SCENARIO, "handler", "1"), "ulimit -v");
}

TEST(cpu_levels_are_parsed_by_their_names)
{
    tl_cpu_level level;
    for (const char *const *name = COMMAND("x86-64-v2", "x86-64-v3", "native"); *name; name++) {
        assert_int_equal(tl_cpu_level_parse(*name, &level), 0);
        assert_string_equal(tl_cpu_level_name(level), *name);
    }
    assert_int_equal(tl_cpu_level_parse("x86-64-v4", &level), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_that_sandboxes_itself_goes_on_natively),
        cmocka_unit_test(a_killed_process_leaves_the_counts_missing),
        cmocka_unit_test(a_sanitized_program_is_refused_and_as_a_child_runs_natively),
        cmocka_unit_test(an_exec_that_fails_costs_no_counts),
        cmocka_unit_test(a_setuid_program_is_refused),
        cmocka_unit_test(a_program_that_cannot_be_run_gives_execs_error),
        cmocka_unit_test(a_missing_translator_is_named),
        cmocka_unit_test(too_little_address_space_for_the_translator_is_explained),
        cmocka_unit_test(cpu_levels_are_parsed_by_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
