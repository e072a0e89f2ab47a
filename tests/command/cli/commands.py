"""tally stat, report, doctor and events."""

import json
import os
import signal
import subprocess
import sys
import unittest

from harness import SCRATCH, TALLY, flat, load, main, run

TOUCH = """
import mmap, resource, sys
pages = mmap.mmap(-1, 20000 * 4096)
pages.madvise(mmap.MADV_NOHUGEPAGE)
for i in range(20000): pages[i * 4096] = 1
usage = resource.getrusage(resource.RUSAGE_SELF)
print(usage.ru_minflt, usage.ru_maxrss * 1024, (usage.ru_utime + usage.ru_stime) * 1e9)
"""


class Stat(unittest.TestCase):
    def test_totals_agree_with_what_a_grandchild_says_of_itself(self):
        done = run(TALLY, "stat", "--out", "run.json", "--", "sh", "-c", '"$0" -c "$1"; true',
                   sys.executable, TOUCH)
        faults, rss, cpu = map(float, done.stdout.split())
        totals = load("run.json")["totals"]
        self.assertAlmostEqual(totals["page-faults"], faults, delta=0.02 * faults)
        self.assertAlmostEqual(totals["max-rss"], rss, delta=0.05 * rss)
        self.assertTrue(cpu <= totals["cpu-time"] <= 1.05 * totals["time"], totals)
        self.assertIn("page-faults", done.stderr)

    def test_a_rusage_name_gives_rusages_figure_with_the_kernels_faults(self):
        run(TALLY, "stat", "--metrics", "ru_minflt", "--out", "run.json", "--", sys.executable, "-c",
            "import mmap; m = mmap.mmap(-1, 20000 * 4096); m.madvise(mmap.MADV_NOHUGEPAGE); open('/dev/zero', 'rb').readinto(m)")
        self.assertGreater(load("run.json")["totals"]["ru_minflt"], 20000)

    def test_input_output_and_status_are_the_commands(self):
        done = run(TALLY, "stat", "sh", "-c", "cat; exit 7", input="through", status=7)
        self.assertEqual(done.stdout, "through")
        run(TALLY, "stat", "--", "sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
        self.assertIn("cannot run 'no-such'", run(TALLY, "stat", "no-such", status=127).stderr)
        run(TALLY, "stat", "/etc/passwd", status=126)

    def test_a_signal_reaches_the_command_and_the_figures_still_come(self):
        command = [TALLY, "stat", "--", "sh", "-c", "echo ready; exec sleep 60"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as stat:
            stat.stdout.readline()
            stat.terminate()
            self.assertIn(b"cpu-time", stat.communicate()[1])
        self.assertEqual(stat.returncode, -signal.SIGTERM)

    def test_repeats_that_stop_early_say_so(self):
        done = run(TALLY, "stat", "--reps", 5, "--", "mkdir", "made-once", status=1)
        self.assertIn("run 2 of 5 failed", flat(done.stderr))

    def test_bad_usage_does_not_run_the_command(self):
        for flags in ["--metrics", "cylces"], ["--out", "no/where"], ["--cpu-level", "native"]:
            run(TALLY, "stat", *flags, "--", "touch", "ran", status=2)
        self.assertFalse((SCRATCH / "ran").exists())
        self.assertIn("usage", run(TALLY, "stat", status=2).stderr)
        self.assertIn("did you mean 'stat'", run(TALLY, "stats", status=2).stderr)

    def test_a_missing_figure_is_null_and_explained(self):
        done = run(TALLY, "stat", "--metrics", "time,allocs", "--reps", 3, "--out", "run.json", "true")
        saved = load("run.json")
        self.assertIsNone(saved["totals"]["allocs"])
        self.assertIn(saved["metrics"]["allocs"]["missing"], flat(done.stderr))
        time = saved["metrics"]["time"]
        self.assertTrue(time["low"] <= saved["totals"]["time"] <= time["high"])


class Report(unittest.TestCase):
    RUN = {"format": "tally-run", "version": 1, "from-the-future": [1],
           "metrics": {"time": {"unit": "ns"}, "allocs": {"unit": "count"}},
           "benchmarks": [{"name": "pärse", "error": None, "steps": 1000,
                           "per_step": {"time": {"value": 812.4, "low": 809.9, "high": 820.5},
                                        "allocs": {"value": 3}}}]}

    def report(self, data, status=0):
        (SCRATCH / "given.json").write_bytes(data)
        done = run(TALLY, "report", "given.json", status=status)
        return done.stderr if status else done.stdout

    def test_a_run_reads_the_same_however_it_was_saved(self):
        text = json.dumps(self.RUN, ensure_ascii=False, indent=1)
        expected = self.report(text.encode())
        self.assertIn("pärse 812 ns ±1.0% 3", flat(expected))
        for data in (text.encode("utf-8-sig"), text.encode("utf-16"), ("\ufeff" + text).encode("utf-16-be"),
                     text.replace("\n", "\r\n").encode(), text.replace("1000", "1e3").encode(),
                     text.replace('"version": 1', '"version": 1.0').encode(),
                     json.dumps(self.RUN, sort_keys=True).encode()):
            self.assertEqual(self.report(data), expected)
        self.assertEqual(run(TALLY, "report", "-", input=text).stdout, expected)

    def test_a_bad_file_is_refused_with_its_cause(self):
        text = json.dumps(self.RUN)
        for data, cause in (
            ("", "is empty"),
            (text[:90], "truncated"),
            ("name,time\n", "not a tally run"),
            ('{"a": 1}', "not a tally run"),
            (text.replace('"version": 1', '"version": 99'), "upgrade tally"),
            (text.replace("812.4", '"fast"'), "benchmarks[0].per_step.time.value should be a number"),
            (text.replace("812.4", "NaN"), "not valid JSON: line 1"),
            (text.replace('"error"', '"name"'), "duplicate"),
        ):
            self.assertIn(cause, self.report(data.encode(), status=2))
        self.assertIn("No such file", run(TALLY, "report", "absent", status=2).stderr)
        os.truncate(SCRATCH / "given.json", 1 << 30)
        self.assertIn("larger than the limit", run(TALLY, "report", "given.json", status=2).stderr)


class Machine(unittest.TestCase):
    def test_doctor_and_events_agree_with_what_stat_can_count(self):
        doctor, events = run(TALLY, "doctor").stdout, run(TALLY, "events").stdout
        run(TALLY, "stat", "--metrics", "instructions,task-clock", "--out", "run.json", "true")
        for name, metric in load("run.json")["metrics"].items():
            why = metric.get("missing")
            self.assertRegex(doctor, rf"(?m)^{name} +{'no' if why else 'yes'}")
            self.assertRegex(events, rf"(?m)^{name} +{'missing' if why else 'counts'}")
            self.assertIn(why or name, flat(doctor))
        self.assertLessEqual(max(map(len, (doctor + events).splitlines())), 100)

    def test_every_command_explains_itself_within_the_page(self):
        listing = run(TALLY, "--help").stdout
        commands = [line.split()[0] for line in listing.splitlines() if line.startswith("  ")]
        self.assertIn("stat", commands)
        for command in commands:
            text = run(TALLY, command, "--help").stdout
            self.assertIn(f"usage: tally {command}", text)
            self.assertLessEqual(max(map(len, text.splitlines())), 100, text)


main()
