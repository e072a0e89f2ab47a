"""Google Benchmark's JSON as input."""

import json
import unittest
from pathlib import Path

import samples
from harness import ROOT, SCRATCH, TALLY, flat, load, main, run
from samples import rows, save


def figures(document):
    return {(row["name"], row["metric"]): float(row["value"]) if row["value"] else None
            for row in rows(document)}


def google(*results):
    return {"context": {"num_cpus": 4}, "benchmarks": list(results)}


class RealLibrary(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if not Path("/usr/include/benchmark/benchmark.h").exists():
            raise unittest.SkipTest("libbenchmark-dev is not installed")
        run("g++", ROOT / "tests/command/export/programs/google.cpp", "-lbenchmark", "-pthread", "-o", "google")

    def measure(self, *flags):
        run(SCRATCH / "google", "--benchmark_min_time=0.001", "--benchmark_out=google.json", *flags)
        self.assertIn(": NaN", (SCRATCH / "google.json").read_text())
        return figures("google.json")

    def test_repetitions_aggregates_and_single_runs_give_the_same_figures(self):
        repeated = ["--benchmark_repetitions=7", "--benchmark_filter=linear"]
        for flags in (repeated, [*repeated, "--benchmark_report_aggregates_only=true"], []):
            with self.subTest(flags):
                found = self.measure(*flags)
                self.assertEqual({name for name, _ in found} - {"broken"},
                                 {f"linear/{n}/manual_time" for n in (8, 64, 512)})
                for n in (8, 64, 512):
                    self.assertAlmostEqual(found[f"linear/{n}/manual_time", "time"], 1000 * n, places=3)
                self.assertEqual(found["linear/8/manual_time", "rows"], 7)
                self.assertIsNone(found["linear/8/manual_time", "undefined"])
                self.assertIsNone(found["linear/8/manual_time", "endless"])

    def test_errors_and_growth_come_through(self):
        self.measure()
        text = flat(samples.report("google.json", "text"))
        self.assertIn('broken FAILED no "disk", NaN', text)
        self.assertIn("linear/manual_time: time grows as O(n)", text)


class OtherVersions(unittest.TestCase):
    def test_early_versions_mark_aggregates_only_by_name_and_have_no_unit(self):
        document = google(*({"name": f"BM_copy{suffix}", "iterations": 9, "real_time": time, "cpu_time": 5}
                            for suffix, time in [("", 10), ("", 30), ("", 11), ("_mean", 17), ("_stddev", 9)]))
        self.assertEqual(figures(document), {("BM_copy", "time"): 11, ("BM_copy", "cpu-time"): 5})

    def test_a_benchmark_may_be_named_like_an_aggregate(self):
        row = {"name": "rolling_mean", "run_type": "iteration", "real_time": 2, "cpu_time": 1, "time_unit": "s"}
        self.assertEqual(figures(google(row))["rolling_mean", "time"], 2e9)

    def test_two_benchmarks_of_one_name_are_warned_of(self):
        row = {"name": "twin", "run_type": "iteration", "repetition_index": 0, "real_time": 2, "cpu_time": 1}
        for second, warned in ((0, True), (1, False)):
            text = samples.report(google(row, {**row, "repetition_index": second}), "text")
            self.assertEqual("several benchmarks are named twin" in flat(text), warned)

    def test_later_versions_have_skips_and_memory_figures(self):
        document = google(
            {"name": "gpu", "skipped": True, "skip_message": "no card", "real_time": 0, "cpu_time": 0},
            {"name": "map", "real_time": 1.5, "cpu_time": 1, "time_unit": "us", "allocs_per_iter": 3.5,
             "max_bytes_used": 64, "bytes_per_second": 1e9})
        self.assertEqual(figures(document), {
            ("gpu", ""): None, ("map", "time"): 1500, ("map", "cpu-time"): 1000, ("map", "allocs"): 3.5,
            ("map", "peak-bytes"): 64, ("map", "speed"): 1e9})
        self.assertEqual(rows(document)[0]["note"], "skipped: no card")

    def test_a_speed_is_the_median_of_the_repetitions_as_the_time_is(self):
        found = figures(google(*({"name": "copy", "run_type": "iteration", "real_time": time, "cpu_time": time,
                                  "bytes_per_second": 8e9 / time, "items_per_second": 1e9 / time} for time in (1, 8, 10))))
        self.assertEqual([found["copy", name] for name in ("time", "speed", "items")], [8, 1e9, 1e9 / 8])

    def test_a_direction_comes_from_the_format_or_from_the_user_and_not_from_a_name(self):
        slow, fast = (save(f"{rate}.json", google(*[{"name": "pump", "run_type": "iteration", "real_time": 1, "cpu_time": 1,
                                                     "items_per_second": rate, "drops_per_second": rate}] * 9))
                      for rate in (10, 100))

        def statuses(*flags):
            return [run(TALLY, "compare", *pair, *flags, status=None).returncode for pair in ((slow, fast), (fast, slow))]
        self.assertEqual(statuses("--margin", "items_per_second=5"), [0, 1])
        self.assertEqual(statuses("--margin", "drops_per_second=5"), [1, 0])
        self.assertEqual(statuses("--margin", "drops_per_second=5", "--higher-is-better", "drops_per_second"), [0, 1])

    def test_printf_spellings_of_nan_are_missing_figures(self):
        text = json.dumps(google({"name": "inf nan", "real_time": 4, "cpu_time": 77, "x": 88}))
        (SCRATCH / "old.json").write_text(text.replace("77", "-nan").replace("88", "inf"))
        self.assertEqual(figures("old.json"),
                         {("inf nan", "time"): 4, ("inf nan", "cpu-time"): None, ("inf nan", "x"): None})

    def test_damage_is_named(self):
        for row, cause in [({"real_time": 1}, "should have a name"), ({"name": "a"}, "real_time"),
                           ({"name": "a", "real_time": 1, "time_unit": "ps"}, "time_unit")]:
            self.assertIn(cause, run(TALLY, "report", save("bad.json", google(row)), status=2).stderr)

    def test_a_history_compares_with_a_tally_run_across_units(self):
        old = google({"name": "sort/1", "real_time": 0.0015, "cpu_time": 0.0015, "time_unit": "us"})
        new = samples.run_of(benchmarks=samples.benchmarks()["benchmarks"][:1])
        run(TALLY, "compare", save("old.json", old), save("new.json", new), "--out", "c.json", status=None)
        [row] = [row for row in load("c.json")["rows"] if row["metric"] == "time"]
        self.assertAlmostEqual(row["change"], 0.2)

    def test_our_own_export_comes_back_unchanged(self):
        original = samples.benchmarks()
        samples.report(original, "gbench", "--out", "back.json")
        self.assertEqual(figures("back.json"), figures(original))


if __name__ == "__main__":
    main()
