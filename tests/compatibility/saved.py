"""Comparisons and budgets that each release saved. tests/core/run/released.py has the runs."""

import json
import unittest

from harness import ROOT, SCRATCH, TALLY, flat, main, run

HERE = ROOT / "tests/compatibility"


class Saved(unittest.TestCase):
    def test_a_comparison_keeps_its_verdicts_and_causes(self):
        for kind in "text", "markdown":
            shown = flat(run(TALLY, "report", HERE / "1-comparison.json", "--format", kind).stdout)
            for part in "Failed", "20.6 ns", "62.3 ns", "+203%", "(41 to 123)", "(16 B to 48 B)":
                self.assertIn(part, shown)
        for kind in "csv", "html":
            self.assertIn("allocate/16", run(TALLY, "report", HERE / "1-comparison.json", "--format", kind).stdout)

    def test_budgets_pass_the_run_that_they_were_written_from_and_fail_a_worse_one(self):
        written_from = ROOT / "tests/core/run/released/1-benchmarks.json"
        run(TALLY, "check", written_from, "--budgets", HERE / "1-budgets")
        worse = json.loads(written_from.read_text(encoding="utf-8"))
        worse["benchmarks"][0]["per_step"]["allocs"]["value"] = 3
        (SCRATCH / "worse.json").write_text(json.dumps(worse))
        self.assertIn("allocs", run(TALLY, "check", "worse.json", "--budgets", HERE / "1-budgets", status=1).stdout)


main()
