"""CPU samples, against the time that programs burn by their own threads' clocks."""

import platform
import unittest

from harness import TALLY, build, load, main, run
from recorded import at, names, plain, record

SOURCES = (["--cpu"], ["--cpu", "--cpu-timer"])


def ms(stacks):
    return sum(stack["time"] for stack in stacks) / 1e6


class Samples(unittest.TestCase):
    def assert_about(self, found, expected):
        # A busy host takes time from a virtual CPU, which the two clocks see differently.
        self.assertTrue(0.55 * expected < found < 1.5 * expected, f"{found} ms, not {expected}")

    def assert_shares(self, cpu):
        for function, burnt in (("heavy", 400), ("masked", 200), ("iso", 200), ("light", 200)):
            self.assert_about(ms(at(cpu["stacks"], function)), burnt)
        for stack in at(cpu["stacks"], "heavy"):
            self.assertEqual(names(stack)[:3], ["heavy", "shares", "main"])
        self.assertEqual((cpu["threads"], cpu["processes"]), (4, 2))
        self.assertEqual(cpu["time"], sum(stack["time"] for stack in cpu["stacks"]))

    def test_every_thread_and_child_is_sampled_even_with_all_signals_blocked(self):
        result = record(["--cpu"], plain("busy.c"), "shares")
        self.assert_shares(result["cpu"])
        self.assertRegex(result["done"].stderr, r"function +self.*\nheavy ")

    @unittest.skipUnless(platform.machine() == "x86_64", "the sandbox is written for x86-64")
    def test_timers_take_over_where_perf_events_are_refused(self):
        busy = plain("busy.c")
        run(busy, "sandbox", TALLY, "record", "--cpu", "--out", "refused.json", busy, "shares")
        cpu = load("refused.json")["cpu"]
        self.assertEqual(cpu["source"], "timer")
        self.assert_shares(cpu)

    def test_threads_that_end_within_one_period_get_their_share(self):
        cpu = record(["--cpu", "--hz=500"], plain("busy.c"), "brief_threads")["cpu"]
        if cpu["source"] == "timer":
            self.skipTest("perf events are refused here, and timers wait for the kernel's tick")
        self.assert_about(ms(at(cpu["stacks"], "brief_thread")), 400)

    def test_blocking_calls_errno_and_descriptors_are_left_alone(self):
        for flags in SOURCES:
            self.assertGreater(record([*flags, "--hz=10000"], plain("busy.c"), "blocking")["cpu"]["samples"], 2)

    def test_the_programs_own_signals_work_and_sampling_carries_on(self):
        for flags in SOURCES:
            stacks = record(flags, plain("busy.c"), "own_signals")["cpu"]["stacks"]
            self.assert_about(ms(at(stacks, "heavy")), 150)
            self.assert_about(ms(at(stacks, "light")), 150)

    def test_samples_know_their_span(self):
        result = record(["--cpu"], build("tests/measure/record/programs/linked.c", "tally-heap"), "spans")
        self.assert_about(ms(s for s in at(result["cpu"]["stacks"], "spin") if s.get("span") == "read"), 150)
        self.assertIn("innermost span", result["done"].stderr)

    def test_the_tracers_own_work_is_not_charged_to_the_program(self):
        stacks = record(["--cpu", "--heap", "--one-in=1"], plain("sites.c"), "churn", 1000000)["cpu"]["stacks"]
        self.assertGreater(ms(at(stacks, "[tally]")), 0.6 * ms(stacks))
        self.assertFalse([s for s in stacks for frame in s["frames"] if "tally" in frame.get("module", "")])

    def test_nor_is_the_work_of_spans(self):
        stacks = record(["--cpu"], build("tests/measure/record/programs/linked.c", "tally-heap"), "empty_spans")["cpu"]["stacks"]
        self.assertGreater(ms(at(stacks, "[tally]")), 0.8 * ms(stacks))


main()
