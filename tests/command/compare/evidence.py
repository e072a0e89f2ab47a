"""The evidence that tally ab and a benchmark program gather: rare costs, placements, more pairs, busy machines."""

import functools
import json
import os
import subprocess
import unittest

from harness import SCRATCH, TALLY, build, flat, load, main, needs_translator, run

COUNTS = "--metrics", "exact-instructions"
BRIEF = "--time", 0.001


@functools.cache
def side(new):
    return build("tests/command/compare/programs/evidence.c", "tally-bench", [f"-DNEW={new}"])


def judge(*command, status):
    result = json.loads(run(TALLY, *command, "--format", "json", status=status).stdout)
    return {row["metric"]: row for row in result["rows"]}, result


def ab(name, *flags, status):
    return judge("ab", side(0), side(1), "--filter", f"^{name}$", *flags, status=status)


def alone(new, name, *flags):
    done = run(side(new), "--filter", f"^{name}$", "--out", f"{new}.json", *flags)
    return load(f"{new}.json")["benchmarks"][0], flat(done.stdout)


@needs_translator
class RareCosts(unittest.TestCase):
    def test_ab_finds_the_mean_in_time_and_in_counts(self):
        for name in "flush/50", "flush/1000":
            rows, _ = ab(name, *COUNTS, "--time", 0.03, status=1)
            for metric in "time", "exact-instructions":
                self.assertAlmostEqual(rows[metric]["change"], 0.5, delta=0.06, msg=(name, metric))
                self.assertTrue(rows[metric]["fails"])

    def test_a_rare_cost_on_a_side_that_is_far_slower_is_in_its_mean(self):
        rows, _ = ab("slow_flush", *COUNTS, "--time", 0.03, status=1)
        self.assertAlmostEqual(rows["time"]["new"] / rows["time"]["old"], 1500, delta=100)

    def test_the_table_and_a_saved_run_have_it_too(self):
        even, text = alone(0, "flush/1000", "--time", 0.008)
        self.assertNotIn("uneven", text)
        self.assertEqual(even["per_step"]["exact-instructions"]["steps"], 100)
        uneven, text = alone(1, "flush/1000", "--time", 0.008)
        self.assertIn("steps are uneven", text)
        self.assertAlmostEqual(uneven["per_step"]["time"]["value"], 6000, delta=200)
        rows, _ = judge("compare", "0.json", "1.json", status=1)
        for metric in "exact-instructions", "sim-cycles":
            self.assertAlmostEqual(rows[metric]["change"], 0.5, delta=0.06)
            self.assertTrue(rows[metric]["fails"])

    def test_a_loop_of_its_own_and_a_rare_system_call_are_covered(self):
        rows, _ = ab("flush_in_own_loop", *COUNTS, "--exact", "--time", 0.03, status=1)
        self.assertAlmostEqual(rows["exact-instructions"]["change"], 0.5, delta=0.06)
        rows, _ = ab("rare_call", "--metrics", "exact-instructions,syscalls", "--exact", "--time", 0.03, status=1)
        self.assertAlmostEqual(rows["syscalls"]["new"] - rows["syscalls"]["old"], 0.001, delta=0.0003)
        self.assertNotIn("mean_steps", alone(0, "rare_call", "--exact", "--simulate=off", "--time", 0.002)[0])

    def test_more_time_covers_more_steps(self):
        covered = [alone(0, "rare_call", *COUNTS, "--exact", "--time", time)[0]["covered_steps"] for time in (0.0005, 0.02)]
        self.assertGreater(covered[1], 5 * covered[0])

    def test_steps_that_grow_dearer_keep_their_short_count(self):
        found, _ = alone(0, "growing", *COUNTS, "--exact", "--time", 0.008)
        self.assertEqual(found["per_step"]["exact-instructions"]["steps"], 100)
        self.assertNotIn("mean_steps", found)


@needs_translator
class Placement(unittest.TestCase):
    def test_a_rise_that_goes_away_is_let_off(self):
        (SCRATCH / "placements").write_text("")
        rows, result = ab("placed/0", "--metrics", "time", *BRIEF, status=0)
        self.assertEqual([rows["time"][key] for key in ("verdict", "fails", "cleared_by")], ["worse", False, "layout"])
        self.assertEqual((result["outcome"], result["summary"]), ("passed", "Passed: 1 let off."))
        self.assertAlmostEqual(rows["time"]["new"], 2e5)
        lines = [line.split() for line in (SCRATCH / "placements").read_text().splitlines()]
        old, new = ([offset for who, offset in lines if who == name] for name in ("old", "new"))
        self.assertEqual(old, new)
        self.assertGreater(len(set(old)), 4)

    def test_a_rise_that_stays_fails_even_if_placement_added_to_it(self):
        rows, _ = ab("placed/1", "--metrics", "time", *BRIEF, status=1)
        self.assertIn("not just a matter of where the code lies", rows["time"]["note"])

    def test_nothing_lets_off_the_users_own_margin(self):
        rows, _ = ab("placed/0", "--metrics", "time", "--margin", "time=5", *BRIEF, status=1)
        self.assertIn("comes from where the code lies", rows["time"]["note"])

    def test_without_the_translator_it_fails_and_says_so(self):
        done = run(TALLY, "ab", side(0), side(1), "--filter", "placed/0", "--metrics", "time", *BRIEF,
                   env={"TALLY_TRANSLATOR": "/nonexistent"}, status=1)
        self.assertIn("placement was not ruled out", flat(done.stdout))


class Pairs(unittest.TestCase):
    def workers(self, name, *flags, status=0):
        _, result = ab(name, "--metrics", "time", "--out", "c.json", *flags, status=status)
        return load("c.json")["new_run"]["benchmarks"][0]["workers"], result["outcome"]

    def test_only_an_unsure_verdict_gets_more_pairs(self):
        self.assertEqual(self.workers("wavering/0", *BRIEF), (10, "passed"))
        self.assertEqual(self.workers("wavering/1", *BRIEF), (60, "undecided"))
        self.assertEqual(self.workers("wavering/1", "--reps", 6, "--undecided", "fail", status=1), (6, "undecided"))

    def test_a_margin_on_a_percentile_has_single_steps_timed(self):
        rows, _ = ab("tail", "--metrics", "time", "--ignore", "time", "--margin", "p99=10", "--steps", 200, *BRIEF,
                     status=1)
        self.assertEqual([rows[name]["verdict"] for name in ("p50", "p90", "p99")], ["same", "same", "worse"])
        self.assertAlmostEqual(rows["p99"]["change"], 9, delta=0.2)

    def test_a_speed_gates_from_below(self):
        flags = "--filter", "tail", "--metrics", "time", "--ignore", "time", "--margin", "items-per-second=5", *BRIEF
        rows, _ = judge("ab", side(0), side(1), *flags, "--steps", 200, status=1)
        self.assertAlmostEqual(rows["items-per-second"]["change"], 1 / 1.45 - 1, delta=0.01)
        rows, _ = judge("ab", side(1), side(0), *flags, "--steps", 200, status=0)
        self.assertEqual(rows["items-per-second"]["verdict"], "better")


class Conditions(unittest.TestCase):
    def test_the_runners_own_work_is_not_among_the_samples_that_explain_a_time(self):
        ab("oversleeping", "--metrics", "time", "--reps", 8, *BRIEF, "--out", "sampled.json", status=1)
        saved = load("sampled.json")
        stacks = [stack for run in ("old_run", "new_run") for stack in saved[run]["benchmarks"][0].get("samples", [])]
        self.assertNotIn("[tally]", [stack["frames"][0]["function"] for stack in stacks])

    def test_a_run_says_whether_steps_wait_or_have_threads(self):
        for name, waits, threaded in ("after_a_thread", False, False), ("sleeping", True, False), ("threaded", True, True):
            found, _ = alone(0, name, "--metrics", "time", *BRIEF)
            self.assertEqual((found.get("waits", False), found.get("threaded", False)), (waits, threaded))

    def test_threads_on_one_processor_are_undecided(self):
        _, result = ab("threaded", "--metrics", "time", "--pin", min(os.sched_getaffinity(0)), "--reps", 2, status=0)
        self.assertEqual(result["outcome"], "undecided")
        self.assertIn("never ran together", " ".join(result["warnings"]))

    def test_threads_on_busy_processors_are_warned_of(self):
        cpus = sorted(os.sched_getaffinity(0))[:2]
        if len(cpus) < 2:
            self.skipTest("there is only one processor")
        side(0)
        for cpu in cpus:
            neighbour = subprocess.Popen(["sh", "-c", "while :; do :; done"])
            self.addCleanup(neighbour.wait)
            self.addCleanup(neighbour.kill)
            os.sched_setaffinity(neighbour.pid, {cpu})
        found, text = alone(0, "threaded", "--metrics", "time", "--pin", f"{cpus[0]},{cpus[1]}", "--reps", 20)
        self.assertTrue(found["crowded"])
        self.assertIn("too busy for its threads", text)

    def test_what_a_benchmark_said_as_it_aborted_is_in_the_result(self):
        _, result = ab("aborting", "--metrics", "time", *BRIEF, status=1)
        self.assertRegex(result["failed"][0]["error"], r"SIGABRT.*It said: terminate called what\(\): no disk$")

    def test_a_saved_run_has_its_peak_by_default(self):
        for new in 0, 1:
            alone(new, "holding", "--exact", "--simulate=off", *BRIEF)
        rows, _ = judge("compare", "0.json", "1.json", status=1)
        self.assertEqual([rows["peak-bytes"][key] for key in ("old", "new", "fails")], [100, 1000, True])


main()
