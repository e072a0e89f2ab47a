"""The build for a Unix that is neither Linux nor macOS, run here."""

import unittest

from harness import flat, load, main, run
from ports import Port

UNIX = Port("posix")


def setUpModule():
    UNIX.install("-DTALLY_PLATFORM=posix", "-DCMAKE_C_FLAGS_RELEASE=-O1")  # which drops the code behind TL_ON_LINUX


class OtherUnix(unittest.TestCase):
    def assert_unsupported(self, run_file, *names):
        for name in names:
            self.assertIn("unsupported on this system", run_file["metrics"][name]["missing"], name)

    def test_the_libraries_use_nothing_that_only_linux_has(self):
        for library in (UNIX.prefix / "lib").glob("*.so"):
            imports = {line.split()[-1].split("@")[0] for line in run("nm", "-Du", library).stdout.splitlines()}
            self.assertFalse(imports & {"syscall", "prctl", "gettid", "getauxval", "sched_setaffinity",
                                        "personality", "memfd_create", "pthread_getattr_np"}, library)
            self.assertNotRegex(library.read_bytes(), rb"/proc/self|/sys/devices", library)

    def test_stat_has_time_and_rusage_and_says_what_it_lacks(self):
        run(UNIX.tally, "stat", "--metrics", "time,cpu-time,page-faults,cycles", "--out", "run.json", "--",
            "sleep", "0.1")
        saved = load("run.json")
        self.assertGreater(saved["totals"]["time"], 0.1e9)
        self.assertLess(saved["totals"]["cpu-time"], saved["totals"]["time"] - 0.09e9)
        self.assertGreater(saved["totals"]["page-faults"], 10)
        self.assertIsNone(saved["totals"]["cycles"])
        self.assert_unsupported(saved, "cycles")

    def test_a_benchmark_has_its_faults_and_no_allocation_count(self):
        program = UNIX.build("tests/runtime/bench/programs/costs.c")
        run(program, "--filter", "^paused$", "--reps", 1, "--metrics", "allocs,page-faults", "--out", "run.json")
        saved = load("run.json")
        self.assertAlmostEqual(saved["benchmarks"][0]["per_step"]["page-faults"]["value"], 10, delta=0.5)
        self.assertIsNone(saved["benchmarks"][0]["per_step"]["allocs"]["value"])
        self.assert_unsupported(saved, "allocs")
        self.assertIn("paused", run(UNIX.tally, "ab", program, program, "--filter", "^paused$", status=None).stdout)

    def test_spans_are_counted(self):
        run(UNIX.build("tests/hardening/host.c"), env={"TALLY_OUT": "run.json"})
        self.assertEqual([(span["name"], span["calls"]) for span in load("run.json")["spans"]],
                         [("job", 2), ("outer", 6), ("inner", 6)])
        self.assertIn("inner", run(UNIX.tally, "report", "run.json").stdout)

    def test_what_needs_linux_says_so(self):
        for flag in "--heap", "--cpu", "--locks":
            self.assertIn("needs Linux", flat(run(UNIX.tally, "record", flag, "--", "true", status=2).stderr))
        self.assertIn("need x86-64 Linux", flat(run(UNIX.tally, "stat", "--exact", "--", "true").stderr))
        self.assertIn("unsupported on this system", flat(run(UNIX.tally, "doctor").stdout))


main()
