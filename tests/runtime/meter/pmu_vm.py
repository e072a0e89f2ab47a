"""The hardware path against a real kernel, where an emulated PMU counts instructions exactly."""

import functools
import json
import unittest

import arm64
from harness import main


@functools.cache
def scenes(*arguments, **settings):
    output = arm64.boot(arm64.build("tests/runtime/meter/programs/guest.c"), *arguments, **settings).stdout
    return {name: cells for name, *cells in (line.split("|") for line in output.splitlines())}


def value(cell):
    return float(cell.split()[0])


class Meter(unittest.TestCase):
    def assert_counts(self, cell, expected, how, slack=1000):
        self.assertTrue(expected <= value(cell) <= expected + slack, cell)
        self.assertEqual(cell.split()[1:], ["1.000", how])

    def test_a_loop_reads_exactly_from_user_space(self):
        for seen in scenes("all"), scenes(cpu="max,pauth=off", uid=1000):
            self.assertEqual(value(seen["long"][0]) - value(seen["short"][0]), 2000000)
            self.assert_counts(seen["long"][1], 2002000, "mrs")
            self.assert_counts(seen["no syscall"][0], 2000000, "mrs")
        self.assert_counts(scenes("all")["wrapped"][0], 600000000, "mrs")

    def test_without_user_access_it_reads_exactly_through_the_kernel(self):
        seen = scenes(user_access=0)
        self.assertEqual(value(seen["long"][0]) - value(seen["short"][0]), 2000000)
        self.assert_counts(seen["long"][0], 2002000, "read()")
        self.assertIn("perf_user_access=1", seen["no syscall"][0])

    def test_a_mixed_list_keeps_its_order_and_loses_only_what_is_absent(self):
        faults, instructions, misses, time, cpu_time, ipc, raw, named = scenes("all")["mixed"]
        self.assertEqual(value(faults), 0)
        self.assertIn("no such event", misses)
        for cell in instructions, raw, named:
            self.assertAlmostEqual(value(cell), 2e6, delta=2000)
        for cell in time, cpu_time:  # an instruction takes a nanosecond there
            self.assertAlmostEqual(value(cell), 2e6, delta=1e5)
        self.assertAlmostEqual(value(ipc), 1, places=2)

    def test_twelve_events_on_six_counters_are_scaled(self):
        for cell in scenes("all")["multiplexed"]:
            self.assertAlmostEqual(value(cell), 2e8, delta=1e6)
            self.assertAlmostEqual(float(cell.split()[1]), 0.5, delta=0.05)

    def test_a_pinned_group_names_the_event_too_many(self):
        self.assertIn("cannot pin 'r8'", scenes("all")["too many"][0])

    def test_with_every_counter_taken_the_reason_says_so(self):
        seen = scenes("all")
        self.assertIn("no free counter", seen["crowded"][0])
        self.assertEqual(value(seen["crowded"][1]), 0)
        self.assertIn("no free counter", seen["crowded and pinned"][0])

    def test_threads_and_forks_are_counted_apart(self):
        seen = scenes("all")
        self.assert_counts(seen["threads"][0], 8000000, "read()", slack=20000)
        self.assertIn("forked child", seen["child at first"][0])
        self.assert_counts(seen["child"][0], 2000000, "mrs")
        self.assertLess(value(seen["parent"][0]), 20000)

    def test_the_paranoid_level_is_named(self):
        kernel_only, both = scenes(cpu="max,pauth=off", uid=1000)["kernel"]
        self.assertIn("perf_event_paranoid is 2", kernel_only)
        self.assertAlmostEqual(value(both), 2e6, delta=2000)
        locked = scenes(uid=1000, paranoid=3)
        self.assertIn("perf_event_paranoid is 3", locked["long"][0])
        self.assertAlmostEqual(value(locked["mixed"][3]), 2e6, delta=1e5)


class Runner(unittest.TestCase):
    def test_a_step_reads_its_instructions_even_when_groups_take_turns(self):
        metrics = "allocs,instructions,cycles,ipc," + ",".join("r" + "0" * n + "8" for n in range(8))
        program = arm64.build("tests/runtime/bench/programs/known_steps.c", "tally-bench")
        output = arm64.boot(program, "--metrics", metrics, "--reps", 2, "--out", "/dev/stderr").stderr
        found = {row["name"]: row["per_step"] for row in json.loads(output)["benchmarks"]}
        for metric in "instructions", "r8", "r00000008":
            self.assertAlmostEqual(found["nops"][metric]["value"], 102, delta=0.01)
            self.assertAlmostEqual(found["own_loop"][metric]["value"], 1000, delta=0.01)
            self.assertAlmostEqual(found["paused"][metric]["value"], 102, delta=0.01)
            self.assertEqual(found["nops"][metric]["quality"], "measured")
        self.assertAlmostEqual(found["nops"]["ipc"]["value"], 1, places=3)
        self.assertEqual(found["nops"]["allocs"]["value"], 0)


main()
