"""`tally record` follows a command wherever it goes, or says what it lost."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import PREFIX, ROOT, SCRATCH, build, load, main, need, run
from hosted import EVERY_MODE, SERVED, SOURCE, acquired, allocated, service, service_with_spans, spans, warnings
from recorded import record

ROUTES = "system popen spawn execl execle execlp execvp fexecve raw vfork-raw".split()
as_root = unittest.skipUnless(os.geteuid() == 0, "only root can change its user or its root")


class Case(unittest.TestCase):
    def assert_served(self, result, times):
        self.assertEqual([acquired(result).get("ledger"), allocated(result)], [times * SERVED] * 2)
        self.assertEqual(warnings(result), "")


class Locks(Case):
    def test_they_survive_every_kind_of_end(self):
        for end, status, times in ((["raise", 9], -9, 1), (["raise", 11], -11, 1), (["raise", 15], -15, 1),
                                   (["_exit"], 0, 1), (["exec", service(), "serve"], 0, 2)):
            result = record(["--locks"], service(), "serve", *end, status=status)
            self.assertEqual((acquired(result), warnings(result)), ({"ledger": times * SERVED}, ""))

    def test_a_deadlocked_child_that_was_killed_is_stuck_only_until_then(self):
        result = record(["--locks"], "sh", "-c", f"{service()} hold alarm hold; sleep 0.3")
        lock, = result["locks"]
        self.assertEqual(lock["waiting"], 1)
        self.assertTrue(0 < lock["longest_waiting"] < result["totals"]["time"] - 300e6, lock)

    def test_a_large_array_of_locks_is_one_row(self):
        result = record(["--locks"], service(), "serve", "stripes", "stripes", "serve")
        self.assertEqual((acquired(result), warnings(result)), ({"ledger": 2 * SERVED, "stripes": 6000}, ""))

    def test_plugins_at_one_address_keep_their_names_when_replaced_and_deleted(self):
        for name, times in ("north", 3), ("south", 5):
            run("gcc", "-O1", "-g", "-shared", "-fPIC", f"-DLOCK={name}", f"-DTIMES={times}",
                ROOT / "tests/measure/record/hosts/module.c", "-o", f"{name}.so")
        host = service("-DWITH_PLUGINS")
        result = record(["--locks"], host, *"plugin ./north.so plugin ./south.so plugin ./north.so".split())
        self.assertEqual(acquired(result), {"north": 6, "south": 5})
        steps = "plugin ./north.so rename south.so north.so plugin ./north.so remove north.so"
        self.assertEqual(acquired(record(["--locks"], host, *steps.split())), {"north": 3, "south": 5})

    def test_annotated_plugins_at_one_address_are_told_apart_without_the_hooks(self):
        plugins = [build("tests/measure/record/hosts/module.c",
                         flags=["-w", "-shared", "-fPIC", "-DANNOTATED", f"-DLOCK={name}", f"-DTIMES={times}"])
                   for name, times in (("north", 3), ("south", 5))]
        run(build(SOURCE, flags=["-w", "-DWITH_SPANS", "-DWITH_PLUGINS"]), "plugin", plugins[0], "plugin", plugins[1],
            env={"TALLY_OUT": "plugins.json"})
        self.assertEqual(acquired(load("plugins.json")), {"north": 3, "south": 5})


class Changes(Case):
    def test_a_new_directory_closed_descriptors_and_a_cleared_environment(self):
        result = record(EVERY_MODE, service_with_spans(), *"chdir close clearenv serve worker thread".split())
        self.assert_served(result, 3)
        self.assertEqual(spans(result), 3)

    def test_spans_survive_exec_and_an_exit_without_handlers(self):
        program = service_with_spans()
        result = record(EVERY_MODE, program, "serve", "start", "vfork-raw", "/bin/true", "x", "serve", "exec", program,
                        "serve", "_exit")
        self.assert_served(result, 3)
        self.assertEqual(spans(result), 3)

    def test_tmpdir_may_hold_the_pattern_for_a_pid(self):
        (SCRATCH / "odd%p").mkdir()
        result = record(EVERY_MODE, service_with_spans(), "serve", env={"TMPDIR": str(SCRATCH / "odd%p")})
        self.assert_served(result, 1)
        self.assertEqual(spans(result), 1)

    @as_root
    def test_a_change_of_root(self):
        result = record(EVERY_MODE, service_with_spans(), "chroot", tempfile.mkdtemp(dir=SCRATCH), "serve", "worker")
        self.assert_served(result, 2)
        self.assertEqual(spans(result), 2)

    @as_root
    def test_two_children_with_one_pid_are_both_kept(self):
        if run("unshare", "--pid", "--fork", "true", status=None).returncode:
            self.skipTest("pid namespaces are not allowed here")
        result = record(EVERY_MODE, service_with_spans(), "worker-as-pid-1", "worker-as-pid-1")
        self.assert_served(result, 2)
        self.assertEqual((spans(result), result["heap"]["processes"]), (2, 5))


@as_root
class Users(Case):
    @classmethod
    def setUpClass(cls):
        cls.place = Path(tempfile.mkdtemp(dir="/tmp"))
        cls.addClassCleanup(shutil.rmtree, cls.place)
        cls.place.chmod(0o755)
        shutil.copytree(PREFIX, cls.place / "tools", symlinks=True)
        cls.plain = shutil.copy(service(), cls.place / "plain")
        cls.spanned = shutil.copy(service_with_spans(), cls.place / "spanned")

    def record(self, *command, tmpdir=None):
        done = run(self.place / "tools/bin/tally", "record", *EVERY_MODE, "--out", "user.json", "--", *command,
                   env={"TMPDIR": str(tmpdir or self.place)})
        return {**load("user.json"), "done": done}

    def test_forks_and_programs_after_a_change_of_user_are_followed(self):
        result = self.record(self.spanned, "serve", "setuid", "serve", "worker", "start", "spawn", self.spanned,
                             "serve", "fork", "burn")
        self.assert_served(result, 4)
        self.assertEqual(spans(result), 4)
        self.assertIn("burn", {stack["frames"][0]["function"] for stack in result["cpu"]["stacks"]})

    def test_the_files_stay_closed_to_other_users(self):
        # The shell's own journal lasts, but those of its children are removed as they end.
        script = ('outer=$(dirname "$TALLY_RECORD"); set -- "$TALLY_RECORD"/$$-*.journal; test -f "$1" || exit; '
                  'for what in "ls $outer" "ls $TALLY_RECORD" "touch $outer/x" "cat $1" "rm -f $1"; do '
                  f'{self.plain} setuid exec /usr/bin/env $what >/dev/null 2>&1 && echo $what; done; '
                  'find "$outer" -ignore_readdir_race -type f -perm /077')
        self.assertEqual(self.record("sh", "-c", script)["done"].stdout, "")

    def test_a_program_that_cannot_reach_the_folder_or_the_libraries_runs_quietly_and_is_named(self):
        steps = [self.plain, "setuid", "worker", "start", "system", self.plain, "serve", "exec", self.plain, "serve"]
        result = self.record(*steps, tmpdir=SCRATCH)
        self.assertEqual(acquired(result), {"ledger": SERVED})
        self.assertRegex(warnings(result), "plain was started after .* could not reach TMPDIR")
        (self.place / "tools").chmod(0o700)
        self.addCleanup((self.place / "tools").chmod, 0o755)
        result = self.record(*steps)
        self.assertRegex(warnings(result), "plain was started after .* could not read tally's libraries")
        self.assertNotIn("ld.so", result["done"].stderr)

    def test_an_ordinary_user_can_still_lock_all_memory(self):
        for mode in [["--locks"], ["--cpu"], ["--heap"]]:
            run("sh", "-c", 'ulimit -l 8192 && exec "$@"', "sh", self.plain, "setuid", "exec",
                self.place / "tools/bin/tally", "record", *mode, self.plain, "serve", "mlockall", "serve",
                env={"TMPDIR": "/tmp"}, cwd="/")


class Census(Case):
    def test_every_route_is_followed_with_no_false_alarm(self):
        steps = [word for route in ROUTES for word in ("start", route, service(), "serve")]
        result = record(EVERY_MODE, service(), *steps)
        self.assert_served(result, len(ROUTES))

    def test_killed_failed_and_orphaned_children_raise_no_alarm(self):
        script = (f"{service()} serve burn raise 9; absent; yes | head -1; ({service()} serve &) | cat; "
                  "perl -e 'system(q(absent), 1)'; true")
        self.assertNotIn("leave out", warnings(record(EVERY_MODE, "sh", "-c", script)))

    def test_the_child_that_checks_for_leaks_raises_no_alarm(self):
        self.assertEqual(warnings(record(["--locks"], service("-fsanitize=address"), "serve", "keep")), "")

    def test_a_static_child_is_missed_aloud_by_every_route_with_its_cpu_time(self):
        for route in ROUTES:
            with self.subTest(route):
                text = warnings(record(["--locks"], service(), "serve", "start", route, service("-static"), "burn"))
                self.assertRegex(text, "left no record" if "raw" in route else "service is statically linked")
                if route not in ("system", "popen"):  # which do not say what their child used
                    self.assertGreater(float(re.search(r"up to ([\d.]+) ms", text)[1]), 50)

    def test_a_static_command_with_a_recorded_child_is_not_said_to_take_no_mutex(self):
        result = record(["--locks"], service("-static"), "serve", "start", "system", "true", "x")
        self.assertRegex(warnings(result), "^there are no figures for locks: .* statically linked")

    def test_a_program_that_is_started_with_no_environment_is_named(self):
        for route in "execl", "system":
            result = record(["--locks"], service(), "serve", "clearenv", "start", route, service(), "serve")
            self.assertIn("was started without LD_PRELOAD", warnings(result))


class Foreign(Case):
    def test_a_musl_program_runs_by_every_route_and_its_children_are_recorded(self):
        need("musl-gcc")
        musl = service(cc="musl-gcc")
        steps = [word for route in ROUTES for word in ("start", route, musl, "serve")]
        self.assertIn("uses musl", warnings(record(EVERY_MODE, service(), *steps)))
        record(EVERY_MODE, service("-static"), *steps)
        result = record(EVERY_MODE, musl, "start", "spawn", musl, "serve", "start", "system", service(), "serve")
        self.assertEqual(acquired(result), {"ledger": SERVED})
        self.assertIn("uses musl", warnings(result))
        self.assertIn("uses musl", record(["--heap"], musl, "serve")["heap"]["missing"])

    def test_a_32_bit_program_gets_no_complaint_from_its_loader(self):
        if not os.access("/lib/ld-linux.so.2", os.X_OK):
            self.skipTest("there is no 32-bit loader")
        source = '.globl _start\n_start: mov $1, %eax; xor %ebx, %ebx; int $0x80\n'
        run("gcc", "-m32", "-nostdlib", "-pie", "-xassembler", "-", "-o", "narrow", input=source)
        result = record(EVERY_MODE, "sh", "-c", "./narrow 2>&1; true")
        self.assertEqual(result["done"].stdout, "")
        self.assertIn("narrow is a 32-bit program", warnings(result))


main()
