"""A program's own metrics state their traits, and comparisons and budgets honour them."""

import unittest
from functools import cache

from harness import SCRATCH, TALLY, build, load, main, run

SOURCE = "tests/command/compare/programs/cache.c"


@cache
def spans(hits):
    run(build(SOURCE, flags=[f"-DHITS={hits}"]), env={"TALLY_OUT": f"spans-{hits}.json"})
    return f"spans-{hits}.json"


@cache
def benchmark(hits):
    program = build(SOURCE, "tally-bench", [f"-DHITS={hits}", "-DBENCHMARK"])
    run(program, "--metrics", "misses,size,hit-ratio", "--time", "0.02", "--out", f"bench-{hits}.json")
    return f"bench-{hits}.json"


def compare(old, new, status):
    run(TALLY, "compare", old, new, "--ignore", "time", "--out", "c.json", status=status)
    return {row["metric"]: row for row in load("c.json")["rows"] if row["name"] == "cache"}


class Traits(unittest.TestCase):
    def test_they_are_saved_in_the_run_and_head_the_column(self):
        for saved in spans(90), benchmark(90):
            metrics = load(saved)["metrics"]
            self.assertEqual([metrics["hit-ratio"][key] for key in ("better", "repeats", "gates", "margin")],
                             ["higher", "exactly", True, 0.05])
            self.assertTrue(metrics["size"]["peak"])
        self.assertIn("hit share", run(TALLY, "report", benchmark(90)).stdout)

    def test_a_ratio_fails_when_it_falls_beyond_its_margin_and_not_when_it_rises(self):
        for measure in spans, benchmark:
            self.assertEqual(compare(measure(90), measure(82), 1)["hit-ratio"]["verdict"], "worse")
            self.assertEqual(compare(measure(82), measure(90), 0)["hit-ratio"]["verdict"], "better")
        self.assertEqual(compare(spans(90), spans(88), 0)["hit-ratio"]["verdict"], "same")

    def test_an_exact_counter_gets_a_verdict_from_one_run_and_a_level_is_not_divided(self):
        for measure in spans, benchmark:
            rows = compare(measure(90), measure(82), 1)
            self.assertEqual([rows["misses"][key] for key in ("old", "new", "verdict", "fails")],
                             [10, 18, "worse", False])
            self.assertEqual(rows["size"]["new"], 4096)

    def test_written_budgets_hold_a_gating_ratio_from_below(self):
        run(TALLY, "check", spans(90), "--write", "written")
        written = (SCRATCH / "written").read_text()
        (SCRATCH / "budgets").write_text("".join(line for line in written.splitlines(True) if "hit-ratio" in line))
        run(TALLY, "check", spans(90), "--budgets", "budgets")
        run(TALLY, "check", spans(82), "--budgets", "budgets", status=1)


main()
