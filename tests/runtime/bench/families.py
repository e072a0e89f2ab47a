"""Families of benchmarks: arguments, threads, counters, labels, manual time, set-up and tear-down."""

import functools
import json
import unittest

from harness import TALLY, build, flat, load, main, needs_translator, run


@functools.cache
def program(*flags):
    return build("tests/runtime/bench/programs/families.c", "tally-bench", flags=flags)


def measure(pattern, metrics, *flags, status=0):
    done = run(program(), "--filter", pattern, "--metrics", metrics, "--out", "run.json",
               *(flags or ("--reps", 2, "--steps", 50)), status=status)
    return {row["name"]: row for row in load("run.json")["benchmarks"]}, flat(done.stdout)


def values(row, *metrics):
    return [row["per_step"][metric]["value"] for metric in metrics]


class Arguments(unittest.TestCase):
    def test_each_combination_gets_its_name_arguments_and_label(self):
        rows, text = measure("^grid", "allocs", "--exact", "--steps", 5)
        members = [(x, y) for y in (7, 9) for x in (-5, -4, -1, 0, 1, 4)]
        self.assertEqual([(name, *values(row, "allocs"), row["label"]) for name, row in rows.items()],
                         [(f"grid/x:{x}/{y}", x + y, f"{x} and {y}") for x, y in members])
        self.assertIn("-5 and 7", text)

    def test_a_malformed_family_is_refused_with_the_remedy(self):
        for fault, message in enumerate(["empty range", "empty range", "over 100,000", "0 threads", "rename one"]):
            self.assertIn(message, run(program(), "--list", env={"FAULT": str(fault)}, status=2).stderr)


class Counters(unittest.TestCase):
    def test_counters_and_manual_time_are_divided_as_their_flags_say(self):
        rows, text = measure("^counted", "allocs")
        for threads in 1, 3:
            row = rows[f"counted/threads:{threads}"]
            step_ns = 6000 / threads
            wanted = {"time": step_ns, "level": 5 * threads, "mean": (threads - 1) / 2, "hits": 3,
                      "rate": 3e9 / step_ns, "each": step_ns / 3, "allocs": 0, "allocs.2": 77 * threads}
            for metric, value in wanted.items():
                self.assertAlmostEqual(values(row, metric)[0], value, delta=value * 1e-9, msg=metric)
            self.assertAlmostEqual(row["bytes_per_step"], 60)
        self.assertIn("counted/threads:3 3 500k/s 3.00 100%", text)

    def test_a_comparison_honours_a_counters_direction(self):
        done = run(TALLY, "ab", program(), program("-DHITS=2"), "--filter", "counted/threads:1", "--metrics", "allocs",
                   "--reps", 8, "--steps", 50, "--format", "json", status=1)
        rows = {row["metric"]: row for row in json.loads(done.stdout)["rows"]}
        self.assertEqual([rows[name]["verdict"] for name in ("hits", "misses", "rate", "each", "level")],
                         ["worse", "better", "worse", "worse", "same"])
        self.assertEqual([name for name, row in rows.items() if row.get("fails")], ["hits"])


class Threads(unittest.TestCase):
    def test_threads_meet_round_the_loop_and_pause_apart(self):
        """The program itself checks the order of set-up, loop and tear-down, and the loop's length."""
        rows, _ = measure("^together|^batched", "allocs,alloc-bytes")
        self.assertEqual([values(row, "allocs", "alloc-bytes") for row in rows.values()], [[2, 20]] * 3 + [[4, 40]])

    def test_a_promised_length_is_kept_under_interleaving_and_in_one_process(self):
        flags = "--filter", "^together/threads:[12]", "--metrics", "allocs", "--reps", 2, "--steps", 50
        self.assertNotIn("failed to run", run(TALLY, "ab", program(), program(), *flags).stdout)
        self.assertIn("single steps are missing", run(program(), *flags, "--no-fork", "--latency").stdout)

    @needs_translator
    def test_waiting_for_other_threads_is_not_counted(self):
        rows, _ = measure("^nops", "exact-instructions,syscalls", "--exact", "--steps", 100)
        for row in rows.values():
            self.assertEqual(values(row, "exact-instructions", "syscalls"), [102, 0])
            self.assertEqual(row["per_step"]["exact-instructions"]["quality"], "repeatable")

    def test_one_thread_that_ends_the_benchmark_ends_the_others(self):
        rows, _ = measure("^ends", "allocs", status=1)
        self.assertEqual(rows["ends/0/threads:3"]["skipped"], "before the loop")
        for how, message in enumerate(["never loops", "argument 1", "inside the loop", "TALLY_BENCH_MANUAL_TIME"], 1):
            self.assertIn(message, rows[f"ends/{how}/threads:3"]["error"])


main()
