"""The simulated metrics of benchmarks, against known answers."""

import json
import unittest

from harness import SCRATCH, TALLY, build, flat, load, main, needs_translator, run
from shared import KINDS, METRICS, PROGRAMS, WAITING_LINE, fake_pmu

BRIEF = "--time", "0.002"  # of the search for rare costs


def figures(file):
    return {benchmark["name"]: {name: figure["value"] for name, figure in benchmark["per_step"].items()}
            for benchmark in load(file)["benchmarks"]}


@needs_translator
class Benchmarks(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = build(PROGRAMS + "known.c", "tally-bench")
        cls.text = run(cls.program, "--exact", *BRIEF, "--out", "all.json").stdout
        cls.all = figures("all.json")
        cls.saved = {benchmark["name"]: benchmark for benchmark in load("all.json")["benchmarks"]}

    def measure(self, name, *flags, out="one.json", **options):
        text = run(self.program, "--filter", f"^{name}$", "--out", out, *BRIEF, *flags, **options).stdout
        return figures(out)[name], text

    def test_a_chain_costs_its_latencies_however_it_loops(self):
        self.assertEqual(self.all["chain"]["sim-cycles"], 30)
        self.assertEqual(self.all["chain"]["sim-ipc"], 12 / 30)
        self.assertAlmostEqual(self.all["own_loop"]["sim-cycles"], 30, delta=0.01)
        self.assertAlmostEqual(self.all["batched"]["sim-cycles"], 30, delta=3)
        self.assertAlmostEqual(self.all["paused"]["sim-cycles"], 3000, delta=40)

    def test_a_working_set_misses_exactly_the_caches_that_it_outgrows(self):
        for kib, expected in [(16, [0, 0, 0]), (256, [1, 0, 0]), (4096, [1, 1, 0])]:
            misses = [self.all[f"hop/{kib}"][f"sim-{cache}-misses"] for cache in ("l1d", "l2", "llc")]
            self.assertEqual(misses, expected, kib)
        self.assertEqual(self.all["hop/16"]["sim-cycles"], 4)

    def test_megabytes_that_only_the_steps_touch_are_warm_too(self):
        self.assertEqual(self.all["untouched"]["sim-llc-misses"], 0)
        self.assertEqual(self.all["untouched"]["sim-kernel-cycles"], 0)

    def test_a_fair_coin_is_mispredicted_half_of_the_time(self):
        self.assertAlmostEqual(self.all["coin"]["sim-branch-misses"], 0.5, delta=0.02)
        self.assertEqual(self.all["chain"]["sim-branch-misses"], 0)

    def test_locked_instructions_are_counted(self):
        self.assertEqual([self.all[name]["exact-atomics"] for name in ("locked", "chain")], [2, 0])

    def test_the_kinds_of_cycles_add_up_and_every_figure_repeats(self):
        for name, benchmark in self.saved.items():
            self.assertAlmostEqual(sum(self.all[name][kind] for kind in KINDS), self.all[name]["sim-cycles"])
            self.assertEqual({benchmark["per_step"][metric]["quality"] for metric in METRICS}, {"repeatable"}, name)

    def test_a_step_that_sleeps_is_simulated_only_a_few_times(self):
        self.assertLessEqual(self.saved["nap"]["exact"]["warm_up_steps"], 10)
        self.assertLessEqual(self.saved["nap"]["exact"]["simulated_steps"], 10)

    def test_functions_add_up_and_the_words_name_the_line_that_waits(self):
        functions = self.saved["list"]["exact"]["functions"]
        cycles = sum(function.get("simulated", {}).get("sim-cycles", 0) for function in functions)
        self.assertAlmostEqual(cycles, self.all["list"]["sim-cycles"], delta=cycles / 100)
        self.assertEqual([function["name"] for function in functions].count("walk"), 1)
        self.assertRegex(self.text, rf"\nlist: \d\d% waiting for memory, at work.h:{WAITING_LINE} in walk")
        self.assertRegex(self.text, r"\ncoin: \d\d% on mispredicted branches")
        self.assertRegex(self.text, r"\nfresh: \d+% in the kernel for page faults, at known.c")

    def test_without_counters_the_usual_run_shows_simulated_columns_in_their_place(self):
        found, text = self.measure("list", "--reps", "1", env=fake_pmu(False))
        self.assertAlmostEqual(found["sim-cycles"], self.all["list"]["sim-cycles"], delta=found["sim-cycles"] / 200)
        self.assertRegex(text, r"\nsimulated, per step +sim cycles +sim IPC")
        self.assertRegex(text, r"\nSimulated on model \d+\. `tally doctor` .* why hardware counters are missing\.\n")
        self.assertNotRegex(text, "Scope:|CPU baseline:")
        self.assertRegex(run(TALLY, "doctor").stdout, r"\nsim \.\.\. +from a fixed processor, not from this one")
        self.assertNotIn("Missing:", text)
        self.assertEqual([found[counter] for counter in ("cycles", "ipc", "branch-misses")], [None] * 3)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)

    def test_it_can_be_turned_off_or_asked_for_alone(self):
        found, text = self.measure("chain", "--exact", "--simulate=off")
        self.assertEqual(set(found) & set(METRICS), set())
        self.assertNotIn("sim", text.split("\n", 1)[1])
        found, _ = self.measure("hop/256", "--exact", "--metrics", "each=sim-l1d-misses/exact-branches")
        self.assertEqual(found["each"], 1)
        self.assertTrue(load("one.json")["metrics"]["each"]["simulated"])

    def test_too_much_work_is_left_out_with_the_remedy(self):
        found, text = self.measure("ask", "--exact", "--steps", "210000")
        self.assertIsNone(found["sim-cycles"])
        self.assertIn("too much work to simulate unasked; --simulate asks for it", flat(text))

    def test_other_caches_change_the_misses_and_are_neither_compared_nor_merged(self):
        self.measure("hop/256", "--exact", out="usual.json")
        found, text = self.measure("hop/256", "--exact", "--simulate=l2=128K", out="small.json")
        self.assertEqual(found["sim-l2-misses"], 1)
        self.assertIn("l2=128K/8", load("small.json")["metrics"]["sim-cycles"]["source"])
        self.assertIn("l2=128K/8", text)
        newer = load("usual.json")
        for metric in newer["metrics"].values():
            metric["source"] = metric.get("source", "").replace("model ", "model 9")
        (SCRATCH / "newer.json").write_text(json.dumps(newer))
        for other in ("small.json", "newer.json"):
            self.assertIn("cannot compare sim-cycles", run(TALLY, "compare", "usual.json", other, status=2).stderr)
            self.assertIn("Passed", run(TALLY, "compare", "usual.json", other, "--ignore", "sim-*").stdout)
            self.assertIn("was simulated on", run(TALLY, "merge", "usual.json", other, "--out", "x", status=2).stderr)
        self.assertIn("cannot simulate", run(self.program, "--simulate=l3=1M", status=2).stderr)

    def test_ab_sees_a_working_set_grow_where_instructions_do_not(self):
        small = build(PROGRAMS + "known.c", "tally-bench", flags=["-DRING_KIB=16"])
        flags = ["--exact", *BRIEF, "--filter", "^list$"]
        rows = json.loads(run(TALLY, "ab", small, self.program, *flags, "--format", "json", status=1).stdout)["rows"]
        rows = {row["metric"]: row for row in rows}
        self.assertEqual(rows["exact-instructions"]["verdict"], "same")
        self.assertEqual([rows["sim-cycles"][key] for key in ("verdict", "fails")], ["worse", True])
        self.assertEqual(rows["sim-cycles"]["causes"][0]["name"], "walk")
        self.assertRegex(rows["sim-cycles"]["note"], "more simulated cycles waiting for memory; sim-l1d-misses 0 to ")

    def test_a_time_that_did_not_rise_clears_them_unless_the_margin_is_the_users(self):
        """Both programs report the same manual time, so the machine's speed plays no part."""
        sides = [build(PROGRAMS + "steady_time.c", "tally-bench", [f"-DRING_KIB={kib}"]) for kib in (16, 256)]
        for flags, status, cleared_by in [([], 0, "time"), (["--margin", "sim-cycles=2%"], 1, None)]:
            done = run(TALLY, "ab", *sides, "--reps", 12, "--format", "json", *flags, status=status)
            row, = (row for row in json.loads(done.stdout)["rows"] if row["metric"] == "sim-cycles")
            self.assertEqual([row["verdict"], row["fails"], row.get("cleared_by")], ["worse", bool(status), cleared_by])

    def test_budgets_hold_them_to_limits(self):
        for budget, status in [("chain sim-cycles <= 30", 0), ("hop/256 sim-l1d-misses < 1", 1)]:
            (SCRATCH / "budgets").write_text(budget)
            run(TALLY, "check", "all.json", "--budgets", "budgets", status=status)


main()
