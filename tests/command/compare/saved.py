"""tally compare and tally check, on runs written by hand."""

import json
import re
import unittest

from by_hand import compare, save
from harness import SCRATCH, TALLY, flat, main, run


def verdicts(rows):
    return [row["verdict"] for row in rows.values()]


class Compare(unittest.TestCase):
    def test_fractions_of_a_nanosecond_count_in_the_row_and_the_summary(self):
        rows, saved, text = compare({"a": {"time": 1.8}}, {"a": {"time": 2.2}}, status=1)
        self.assertAlmostEqual(rows["a", "time"]["change"], 2 / 9)
        self.assertAlmostEqual(saved["time_change"], 2 / 9)
        self.assertEqual(text.count("+22.2%"), 2)

    def test_a_causes_rise_is_rounded_only_where_that_loses_nothing(self):
        saved = compare({"a": {"allocs": 1}}, {"a": {"allocs": 2}}, status=1)[1]
        saved["rows"][0]["causes"] = [{"kind": "site", "name": name, "unit": "count", "old": old, "new": new}
                                      for name, old, new in (("rare", 1000, 1000.25), ("whole", 64, 147.001))]
        (SCRATCH / "c.json").write_text(json.dumps(saved))
        text = run(TALLY, "report", "c.json", status=None).stdout
        self.assertRegex(text, r"\+0\.250? in site rare")
        self.assertIn("+83 in site whole (64 to 147)", text)

    def test_zero_to_zero_is_no_change_and_zero_to_five_fails(self):
        self.assertEqual(verdicts(compare({"a": {"allocs": 0}}, {"a": {"allocs": 0}})[0]), ["same"])
        rows, _, text = compare({"a": {"allocs": 0}}, {"a": {"allocs": 5}}, status=1)
        self.assertIsNone(rows["a", "allocs"]["change"])
        self.assertIn("0 5 +5 worse", text)

    def test_each_metric_has_its_default_margin_and_only_some_gate(self):
        for metric, within, beyond, status in (
            ("exact-instructions", 1010, 1011, 1), ("allocs", 1000, 1000.01, 1),
            ("alloc-bytes", 1010, 1011, 1), ("peak-bytes", 1010, 1011, 1), ("syscalls", 1010, 1011, 1),
            ("exact-branches", 1010, 2000, 0),
        ):
            old = {"a": {metric: 1000}}
            self.assertEqual(verdicts(compare(old, {"a": {metric: within}})[0]), ["same"])
            self.assertEqual(verdicts(compare(old, {"a": {metric: beyond}}, status=status)[0]), ["worse"])
            self.assertEqual(verdicts(compare(old, {"a": {metric: 900}})[0]), ["better"])
            compare(old, {"a": {metric: 1001}}, "--margin", f"{metric}=0", status=1)
            compare(old, {"a": {metric: 1400}}, "--margin", f"{metric}=50%")

    def test_more_instructions_pass_where_time_is_better(self):
        old = {"a": {"time": 100, "exact-instructions": 100}}
        _, _, text = compare(old, {"a": {"time": 50, "exact-instructions": 150}})
        self.assertIn("does not fail", text)
        compare(old, {"a": {"time": 100, "exact-instructions": 150}}, status=1)
        _, _, text = compare(old, {"a": {"time": 200, "exact-instructions": 100}}, status=1)
        self.assertIn("layout or memory, not more work", text)

    def test_layout_is_not_blamed_for_what_the_simulated_cycles_show(self):
        sides = ({"a": {"time": cost, "exact-instructions": 100, "sim-cycles": cost}} for cost in (100, 400))
        _, _, text = compare(*sides, status=1)
        self.assertIn("but simulated cycles did", text)
        self.assertNotIn("layout", text)

    def test_system_calls_are_suspected_where_no_count_moved(self):
        sides = ({"a": {"time": cost, "exact-instructions": 100, "syscalls": 1}} for cost in (100, 400))
        self.assertIn("how long its system calls take", compare(*sides, status=1)[2])

    def test_a_guests_times_are_judged_with_its_drift_in_mind(self):
        guest = {"machine": {"virtual_machine": True}}
        sides = {"a": {"time": 100}}, {"a": {"time": 190}}
        rows, saved, text = compare(*sides, old_extra=guest, new_extra=guest)
        self.assertEqual(verdicts(rows), ["unsure"])
        self.assertIn("Only `tally ab` can tell", text)
        self.assertIn("no instruction counts", saved["alerts"][0])
        compare(*sides, "--strict", old_extra=guest, new_extra=guest, status=1)

    def test_hardware_instructions_gate_only_without_exact_ones(self):
        compare({"a": {"instructions": 100}}, {"a": {"instructions": 110}}, status=1)
        both = {"exact-instructions": 100}
        compare({"a": {"instructions": 100, **both}}, {"a": {"instructions": 110, **both}})

    def test_an_unsteady_count_gets_no_firm_verdict_from_a_near_miss(self):
        def unsteady(low, high):
            return {"a": {"exact-instructions": {"value": low, "low": low, "high": high, "quality": "unsteady"}}}

        self.assertEqual(verdicts(compare(unsteady(100, 105), unsteady(108, 112))[0]), ["unsure"])
        compare(unsteady(100, 105), unsteady(200, 210), status=1)

    def test_six_workers_suffice_for_a_large_change_in_a_large_suite(self):
        def suite(ns):
            return {name: {"time": {"value": ns, "samples": [ns + i for i in range(6)]}} for name in "abcdef"}

        self.assertEqual(verdicts(compare(suite(100), suite(2000), status=1)[0]), ["worse"] * 6)

    def test_one_preemption_is_no_verdict(self):
        def profile(total, p50):
            time = {"total": total, "self": total, "count": 10, "mean": total / 10, "min": p50, "p50": p50}
            return {"metrics": {"time": {"unit": "ns"}}, "totals": {"time": total},
                    "spans": [{"name": "s", "parent": None, "calls": 10, "metrics": {"time": time}}]}

        rows, _, _ = compare({}, {}, old_extra=profile(1e6, 1e5), new_extra=profile(9e6, 1e5))
        self.assertEqual(verdicts(rows), ["unsure", "unsure", "same"])
        rows, _, _ = compare({}, {}, old_extra=profile(1e6, 1e5), new_extra=profile(9e7, 9e6), status=1)
        self.assertEqual(verdicts(rows), ["worse", "worse", "same"])

    def test_counts_over_different_steps_get_no_firm_verdict(self):
        def counted(value, steps):
            return {"a": {"allocs": {"value": value, "steps": steps, "quality": "repeatable"}}}

        rows, _, text = compare(counted(0.07, 100), counted(0.4, 10))
        self.assertEqual(verdicts(rows), ["unsure"])
        self.assertIn("--steps", text)
        self.assertEqual(verdicts(compare(counted(3, 100), counted(3, 10))[0]), ["same"])

    def test_nothing_passes_silently(self):
        one = {"allocs": 1}
        _, saved, text = compare({"a": one, "gone": one}, {"a": one, "new": one})
        self.assertEqual((saved["added"], saved["removed"]), (["new"], ["gone"]))
        self.assertIn("Removed: gone", text)
        compare({"a": one, "gone": one}, {"a": one}, "--strict", status=1)
        self.assertIn("Failed (new): a: crashed", compare({"a": one}, {"a": "crashed"}, status=1)[2])
        self.assertIn("nothing in common", compare({"a": one}, {"b": one}, status=2))
        skips = {"benchmarks": [{"name": "a", "per_step": {"allocs": {"value": 1}}}, {"name": "b", "skipped": "no GPU"}]}
        self.assertIn("1 newly skipped", compare({"a": one, "b": one}, {}, "--strict", new_extra=skips, status=1)[2])
        _, _, text = compare({"a": {**one, "exact-instructions": 5}}, {"a": {**one, "exact-instructions": None}})
        self.assertIn("exact-instructions was not compared", text)
        (SCRATCH / "new.json").write_text((SCRATCH / "old.json").read_text()[:-9])
        self.assertIn("truncated", run(TALLY, "compare", "old.json", "new.json", status=2).stderr)

    def test_unlike_figures_are_refused_and_unlike_machines_are_warned_of(self):
        sides = [{"a": {"cycles": 1, "allocs": 1}}] * 2
        kernel = {"metrics": {"cycles": {"unit": "count", "scope": "all threads, user and kernel"}}}
        self.assertIn("its scope is", compare(*sides, new_extra=kernel, status=2))
        compare(*sides, "--ignore", "cycles", new_extra=kernel)
        _, _, text = compare(
            *sides,
            old_extra={"machine": {"cpu": "A", "libc": "glibc 2.36"}, "program": {"compiler": "gcc"}},
            new_extra={"machine": {"cpu": "B", "libc": "glibc 2.40"}, "program": {"compiler": "clang"}})
        for what in "processor", "libc", "compiler":
            self.assertIn(f"{what} differs", text)

    def test_budgets_accept_an_intended_regression(self):
        (SCRATCH / "budgets").write_text("parse/* allocs margin 60%\nlegacy ignore\nother allocs <= 0\nx ignore\n")
        old = {"parse/1": {"allocs": 2}, "legacy": {"allocs": 2}, "other": {"allocs": 2}}
        new = {**old, "parse/1": {"allocs": 3}, "legacy": {"allocs": 9}}
        rows, _, text = compare(old, new, "--budgets", "budgets")
        self.assertEqual(verdicts(rows), ["same", "worse", "same"])
        self.assertIn("accepted by line 2", text)
        self.assertIn("'x ignore' applies to no row", text)
        compare(old, {**new, "other": {"allocs": 3}}, "--budgets", "budgets", status=1)

    def test_markdown_keeps_its_columns_whatever_the_names(self):
        name = 'a|b\n<b>`c`*"\\ @all'
        compare({name: {"allocs": 1}}, {name: {"allocs": 2}}, status=1)
        text = run(TALLY, "compare", "old.json", "new.json", "--format", "markdown", status=1).stdout
        table = [line for line in text.splitlines() if line.startswith("|")]
        self.assertEqual([len(re.findall(r"(?<!\\)\|", line)) for line in table], [8, 8, 8])
        self.assertNotRegex(text, "<b>|@all")

    def test_a_huge_comparison_still_fits_in_a_comment(self):
        names = [f"benchmark_{i}" for i in range(3000)]
        compare({n: {"allocs": 1} for n in names}, {n: {"allocs": 2} for n in names}, status=1)
        text = run(TALLY, "compare", "old.json", "new.json", "--format", "markdown", status=1).stdout
        self.assertLess(len(text), 65536)
        self.assertIn("more rows did not fit", text)

    def test_bad_flags_name_the_fix(self):
        sides = [{"a": {"allocs": 1}}] * 2
        for flags, cause in ((["--margin", "time"], "METRIC=PERCENT"), (["--margin", "time=-1"], "percentage"),
                             (["--margin", "alocs=1"], "did you mean 'allocs'"), (["--format", "xml"], "markdown"),
                             (["--ignore", "alocs"], "did you mean 'allocs'")):
            self.assertIn(cause, compare(*sides, *flags, status=2))

    def test_a_metric_that_the_runs_hold_is_no_slip(self):
        compare({"a": {"time": 1, "tiles": 10}}, {"a": {"time": 1, "tiles": 20}}, "--margin", "tiles=5", status=1)

    def test_saving_to_stdout_sends_the_table_to_stderr(self):
        compare(*[{"a": {"allocs": 1}}] * 2)
        done = run(TALLY, "compare", "old.json", "new.json", "--out", "-")
        self.assertTrue(json.loads(done.stdout)["passed"] and "Passed" in done.stderr)


class Check(unittest.TestCase):
    def setUp(self):
        span = {"name": "handle request", "parent": None, "calls": 4,
                "metrics": {"time": {"total": 4e6, "self": 2e6, "p99": 1.5e6}}}
        save("run.json", {"parse/1": {"time": 1500, "allocs": 0, "alloc-bytes": 2048, "cycles": None},
                          "parse/2": {"time": 900.5, "allocs": 0.25, "exact-instructions": 12000},
                          'odd "name" [*]#\t': {"allocs": 1}}, spans=[span],
             locks=[{"name": "parse/lock", "acquired": 9, "contended": 2, "wait": {"total": 81000}}])

    def check(self, text, status, encoding="utf-8"):
        (SCRATCH / "budgets").write_bytes(text.encode(encoding))
        done = run(TALLY, "check", "run.json", "--budgets", "budgets", status=status)
        return flat(done.stdout + done.stderr)

    def test_limits_hold_at_their_edge_and_break_past_it(self):
        for kept, broken in (
            ("parse/1 allocs <= 0", "parse/* allocs <= 0"),
            ("parse/* time <= 1.5us", "parse/* time < 1.5 µs"),
            ("PARSE/1: Time Under 0.002 MS  # why", "parse/1 time at most 1,499ns"),
            ("parse/1 alloc-bytes<=2KiB", "parse/1 alloc-bytes ≤ 2 kB"),
            ("parse/2\texact-instructions = 12k", "parse/2 exact-instructions > 12_000"),
            ('"handle request" time <= 1 ms', "handle* time <= 999 us"),
            ("'handle request' p99 < 2\u00a0ms", "handle* time.p99 < 1ms"),
            ("handle* time.self <= 2ms", "handle* calls >= 5"),
        ):
            self.assertIn("Passed", self.check(kept, 0))
            self.assertIn("BROKEN", self.check(broken, 1))

    def test_the_file_may_come_from_any_editor(self):
        text = "# limits\n\nparse/1 allocs <= 0\nparse/2 time < 1 µs\n"
        for encoding in "utf-8-sig", "utf-16":
            for ending in "\r\n", "\r":
                self.assertIn("2 of 2", self.check(text.replace("\n", ending), 0, encoding))

    def test_matching_nothing_or_a_missing_metric_fails(self):
        self.assertIn("matches nothing", self.check("lex/* allocs <= 0", 1))
        self.assertIn("cycles is missing", self.check("parse/1 cycles <= 9", 1))
        self.assertIn("did you mean allocs", self.check("parse/1 alocs <= 9", 1))

    def test_each_kind_of_subject_has_its_own_figures_and_remedy(self):
        save("run.json", {}, totals={"time": 5},
             heap={"one_in": 1, "allocs": 2, "bytes": 90, "peak_bytes": 90, "leaked_bytes": 40},
             tasks=[{"name": "stuck", "started": 1, "open": 1}],
             queues=[{"name": "jobs", "sent": 3, "received": 3, "bytes": 300}])
        self.assertIn("2 of 2", self.check("(total) leaked-bytes <= 40 B\njobs bytes <= 300 B", 0))
        self.assertIn("BROKEN", self.check("(total) leaked-bytes <= 39 B", 1))
        self.assertIn("no such task has ended", self.check("stuck latency <= 1 s", 1))
        self.assertIn("this queue has only", self.check("jobs cycles <= 1", 1))

    def test_a_sampled_site_is_a_cause_only_beyond_its_error(self):
        for name, noisy, real in (("old.json", 1000, 1000), ("new.json", 1400, 1300)):
            save(name, {}, totals={"time": 5}, heap={"one_in": 211, "allocs": noisy + real, "bytes": 9, "sites": [
                {"frames": [{"function": "noisy"}], "allocs": noisy, "allocs_error": 500},
                {"frames": [{"function": "real"}], "allocs": real, "allocs_error": 50}]})
        text = run(TALLY, "compare", "old.json", "new.json", status=1).stdout
        self.assertEqual(re.findall(r"(\w+) allocates more", text), ["real"])

    def test_errors_name_the_line(self):
        for rule, cause in (
            ("parse/1 time <= 2", "needs its unit"), ("parse/1 time <= 2 KiB", "measured in ns"),
            ("parse/1 time <= 1,5 ms", "point for decimals"), ("parse/1 time <= 2 weeks", "unknown unit"),
            ("parse/1 time 2ms", "write NAME METRIC"), ("parse/1 <= 2ms", "write NAME METRIC"),
            ('"parse time <= 2ms', "quote"), ("parse/1 time margin lots", "percentage"),
        ):
            message = self.check(f"# first\r\n\r\n{rule}\r\n", 2)
            self.assertIn("budgets, line 3:", message)
            self.assertIn(cause, message)
        self.assertIn("sets no limit", self.check("# nothing\n", 2))

    def test_a_file_written_from_a_run_passes_it_and_catches_a_rise(self):
        run(TALLY, "check", "run.json", "--write", "written")
        self.assertIn("8 of 8", run(TALLY, "check", "run.json", "--budgets", "written").stdout)
        self.assertIn("exists", run(TALLY, "check", "run.json", "--write", "written", status=2).stderr)
        path = SCRATCH / "run.json"
        path.write_text(path.read_text().replace("12000", "12200"))
        self.assertIn("1 of 8", run(TALLY, "check", "run.json", "--budgets", "written", status=1).stdout)


main()
