"""One source, built with Debian's libbenchmark and with ours, must report the same."""

import csv
import functools
import io
import json
import re
import unittest

from harness import ROOT, SCRATCH, TALLY, build, flat, load, main, needs_translator, run

SOURCE = "tests/measure/gbench/programs/shared.cpp"
# All else follows from the source. These follow from the CPU time.
MEASURED = {"cpu_time", "cpu_coefficient", "rms"}


@functools.cache
def ours():
    return build(SOURCE, "tally-gbench", flags=["-std=c++11", "-g0", "-DTALLY_GBENCH_WARNINGS", "-Wshadow", "-Wconversion"])


@functools.cache
def theirs():
    run("g++", "-O2", "-std=c++11", ROOT / SOURCE, "-lbenchmark", "-pthread", "-o", "theirs")
    return SCRATCH / "theirs"


def both(*flags, **options):
    return [run(program, *flags, **options).stdout for program in (ours(), theirs())]


class Agreement(unittest.TestCase):
    def assert_same(self, got, wanted):
        self.assertEqual(list(got), list(wanted))
        meaningless = {"iterations", "real_time"} if "error_occurred" in wanted else set()
        for key in wanted.keys() - MEASURED - meaningless:
            if isinstance(wanted[key], float):
                # The library's deviation of equal numbers is their rounding error.
                slack = {"stddev": 10, "cv": 1e-6}.get(wanted.get("aggregate_name"), 0)
                self.assertAlmostEqual(got[key], wanted[key], delta=abs(wanted[key]) * 1e-9 + slack, msg=(got["name"], key))
            else:
                self.assertEqual(got[key], wanted[key], (got["name"], key))

    def test_the_same_names_are_listed_under_any_filter(self):
        for pattern, least in ("", 130), ("all", 130), ("-^(named|fixed)", 10), ("/[0-9]{2}$", 2):
            got, wanted = both("--benchmark_list_tests", f"--benchmark_filter={pattern}")
            self.assertEqual(got, wanted)
            self.assertGreaterEqual(got.count("\n"), least)
        self.assertEqual(*both(env={"BENCHMARK_LIST_TESTS": "yes", "BENCHMARK_FILTER": "^typed"}))
        self.assertEqual(*both("--benchmark_filter=^Typed", env={"BENCHMARK_LIST_TESTS": "1", "BENCHMARK_FILTER": "^typed"}))

    def test_json_has_the_same_counters_labels_errors_aggregates_and_complexity(self):
        got, wanted = map(json.loads, both("--benchmark_filter=^fixed", "--benchmark_format=json", "--benchmark_context=a=b", "--benchmark_time_unit=ms"))
        self.assertEqual([row["name"] for row in got["benchmarks"]], [row["name"] for row in wanted["benchmarks"]])
        for rows in zip(got["benchmarks"], wanted["benchmarks"]):
            self.assert_same(*rows)
        self.assertLessEqual(wanted["context"].keys(), got["context"].keys())
        for key in "host_name", "num_cpus", "caches", "cpu_scaling_enabled", "a", "from":
            self.assertEqual(got["context"][key], wanted["context"][key])

    def test_csv_and_the_console_have_the_same_columns(self):
        flags = "--benchmark_filter=^fixed_counters.*threads", "--benchmark_format=csv"
        got, wanted = ([{**row, "cpu_time": 0} for row in csv.DictReader(io.StringIO(text))] for text in both(*flags))
        self.assertEqual(got, wanted)
        self.assertEqual(len(got), 2)
        for tabular in "true", "false":
            texts = both("--benchmark_filter=^fixed_(error|lambda|fixture|loops/singly)", f"--benchmark_counters_tabular={tabular}")
            self.assertEqual(*(re.sub(r"(\d (?:ns|s ) {3})[ \d.]{10}", r"\1CPU", text) for text in texts))

    def test_an_import_keeps_labels_and_threads_and_so_does_an_export(self):
        run(theirs(), "--benchmark_filter=^fixed_counters.*threads", "--benchmark_out=theirs.json")
        report = flat(run(TALLY, "report", "theirs.json").stdout)
        self.assertIn('a "label", %s', report)
        self.assertIn("threads:3 3 1.50M/s 3.00 100%", report)
        rows = json.loads(run(TALLY, "report", "theirs.json", "--format", "gbench").stdout)["benchmarks"]
        self.assertEqual([(row["label"], row["threads"]) for row in rows], [('a "label", %s', 1), ('a "label", %s', 3)])

    @needs_translator
    def test_a_loop_takes_no_more_instructions(self):
        """Theirs is counted from outside, as a whole program: a long run, less a short one."""
        def their_step(name):
            counts = []
            for steps in 1000000, 2000000:
                run(TALLY, "stat", "--exact", "--out", "count.json", "--", theirs(), f"--benchmark_filter={name}", env={"STEPS": str(steps)})
                counts.append(load("count.json")["totals"]["exact-instructions"])
            return (counts[1] - counts[0]) / 1e6

        run(ours(), "--filter", "^loop", "--exact", "--time", "0.002", "--out", "run.json", env={"STEPS": "10000"})
        for row in load("run.json")["benchmarks"]:
            name = row["name"].split("/")[0]
            got = row["per_step"]["exact-instructions"]["value"]
            self.assertTrue(2 <= round(got) <= round(their_step(name)), (name, got))

    def test_a_program_with_the_real_library_is_refused_with_the_way_to_relink_it(self):
        for command in ["bench", theirs()], ["ab", ours(), theirs()]:
            done = run(TALLY, *command, status=2)
            self.assertIn("linked with Google Benchmark's own library", flat(done.stderr))
            self.assertIn("tally-gbench", done.stderr)


main()
