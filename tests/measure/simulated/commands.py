"""The simulated metrics of whole commands, of spans and of meters, and `tally doctor`."""

import csv
import json
import re
import unittest

from harness import SCRATCH, TALLY, build, flat, load, main, need, needs_translator, run
from shared import KINDS, METRICS, PROGRAMS, WAITING_LINE, fake_pmu

MULTIPLYING, HOPS = 300_000, 100_000  # what whole.c does: cycles in multiply(), and loads in walk()


@needs_translator
class Commands(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = build(PROGRAMS + "whole.c")
        cls.done = run(TALLY, "record", "--simulate", "--out", "run.json", cls.program,
                       env={"TALLY_METRICS": "sim-cycles,sim-l1d-misses"})
        cls.saved = load("run.json")

    def assert_near(self, value, expected):
        self.assertAlmostEqual(value, expected, delta=expected / 100)

    def test_the_totals_add_up_by_kind_and_by_function(self):
        totals = self.saved["totals"]
        self.assertEqual(sum(totals[kind] for kind in KINDS), totals["sim-cycles"])
        self.assertAlmostEqual(totals["sim-ipc"], totals["exact-instructions"] / totals["sim-cycles"])
        for metric in set(METRICS) - {"sim-ipc"}:
            costs = [function.get("simulated", {}).get(metric, 0) for function in self.saved["exact"]["functions"]]
            self.assertEqual(sum(costs), totals[metric], metric)

    def test_functions_and_lines_have_their_known_costs_on_every_thread(self):
        functions = {cost["name"]: cost.get("simulated") for cost in self.saved["exact"]["functions"]}
        self.assert_near(functions["multiply"]["sim-cycles"], 3 * MULTIPLYING)
        line, = (cost for cost in self.saved["exact"]["lines"]
                 if cost["file"].endswith("work.h") and cost["line"] == WAITING_LINE)
        self.assert_near(line["simulated"]["sim-l1d-misses"], HOPS)
        by_misses = run(TALLY, "report", "run.json", "--metric", "sim-l1d-misses").stdout
        self.assertRegex(by_misses, r"\nfunction +sim-l1d-misses.*\nwalk ")

    def test_spans_have_their_known_costs(self):
        spans = {span["name"]: span["metrics"] for span in self.saved["spans"]}
        self.assert_near(spans["multiply"]["sim-cycles"]["total"], MULTIPLYING)
        self.assert_near(spans["walk"]["sim-l1d-misses"]["total"], HOPS)
        self.assertLess(spans["whole"]["sim-cycles"]["self"], MULTIPLYING / 500)

    def test_a_meter_reads_its_own_thread_or_all_and_natively_says_what_it_needs(self):
        own, ipc, everyones = map(float, self.done.stdout.split())
        self.assert_near(own, MULTIPLYING)
        self.assert_near(ipc, 0.34)
        self.assertGreater(everyones, 2 * MULTIPLYING)
        self.assertIn("--simulate", run(self.program).stdout)
        self.assertIn("--simulate", run(TALLY, "stat", "--exact", self.program).stdout)

    def test_a_programs_own_run_names_the_model(self):
        run(TALLY, "stat", "--simulate=l1d=512K", "--out", "outer.json", self.program,
            env={"TALLY_METRICS": "sim-l1d-misses", "TALLY_OUT": "inner.json"})
        inner, outer = (load(file)["metrics"]["sim-l1d-misses"]["source"] for file in ("inner.json", "outer.json"))
        self.assertEqual(inner, outer)
        self.assertIn("l1d=512K", inner)
        self.assertLess(load("outer.json")["totals"]["sim-l1d-misses"], HOPS / 2)

    def test_stat_counts_the_same_instructions_and_simulates_only_when_asked(self):
        run(TALLY, "stat", "--exact", "--out", "exact.json", "true")
        text = run(TALLY, "stat", "--simulate", "--reps", "2", "--out", "simulated.json", "true").stderr
        exact, simulated = load("exact.json")["totals"], load("simulated.json")["totals"]
        self.assertEqual(set(simulated) - set(exact), set(METRICS))
        self.assertEqual(exact["exact-instructions"], simulated["exact-instructions"])
        self.assertNotIn("unsteady", text)
        self.assertIn("add --simulate", flat(run(TALLY, "stat", "--metrics", "sim-cycles", "true").stderr))

    def test_exports_carry_them(self):
        total = self.saved["totals"]["sim-cycles"]
        folded = run(TALLY, "report", "run.json", "--format", "folded", "--of", "exact", "--metric", "sim-cycles")
        self.assertEqual(sum(int(line.split()[-1]) for line in folded.stdout.splitlines()), total)
        rows = list(csv.DictReader(run(TALLY, "report", "run.json", "--format", "csv").stdout.splitlines()))
        for kind in ("program", "function"):
            values = [float(row["value"]) for row in rows if (row["kind"], row["metric"]) == (kind, "sim-cycles")]
            self.assertEqual(sum(values), total)

    def test_merging_adds_them_and_keeps_the_ratio(self):
        (SCRATCH / "copy.json").write_text(json.dumps({**self.saved, "label": "copy"}))
        run(TALLY, "merge", "run.json", "copy.json", "--out", "sum.json")
        merged = load("sum.json")
        self.assertEqual(merged["totals"]["sim-cycles"], 2 * self.saved["totals"]["sim-cycles"])
        self.assertAlmostEqual(merged["totals"]["sim-ipc"], self.saved["totals"]["sim-ipc"])
        self.assertEqual(sum(cost.get("simulated", {}).get("sim-cycles", 0) for cost in merged["exact"]["functions"]),
                         merged["totals"]["sim-cycles"])

    def test_ab_simulates_commands_on_request(self):
        def rows(*flags):
            done = run(TALLY, "ab", "--commands", f"{self.program} 16", f"{self.program} 256", "--exact", *flags,
                       "--format", "json", status=None)
            return {row["metric"]: row for row in json.loads(done.stdout)["rows"]}

        self.assertNotIn("sim-cycles", rows())
        simulated = rows("--simulate")
        self.assertLessEqual(set(METRICS), set(simulated))
        self.assertEqual(simulated["sim-cycles"]["verdict"], "worse")
        # The code that does more work, by building a larger ring, comes before the code that waits for it.
        self.assertEqual([cause["name"] for cause in simulated["sim-cycles"]["causes"]], ["ring_of", "walk"])

    def test_doctor_sets_the_model_beside_counters_only_where_there_are_some(self):
        need("awk")
        without = run(TALLY, "doctor", env=fake_pmu(False)).stdout
        self.assertRegex(without, r"\nsim-cycles +yes")
        self.assertNotIn("beside", without)
        text = run(TALLY, "doctor", env=fake_pmu(True)).stdout
        rows = re.findall(r"cycles +([\d.]+)M +sim-cycles +([\d.]+)M +([\d.]+)\n", text)
        self.assertEqual(len(rows), 3, text)
        for counted, simulated, ratio in rows:
            self.assertAlmostEqual(float(simulated) / float(counted) / float(ratio), 1, delta=0.03)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)


main()
