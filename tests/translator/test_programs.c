/* Real programs print the same bytes under the translator. */
#include "check.h"

static void assert_unchanged(const char *const *argv)
{
    run r;
    need_program(argv[0]);
    run_unchanged(&r, argv, (run_options){0});
    assert_int_equal(r.status, 0);
    assert_true(r.output.length > 0);
    if (r.result.missing)
        fail_msg("not counted: %s", r.result.missing);
    run_free(&r);
}

TEST(python_with_threads_signals_and_a_child_is_unchanged)
{
    assert_unchanged(
        COMMAND("/usr/bin/python3", "-c",
                "import hashlib, json, signal, subprocess, sys, threading\n"
                "signal.signal(signal.SIGUSR1, lambda *_: print('signal'))\n"
                "signal.raise_signal(signal.SIGUSR1)\n"
                "text = json.dumps({str(i): i / 7 for i in range(5000)}).encode()\n"
                "t = threading.Thread(target=lambda: print(hashlib.sha256(text).hexdigest()))\n"
                "t.start(); t.join()\n"
                "print(sys.executable, subprocess.check_output(['echo', 'child']))"));
}

TEST(perl_is_unchanged)
{
    assert_unchanged(COMMAND("perl", "-e",
                             "my %h; $h{$_ % 97} .= sprintf('%x', $_) for 1..20000;"
                             "eval { die qq(caught\\n) }; print $@, $^X, `echo child`;"
                             "print map { $h{$_} =~ s/(.)\\1+/$1/gr } sort keys %h"));
}

TEST(sqlite_is_unchanged)
{
    assert_unchanged(COMMAND("sqlite3", ":memory:",
                             "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT "
                             "i + 1 FROM n WHERE i < 20000) SELECT i, i * 7919 % 101 k FROM n;"
                             "SELECT k, count(*), avg(i) FROM t GROUP BY k"));
}

TEST(gcc_is_unchanged)
{
    const char *source = scratch_file(
        "sum.c", "int sum(int *v, int n) { int s = 0; while (n--) s += *v++; return s; }\n", 0644);
    assert_unchanged(COMMAND("gcc", "-O2", "-S", "-o", "-", source));
}

TEST(xz_with_threads_is_unchanged)
{
    assert_unchanged(COMMAND("xz", "-1", "-T3", "--block-size=16k", "-c", SCENARIO));
}

TEST(a_shell_pipeline_is_unchanged)
{
    assert_unchanged(COMMAND("sh", "-c", "seq 100000 | sort -r | head -n 3; yes | head -n 1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(python_with_threads_signals_and_a_child_is_unchanged),
        cmocka_unit_test(perl_is_unchanged),
        cmocka_unit_test(sqlite_is_unchanged),
        cmocka_unit_test(gcc_is_unchanged),
        cmocka_unit_test(xz_with_threads_is_unchanged),
        cmocka_unit_test(a_shell_pipeline_is_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
