"""The macOS back end, built for Linux and run against fakes of Apple's calls (mac/fake_mac.h)."""

import os
import subprocess
import sys
import unittest
from collections import namedtuple
from functools import cache

from harness import ROOT, flat, load, main, run
from ports import Port

MAC = Port("fake-mac")
FAKES = ROOT / "tests/platforms/mac"
LIBRARY = MAC.tree / "libfake-mac.so"
AS_APPLE = ["-D_GNU_SOURCE", "-isystem", f"{FAKES}/include", "-include", f"{FAKES}/include/apple.h"]
ALL_FOUR = "instructions,cycles,branches,branch-misses"
Reading = namedtuple("Reading", "value how scope why")


def setUpModule():
    run("gcc", "-O1", "-g", "-shared", "-fPIC", "-fno-builtin", *AS_APPLE, *sorted(FAKES.glob("*.c")), "-o", LIBRARY)
    MAC.install("-DTALLY_PLATFORM=darwin", f"-DCMAKE_C_FLAGS={' '.join(AS_APPLE)}",
                f"-DCMAKE_C_STANDARD_LIBRARIES={LIBRARY}")


@cache
def build(source, *flags, name=None):
    return MAC.build(f"tests/{source}", *flags, "-Wl,--no-as-needed", LIBRARY, name=name)


def meter(metrics, mac="", of="thread", job="work"):
    lines = run(build("platforms/programs/metered.c"), metrics, of, job, env={"FAKE_MAC": mac}).stdout.splitlines()
    rows = [line.split("\t") for line in lines]
    return [Reading(None if row[0] == "-" else int(row[0]), *row[1:]) for row in rows]


def values(readings):
    return [reading.value for reading in readings]


class Counters(unittest.TestCase):
    def test_anyone_gets_instructions_and_cycles_which_include_the_kernel(self):
        for of, how, instructions in ("thread", "thread_selfcounts", 1_100_000), ("process", "proc_pid_rusage", 2_200_000):
            readings = meter(ALL_FOUR, of=of, job="threads")
            self.assertEqual(values(readings), [instructions, 2 * instructions, None, None])
            self.assertIn(how, readings[0].how)
            self.assertIn("user and kernel", readings[0].scope)
            self.assertIn("sudo", readings[2].why)

    def test_root_gets_four_events_in_user_space_and_gives_the_counters_back(self):
        for mac in "root", "root m4":
            readings = meter(ALL_FOUR, mac, job="threads")
            self.assertEqual(values(readings), [1_000_000, 2_000_000, 200_000, 20_000], mac)
            self.assertEqual({(r.how, r.scope) for r in readings}, {("kperf", "this thread, user space")})

    def test_an_event_with_no_counter_left_is_the_only_one_missing(self):
        readings = meter(ALL_FOUR, "root intel")
        self.assertEqual(values(readings), [1_000_000, 2_000_000, 200_000, None])
        self.assertIn("no counter", readings[3].why)

    def test_taken_counters_fall_back_with_the_reason(self):
        instructions, branches = meter("instructions,branches", "root busy")
        self.assertEqual((instructions.value, branches.value), (1_100_000, None))
        self.assertIn("another process has", instructions.how)
        self.assertIn("another process has", branches.why)

    def test_the_kernel_is_counted_only_as_asked(self):
        self.assertEqual(values(meter("instructions:u,instructions:uk,instructions:k", "root")),
                         [1_000_000, 1_100_000, None])
        self.assertEqual(values(meter("instructions:u,instructions:uk")), [None, 1_100_000])

    def test_zeros_and_refusals_are_missing(self):
        for mac, of, why in ("vm", "thread", "no PMU"), ("vm root", "process", "no PMU"), ("old", "thread", "12.4"):
            reading, = meter("instructions", mac, of)
            self.assertIsNone(reading.value)
            self.assertIn(why, reading.why)
        self.assertEqual(values(meter("instructions", "old", "process")), [1_100_000])
        self.assertIn("needs Linux", meter("cache-misses", "root")[0].why)

    def test_one_threads_count_never_stands_for_another_or_for_all(self):
        for mac in "", "root":
            self.assertEqual(values(meter("instructions", mac, job="read-elsewhere")), [None])
        self.assertEqual(values(meter("branches", "root", "process")), [200_000])
        self.assertEqual(values(meter("branches", "root", "process", "threads")), [None])
        self.assertEqual(values(meter("minor-faults", job="threads")), [None])

    def test_a_forked_child_counts_its_own_work_without_its_parents_counters(self):
        self.assertEqual(values(meter("instructions,branches", "root", job="fork")), [1_100_000, None])


class Clocks(unittest.TestCase):
    def test_24_million_ticks_of_cpu_time_are_a_second_on_apple_silicon(self):
        for mac, ns in ("", 1e9), ("rosetta", 1e9), ("intel", 24e6):
            self.assertAlmostEqual(meter("cpu-time", f"still {mac}", "process")[0].value, ns, delta=1, msg=mac)

    def test_time_follows_the_timebase(self):
        for mac in "", "rosetta", "intel":
            time, cpu = meter("time,cpu-time", mac, job="sleep")
            self.assertEqual(time.how, "mach_absolute_time")
            self.assertTrue(0.05e9 <= time.value < 2e9, time)  # the wrong rate is 42 times out
            self.assertLess(cpu.value, time.value - 0.04e9)


class Heap(unittest.TestCase):
    METRICS = "allocs,frees,alloc-bytes,freed-bytes,peak-bytes"

    def test_each_call_of_the_family_counts_once(self):
        self.assertEqual(values(meter(self.METRICS, job="malloc")), [7, 7, 1000, 1000, 600])
        for zone in "default-zone", "own-zone":
            self.assertEqual(values(meter(self.METRICS, job=zone)), [6, 6, 1000, 1000, 600], zone)

    def test_a_program_that_ignores_interposers_has_no_figure(self):
        reading, = meter("allocs", "hardened", job="malloc")
        self.assertIsNone(reading.value)
        self.assertIn("hardened runtime", reading.why)


class Jobs(unittest.TestCase):
    def test_a_benchmark_has_its_cost_per_step(self):
        run(build("platforms/programs/pretend.c"), "--metrics", "instructions,allocs", "--reps", 2, "--out", "run.json")
        saved = load("run.json")
        step = saved["benchmarks"][0]["per_step"]
        self.assertAlmostEqual(step["instructions"]["value"], 1100, delta=0.01)
        self.assertEqual(step["allocs"]["value"], 1)
        self.assertEqual(saved["machine"]["cpu"], "Apple M1")

    def test_ab_fails_a_change_that_allocates_more(self):
        new = build("platforms/programs/pretend.c", "-DSTEP=2000", name="more")
        done = run(MAC.tally, "ab", build("platforms/programs/pretend.c"), new, status=1)
        self.assertRegex(flat(done.stdout), r"allocs 1 2 \+100% worse, fails")

    def test_spans_have_counts_and_allocations(self):
        for mac, instructions in ("", 7700), ("root", 7000):
            run(build("platforms/programs/pretend.c"),
                env={"FAKE_MAC": mac, "TALLY_METRICS": "instructions,allocs", "TALLY_OUT": "run.json"})
            metrics = load("run.json")["spans"][0]["metrics"]
            self.assertEqual((metrics["instructions"]["total"], metrics["allocs"]["total"]), (instructions, 7))

    def test_threads_tasks_and_probes_leave_the_host_alone(self):
        host = build("hardening/host.c")
        run(host, env={"TALLY_OUT": "run.json", "TALLY_METRICS": "alloc-bytes"})
        self.assertEqual([(s["name"], s["calls"], s["metrics"]["alloc-bytes"]["total"]) for s in load("run.json")["spans"]],
                         [("job", 2, 0), ("outer", 6, 600), ("inner", 6, 600)])
        run(MAC.tally, "report", "run.json", "--out", "run.html")
        reader, writer = os.pipe()
        os.close(reader)
        self.assertEqual(subprocess.run([host], stdout=subprocess.DEVNULL, stderr=writer).returncode, 0)
        os.close(writer)

    def test_stat_reads_a_command_before_it_is_forgotten(self):
        run(MAC.tally, "stat", "--metrics", "instructions,cycles,max-rss", "--out", "run.json", "--", "sleep", "0.1")
        totals = load("run.json")["totals"]
        self.assertEqual((totals["instructions"], totals["cycles"]), (5_500_000, 11_000_000))
        self.assertTrue(100e3 < totals["max-rss"] < 100e6, totals)

    def test_stat_has_no_count_that_would_leave_out_children_or_call_waits_preemptions(self):
        run(MAC.tally, "stat", "--metrics", "instructions,voluntary-switches,involuntary-switches", "--out", "run.json",
            "--", "true", env={"FAKE_MAC": "parent"})
        saved = load("run.json")
        self.assertEqual(list(saved["totals"].values()), [None] * 3)
        self.assertIn("started others", saved["metrics"]["instructions"]["missing"])

    def test_the_library_outlasts_dlclose(self):
        library = MAC.tree / "unloadable.so"  # linked, as on a Mac, without -z nodelete
        run("gcc", "-shared", "-Wl,--whole-archive", MAC.prefix / "lib/libtally.a", "-Wl,--no-whole-archive", LIBRARY,
            "-o", library)
        run(sys.executable, "-c", f"""import _ctypes, os
_ctypes.dlclose(_ctypes.dlopen("{library}"))
_ctypes.dlopen("{library}", os.RTLD_NOLOAD)""", env={"LD_PRELOAD": str(LIBRARY)})

    def test_what_needs_linux_says_so(self):
        done = run(MAC.tally, "record", "--heap", "--", "true", status=2)
        self.assertIn("unsupported on macOS; it needs Linux", flat(done.stderr))


main()
