"""When the system says no, the host carries on, and no saved file is half written."""

import itertools
import os
import shutil
import unittest

from harness import PREFIX, ROOT, SCRATCH, TALLY, build, load, main, run

SHIM = SCRATCH / "fail_nth.so"
run("gcc", "-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", ROOT / "tests/hardening/fail_nth.c", "-o", SHIM)
HOST = build("tests/hardening/host.c", "tally-heap")
KINDS = ("mmap", "open", "write")  # the shim's malloc would stand in front of our hooks
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


class Faults(unittest.TestCase):
    def each_failure(self, *command, kinds=("malloc", *KINDS), **env):
        """Fails each call in turn, once and from then on, and checks each result."""
        for kind, onwards in itertools.product(kinds, ("", "+")):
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
        self.each_failure(HOST, TALLY_OUT="run.json", TALLY_METRICS="cpu-time,allocs,page-faults",
                          TALLY_TIMELINE="100", kinds=KINDS)
        self.each_failure(build("tests/hardening/host.c"), TALLY_OUT="run.json", kinds=["malloc"])

    def test_a_program_that_traces_its_heap_carries_on(self):
        self.check = lambda done, _: self.assertEqual((done.returncode, done.stdout), (0, "finished\n"))
        self.each_failure(HOST, TALLY_OUT="run.json", TALLY_HEAP="all", kinds=KINDS)

    def test_a_benchmark_gives_a_right_figure_or_none(self):
        def check(done, saved):
            self.assertIn(done.returncode, (0, 1, 2))
            for row in saved.get("benchmarks", []):
                self.assertIn(row["per_step"].get("alloc-bytes", {}).get("value"), (15, None))

        self.check = check
        self.each_failure(build("examples/first/first.c", "tally-bench"), "--filter", "copy", "--reps", 1,
                          "--steps", 10, "--metrics", "alloc-bytes", "--out", "run.json", "--timeout", 20, kinds=KINDS)

    def test_the_command_fails_cleanly(self):
        run(HOST, env={"TALLY_OUT": "profile.json"})
        self.check = lambda done, _: self.assertIn(done.returncode, (0, 2))
        self.each_failure(TALLY, "compare", "profile.json", "profile.json", "--out", "run.json", kinds=KINDS)

    def test_an_import_is_whole_or_refused(self):
        def check(done, saved):
            self.assertIn(done.returncode, (0, 2))
            self.assertEqual([row["name"] for row in saved.get("benchmarks", [{"name": "a"}])], ["a"])

        (SCRATCH / "google.json").write_text("""{"context": {"num_cpus": 2}, "benchmarks": [
            {"name": "a", "iterations": 9, "real_time": 2.5, "cpu_time": 2.5, "time_unit": "ns"}]}""")
        self.check = check
        self.each_failure(TALLY, "report", "google.json", "--format", "gbench", "--out", "run.json", kinds=KINDS)

    def test_a_recorded_program_carries_on_or_never_starts(self):
        self.check = lambda done, _: self.assertIn(
            (done.returncode, done.stdout), ((0, "finished\n"), (2, "finished\n"), (2, ""), (126, "")))
        self.each_failure(TALLY, "record", "--heap=all", "--out", "run.json", HOST, kinds=KINDS)


class LittleMemory(unittest.TestCase):
    def test_a_host_that_has_no_room_to_read_names_still_ends_well(self):
        program, outcomes = build("tests/measure/record/programs/linked.c", "tally-heap"), set()
        for mib in (*range(16, 160, 4), 2048):
            (SCRATCH / "run.json").unlink(missing_ok=True)
            run("sh", "-c", f"ulimit -v {mib << 10}; exec {program} pools",
                env={"TALLY_HEAP": "all", "TALLY_OUT": "run.json"})
            saved = load("run.json") if (SCRATCH / "run.json").exists() else {}
            for site in saved.get("heap", {}).get("sites", []):
                named = site["frames"][0]["function"] == "node"
                self.assertTrue(named or "have no names" in " ".join(saved["warnings"]), mib)
                outcomes.add(named)
        self.assertEqual(outcomes, {True, False})


class FullDisk(unittest.TestCase):
    """On a real file system with room for the earlier file and `spare` KiB more."""

    def on_full_disk(self, spare, *command, **env):
        disk = SCRATCH / "disk"
        disk.mkdir(exist_ok=True)
        script = f"""mount -t tmpfs -o size={4 + spare}k tally disk && echo '{{"earlier": true}}' >disk/run.json ||
            exit 77
            "$@"; status=$?; cp disk/run.json .; ls -A disk >left; exit $status"""
        done = run("unshare", "-rm" if os.geteuid() else "-m", "sh", "-c", script, "sh", *command, status=None,
                   env={"TMPDIR": str(disk), **env})
        if done.returncode == 77 or done.stderr.startswith("unshare:"):
            self.skipTest("this user may not mount a file system in a namespace")
        self.assertEqual((SCRATCH / "left").read_text(), "run.json\n")
        return done, load("run.json")

    def test_a_profile_that_cannot_be_saved_is_printed(self):
        done, saved = self.on_full_disk(0, HOST, TALLY_OUT="disk/run.json", TALLY_INTERVAL="0.01")
        self.assertEqual((done.returncode, done.stdout, saved), (0, "finished\n", {"earlier": True}))
        self.assertRegex(done.stderr, "(?s)No space left.*outer")

    def test_a_benchmark_still_prints_its_table(self):
        done, saved = self.on_full_disk(0, build("examples/first/first.c", "tally-bench"), "--filter", "copy",
                                        "--reps", 1, "--out", "disk/run.json")
        self.assertEqual((done.returncode, saved), (2, {"earlier": True}))
        self.assertIn("15 B", done.stdout)
        self.assertIn("No space left", done.stderr)

    def test_a_recorded_program_gets_no_bus_error_and_no_figure_is_short(self):
        command = TALLY, "record", "--heap=all", "--cpu", "--locks", "--out", "disk/run.json", HOST
        wanted = self.on_full_disk(4096, *command)[1]["heap"]["allocs"]
        for spare in 0, 8, 64, 72, 128, 136:
            with self.subTest(spare):
                done, saved = self.on_full_disk(spare, *command)
                self.assertEqual(done.stdout, "finished\n")
                self.assertIn(done.returncode, (0, 2))
                self.assertIn(saved.get("heap", {}).get("allocs"), (wanted, None))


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
