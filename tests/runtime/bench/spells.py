"""A machine that flips between two speeds, on a mock clock."""

import unittest

from harness import build, flat, load, main, run

FAST, SLOW = 1000, 1700


class SlowSpells(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = build("tests/runtime/bench/programs/spells.c", "tally-bench")

    def measure(self, names, *flags, **variables):
        """Each benchmark's time, and what was said about the machine's speed."""
        options = "--metrics", "time", "--steps", 1000, "--time", 0.02, "--out", "run.json"
        env = {"TALLY_CLOCK": "monotonic", **variables}
        self.text = run(self.program, "--filter", names, *options, *flags, env=env).stdout
        self.result = load("run.json")
        times = {row["name"]: row["per_step"]["time"] for row in self.result["benchmarks"]}
        return times, [text for text in self.result.get("warnings", []) if "speed" in text]

    def assert_time(self, figure, expected):
        for key in "value", "low", "high":
            self.assertAlmostEqual(figure[key], expected, delta=1)

    def test_the_time_is_that_at_full_speed_and_one_line_says_so(self):
        times, said = self.measure("in_spells")
        self.assert_time(times["in_spells"], FAST)
        self.assertEqual(len(times["in_spells"]["samples"]), self.result["benchmarks"][0]["workers"])
        self.assertEqual(said, self.result["warnings"])
        self.assertRegex(
            self.text, r"\nWarning: the machine ran 1\.7 times slower for \d\d% of the timing; times are at full speed\.\n"
        )

    def test_a_benchmarks_own_slow_batches_all_count(self):
        times, said = self.measure("slow_itself")
        self.assert_time(times["slow_itself"], SLOW)
        self.assertEqual(said, [])

    def test_one_that_never_met_full_speed_is_named(self):
        times, _ = self.measure(".")
        for name, expected in ("in_spells", FAST), ("never_fast", SLOW), ("slow_itself", SLOW):
            self.assert_time(times[name], expected)
        self.assertIn("times are at full speed, except for never_fast.", flat(self.text))

    def test_a_set_number_of_workers_all_count(self):
        times, said = self.measure("in_spells", "--reps", 6)
        self.assert_time(times["in_spells"], SLOW)
        self.assertRegex(said[0], "times mix the two speeds")

    def test_without_the_baseline_every_batch_counts(self):
        times, said = self.measure("in_spells", TALLY_BASELINE="0")
        self.assert_time(times["in_spells"], SLOW)
        self.assertEqual(said, [])

    def test_time_alone_on_a_short_budget_takes_few_steps(self):
        run(self.program, "--filter", "never_fast", "--metrics", "time", "--time", 0.02, "--out", "run.json",
            env={"TALLY_CLOCK": "monotonic"})
        row = load("run.json")["benchmarks"][0]
        self.assertLessEqual(row["covered_steps"] * SLOW, 10_000_000)


if __name__ == "__main__":
    main()
