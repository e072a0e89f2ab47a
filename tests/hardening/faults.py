"""When the system says no, the host carries on, and no saved file is half written."""

import itertools
import os
import shutil
import unittest

from harness import PREFIX, ROOT, SCRATCH, TALLY, build, load, main, run

SHIM = SCRATCH / "fail_nth.so"
run("gcc", "-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", ROOT / "tests/hardening/fail_nth.c", "-o", SHIM)
HOST = build("tests/hardening/host.c", "tally-heap")
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


class Faults(unittest.TestCase):
    def each_failure(self, *command, **env):
        """Fails each call in turn, once and from then on, and checks each result."""
        for kind, onwards in itertools.product(("mmap", "open", "write"), ("", "+")):
            for nth in itertools.count(1):
                (SCRATCH / "failed").unlink(missing_ok=True)
                (SCRATCH / "run.json").write_text('{"earlier": true}')
                fault = f"{kind}:{nth}{onwards}"
                done = run(*command, status=None, env={"LD_PRELOAD": str(SHIM), "FAIL": fault, **env})
                with self.subTest(fault, stderr=done.stderr):
                    saved = load("run.json")
                    self.assertEqual(list(SCRATCH.glob(".tally-*")), [])
                    self.assertTrue("earlier" not in saved or done.stderr, "it was lost in silence")
                    self.check(done, saved)
                if not (SCRATCH / "failed").exists():
                    self.assertGreater(nth, 1)
                    break

    def test_a_profiled_program_carries_on(self):
        self.check = lambda done, _: self.assertEqual((done.returncode, done.stdout), (0, "finished\n"))
        self.each_failure(HOST, TALLY_OUT="run.json", TALLY_METRICS="cpu-time,allocs,page-faults")

    def test_a_benchmark_gives_a_right_figure_or_none(self):
        def check(done, saved):
            self.assertIn(done.returncode, (0, 1, 2))
            for row in saved.get("benchmarks", []):
                self.assertIn(row["per_step"].get("alloc-bytes", {}).get("value"), (15, None))

        self.check = check
        self.each_failure(build("examples/first/first.c", "tally-bench"), "--filter", "copy", "--reps", 1,
                          "--steps", 10, "--metrics", "alloc-bytes", "--out", "run.json", "--timeout", 20)

    def test_the_command_fails_cleanly(self):
        run(HOST, env={"TALLY_OUT": "profile.json"})
        self.check = lambda done, _: self.assertIn(done.returncode, (0, 2))
        self.each_failure(TALLY, "compare", "profile.json", "profile.json", "--out", "run.json")


@unittest.skipUnless(os.geteuid() == 0, "changing user needs root")
class Privileges(unittest.TestCase):
    def setUp(self):
        SCRATCH.chmod(0o755)
        self.shared = SCRATCH / self.id()
        self.shared.mkdir()
        self.shared.chmod(0o1777)

    def test_an_unprivileged_user_gets_figures(self):
        shutil.copytree(PREFIX, self.shared / "p", symlinks=True)
        run(self.shared / "p/bin/tally", "stat", "--exact", "--metrics", "time,page-faults,cycles:k",
            "--out", self.shared / "run.json", "/bin/true", cwd=self.shared, **NOBODY)
        totals = load(self.shared / "run.json")["totals"]
        self.assertTrue(totals["time"] > 0 and totals["page-faults"] > 0, totals)

    def test_a_setuid_host_ignores_our_variables(self):
        if os.statvfs(self.shared).f_flag & os.ST_NOSUID:
            self.skipTest("the scratch directory is mounted nosuid")
        host = self.shared / "host"
        shutil.copy(build("tests/hardening/host.c", "tally-heap", static=True), host)
        for mode, obeys in (0o755, True), (0o4755, False):
            host.chmod(mode)
            out = self.shared / f"{mode}.json"
            run(host, env={"TALLY_OUT": str(out), "TALLY_INTERVAL": "0.01"}, cwd=self.shared, **NOBODY)
            self.assertEqual(out.exists(), obeys)


main()
