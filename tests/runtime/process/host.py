"""All that the library does to a program that links it, as include/tally/span.h states it."""

import contextlib
import functools
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import unittest

import arm64
from harness import PREFIX, ROOT, SCRATCH, build, load, main, need, run

sys.path.append(str(ROOT / "tests/runtime/span"))
from spans import Profile, fresh_path  # noqa: E402

ARCHIVE = PREFIX / "lib/libtally.a", "-Wl,--as-needed"
TABLE = r"\nwork +\d"
SIGINT_AND_SIGTERM = 1 << signal.SIGINT - 1 | 1 << signal.SIGTERM - 1
signal.signal(signal.SIGINT, signal.default_int_handler)  # so that children do not inherit an ignored one


@functools.cache
def program(name, **options):
    return build(f"tests/runtime/process/programs/{name}.c", **options)


@functools.cache
def plain_program(name):
    """With no library of ours."""
    run("gcc", "-pthread", "-D_GNU_SOURCE", "-DTALLY_DISABLE", f"-I{ROOT}/tests", f"-I{PREFIX}/include",
        ROOT / f"tests/runtime/process/programs/{name}.c", "-o", name)
    return SCRATCH / name


def each_way_of_linking(name):
    return program(name), program(name, before=ARCHIVE), program(name, static=True)


def named_pipe():
    path = fresh_path()
    os.mkfifo(path)
    return path


@contextlib.contextmanager
def started(*command, env=None, **options):
    with subprocess.Popen(command, env={**os.environ, **(env or {})}, cwd=SCRATCH, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Signals(unittest.TestCase):
    def test_every_call_that_reports_a_handler_answers_as_libc_alone_does(self):
        native = plain_program("signals")
        expected = run(native, "random_calls").stdout.splitlines()
        for host in each_way_of_linking("signals"):
            found = run(host, "random_calls", env={"TALLY_SIGNAL": "USR1"}).stdout.splitlines()
            self.assertEqual([pair for pair in zip(found, expected, strict=True) if pair[0] != pair[1]][:3], [])

    def test_a_host_that_takes_only_a_free_signal_gets_it(self):
        for host in each_way_of_linking("signals"):
            self.assertRegex(run(host, "takes_it_if_nobody_has").stderr, TABLE)

    def test_so_does_one_that_has_the_library_only_through_another(self):
        library = program("plugin", flags=("-shared", "-fPIC", "-DWORK=work"))
        for flags in [], ["-DLINKED", library]:
            run("gcc", ROOT / "tests/runtime/process/programs/indirect.c", *flags, "-ldl", "-o", "indirect")
            self.assertRegex(run(SCRATCH / "indirect", library, status=-signal.SIGTERM).stderr, TABLE)

    def test_restoring_the_old_action_brings_the_report_back(self):
        for host in each_way_of_linking("signals"):
            self.assertRegex(run(host, "restores_what_it_found", status=-signal.SIGTERM).stderr, TABLE)

    def test_only_sigint_and_sigterm_are_caught_and_none_if_asked(self):
        for value, caught in ("", SIGINT_AND_SIGTERM), ("none", 0):
            done = run(program("signals"), "prints_caught_signals", env={"TALLY_SIGNAL": value})
            self.assertEqual(int(done.stdout), caught)
            self.assertNotIn("TALLY_SIGNAL", done.stderr)

    def test_a_containers_first_process_gets_no_handler(self):
        need("unshare")
        unshare = "unshare", "--user", "--pid", "--fork"
        if run(*unshare, "true", status=None).returncode:
            self.skipTest("this machine allows no new namespaces")
        self.assertEqual(int(run(*unshare, program("signals"), "prints_caught_signals").stdout), 0)

    def test_an_exit_during_the_last_report_does_not_change_how_it_dies(self):
        run(program("signals"), "exits_during_the_last_report", env={"TALLY_OUT": str(named_pipe())},
            status=-signal.SIGTERM)


class Waiting(unittest.TestCase):
    def test_a_fork_that_is_held_up_holds_up_neither_sigterm_nor_a_first_span(self):
        for case, status in ("terminated_during_fork", -signal.SIGTERM), ("first_span_during_fork", 0):
            self.assertRegex(run(program("signals"), case, status=status, timeout=30).stderr, TABLE)

    def test_a_child_forked_in_the_middle_of_our_work_can_measure_and_report(self):
        run(program("signals"), "forks_amid_reports", timeout=60)

    def test_a_pipe_that_nobody_reads_does_not_keep_sigterm_waiting(self):
        def start(case, **variables):
            return started(program("signals"), case, env={"TALLY_OUT": str(named_pipe()), **variables},
                           stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

        with start("terminates_itself") as in_handler, start("says_it_is_exiting") as at_exit, \
                start("says_it_is_exiting", TALLY_INTERVAL="1us") as behind_another:
            for process in at_exit, behind_another:
                process.stdout.readline()
                process.terminate()
            for process in in_handler, at_exit, behind_another:
                self.assertEqual(process.wait(30), -signal.SIGTERM)

    def test_a_named_pipe_gets_the_run_once_it_is_read(self):
        path = named_pipe()
        with started(program("confined"), "plain", env={"TALLY_OUT": str(path)}):
            self.assertEqual(load(path)["spans"][0]["name"], "work")


class Stack(unittest.TestCase):
    SETTINGS = {}, {"TALLY_METRICS": "cpu-time,off-cpu-time,page-faults,task-clock", "TALLY_TIMELINE": "100"}

    def check(self, *command):
        for variables in self.SETTINGS:
            used = json.loads(run(*command, "every_use", env={"TALLY_SIGNAL": "USR1", **variables}).stdout)
            del used["signal frame"]
            self.assertGreater(used["first spans"], 100)
            self.assertEqual({use: size for use, size in used.items() if size > 1024}, {}, variables)

    def test_nothing_takes_more_than_a_kibibyte(self):
        self.check(program("stack", flags=("-Wl,-z,now",)))

    def test_nor_on_arm64(self):
        need("qemu-aarch64")
        self.check("qemu-aarch64", arm64.build("tests/runtime/process/programs/stack.c"))
        probes = arm64.build("tests/runtime/flow/programs/stack.c")
        for variables in self.SETTINGS:
            used = [int(word) for word in run("qemu-aarch64", probes, env=variables).stdout.split()]
            self.assertLessEqual(max(used), 1024, (variables, used))


class Unloading(unittest.TestCase):
    def plugin(self):
        return str(program("plugin", flags=("-shared", "-fPIC", "-DWORK=work"), before=ARCHIVE))

    def host(self):
        return plain_program("unloads")

    def test_no_key_handler_or_thread_outlives_a_plugin_that_holds_the_static_library(self):
        for variables in {}, {"TALLY_SIGNAL": "USR1", "TALLY_INTERVAL": "0.01", "TALLY_BASELINE": "1"}:
            p = Profile(self.host(), "everything_after", PLUGIN=self.plugin(), **variables)
            self.assertEqual(p.calls(), {"work": 2})

    def test_loading_it_again_and_again_uses_up_no_keys_and_little_memory(self):
        left = Profile(self.host(), "many_times", PLUGIN=self.plugin()).told
        self.assertEqual(left["next key"], 0)
        self.assertLess(left["KiB"], 1024)

    def instrumented(self, case, host, path=str):
        flags = "-shared", "-fPIC", "-finstrument-functions", "-DINSTRUMENTED"
        first, second = fresh_path(), fresh_path()
        for name, copy in ("alpha", first), ("omega", second):
            shutil.copy(program("plugin", flags=(*flags, f"-DWORK={name}"), before=("-Wl,--as-needed",)), copy)
        return Profile(host, case, PLUGIN=path(first), OTHER=str(second))

    def test_a_function_that_takes_an_unloaded_ones_address_has_its_own_name(self):
        for linking in ("-Wl,--no-as-needed",), ("-Wl,-u,__cyg_profile_func_enter", *ARCHIVE):
            p = self.instrumented("one_after_another", program("unloads", before=linking))
            self.assertEqual(p.calls(), {"alpha": 1, "omega": 2})

    def test_a_replaced_file_never_lends_its_names(self):
        p = self.instrumented("replaced_before_its_first_call", program("unloads", before=("-Wl,--no-as-needed",)))
        (name,) = p.spans
        if name != "alpha":  # which takes the privilege to read /proc/self/map_files
            self.assertRegex(name + " " + p.warnings, r"^\S+\+0x[0-9a-f]+ .*deleted or replaced")

    def test_a_relative_path_is_found_after_a_chdir(self):
        p = self.instrumented("after_chdir", program("unloads", before=("-Wl,--no-as-needed",)),
                              path=lambda file: f"./{file.name}")
        self.assertEqual(p.calls(), {"alpha": 1})


class Limits(unittest.TestCase):
    def test_a_filter_that_forbids_files_lets_the_host_finish_with_a_table(self):
        for case in "killed_for_opening", "trapped_for_unlinking_and_listing":
            self.assertRegex(run(program("confined"), case).stderr, r"(?s)\nwork +2 .*seccomp")
            path = fresh_path()
            done = run(program("confined"), case, env={"TALLY_OUT": str(path)})
            self.assertRegex(done.stderr, r"(?s)TALLY_OUT.*seccomp filter forbids.*\nwork +2 ")
            self.assertFalse(path.exists())
            done = run(program("confined"), case, env={"TALLY_OUT": "-"})
            self.assertEqual(json.loads(done.stdout)["spans"][0]["calls"], 2)

    def test_a_filter_that_allows_files_gets_its_file_and_the_host_hears_of_no_child(self):
        self.assertEqual(Profile(program("confined"), "killed_for_rebooting").calls(), {"work": 2})

    def test_under_a_filter_our_thread_saves_snapshots_and_does_not_keep_the_process_alive(self):
        p = Profile(program("confined"), "confined_and_leaves_main", TALLY_INTERVAL="0.01")
        self.assertEqual(p.calls(), {"work": 1})

    def test_a_limit_on_file_size_raises_no_signal(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

        done = run(program("confined"), "plain", env={"TALLY_OUT": str(fresh_path())}, preexec_fn=limit)
        self.assertRegex(done.stderr, r"(?s)too large.*" + TABLE)
        with open(fresh_path(), "w") as file, started(program("confined"), "plain", stderr=file,
                                                      preexec_fn=limit) as process:
            self.assertEqual(process.wait(30), 0)

    def test_a_pipe_with_no_reader_raises_no_signal(self):
        reader, writer = os.pipe()
        os.close(reader)
        for variables in {}, {"TALLY_OUT": "-"}, {"TALLY_SAMPLE": "bad"}:
            with started(program("confined"), "plain", env=variables, stdout=writer, stderr=writer) as process:
                self.assertEqual(process.wait(30), 0)
        os.close(writer)

    def test_an_ordinary_user_can_lock_its_memory_within_the_usual_8_mib(self):
        if resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] in range(8 << 20):
            self.skipTest("this machine allows less than 8 MiB of locked memory")
        self.assertRegex(run(program("confined"), "locks_its_memory").stderr, r"\nlocked +1 ")

    def test_address_space_is_as_stated(self):
        first, another = Profile(program("confined"), "prints_address_space").told
        self.assertLessEqual(first, 1024)
        self.assertLessEqual(another, 512)
        text, data, bss = map(int, run("size", PREFIX / "lib/libtally.so").stdout.splitlines()[1].split()[:3])
        self.assertLessEqual(text + data + bss, 2 << 20)

    def test_any_limit_on_address_space_lets_the_host_finish(self):
        self.assertRegex(run(program("confined"), "little_address_space").stderr, TABLE)

    def test_the_environment_gains_one_variable_and_only_with_a_path(self):
        def added(**variables):
            names = run(program("confined"), "lists_environment", env=variables).stdout.split()
            return {*names} - {*os.environ, *variables}

        self.assertEqual((added(), added(TALLY_OUT="%p.json")), (set(), set()))
        self.assertEqual(added(TALLY_OUT=str(fresh_path())), {"TALLY_OUT_OWNER"})


class Descriptors(unittest.TestCase):
    def stderr_in_a_file(self, case):
        path = fresh_path()
        with open(path, "w") as file, started(program("confined"), case, stdout=subprocess.PIPE, stderr=file) as process:
            out = process.communicate(timeout=30)[0]
            self.assertEqual(process.returncode, 0)
        return out, path.read_text()

    def test_the_table_comes_although_an_exit_handler_closes_stderr(self):
        for host in each_way_of_linking("confined"):
            self.assertRegex(run(host, "closes_stderr_at_exit").stderr, TABLE)
        self.assertRegex(self.stderr_in_a_file("closes_stderr_at_exit")[1], TABLE)

    def test_a_file_that_takes_the_number_of_stderr_is_not_written_to(self):
        self.assertRegex(self.stderr_in_a_file("reuses_stderr")[1], TABLE)
        self.assertEqual((SCRATCH / "data").read_text(), "")

    def test_nor_is_one_that_takes_the_number_of_our_copy_or_of_tally_out(self):
        self.stderr_in_a_file("reuses_every_descriptor")
        self.assertEqual((SCRATCH / "data").read_text(), "")
        run("sh", "-c", 'TALLY_OUT=/dev/fd/7 "$0" reuses_every_descriptor 7>/dev/null', program("confined"))
        self.assertEqual((SCRATCH / "data").read_text(), "")

    def test_the_table_follows_a_redirected_stderr(self):
        self.assertEqual(self.stderr_in_a_file("redirects_stderr")[1], "")
        self.assertRegex((SCRATCH / "log").read_text(), TABLE)

    def test_a_reader_sees_the_end_as_soon_as_the_host_closes_its_pipe(self):
        with started(program("confined"), "closes_stderr_and_waits", stdin=subprocess.PIPE,
                     stderr=subprocess.PIPE) as process:
            self.assertEqual(process.stderr.read(), "")
            self.assertIsNone(process.poll())

    def test_time_alone_keeps_at_most_a_copy_of_stderr_which_is_high_and_closed_on_exec(self):
        self.assertEqual(run(program("confined"), "lists_descriptors").stdout, "")
        number, flags = map(int, self.stderr_in_a_file("lists_descriptors")[0].split())
        self.assertEqual((number >= 40, flags), (True, 1))


main()
