"""The sampler inside the process leaves its host's signals and stacks alone, or declines."""

import functools
import platform
import unittest

from harness import build, flat, main, run
from recorded import names, record

SOURCES = (["--cpu", "--hz=4000"], ["--cpu", "--cpu-timer"])


@functools.cache
def host():
    return build("tests/measure/record/programs/ticks.c", flags=["-Wl,-z,now"])


class Ticks(unittest.TestCase):
    def play(self, scene, *sampled):
        """The scene's own checks hold, alone and with either source, and these functions get samples."""
        run(host(), scene)
        for flags in SOURCES:
            result = record(flags, host(), scene)
            self.assertLessEqual(set(sampled), {name for stack in result["cpu"]["stacks"] for name in names(stack)})
            self.assertNotIn("sampled", flat(" ".join(result.get("warnings", []))))

    def test_no_signal_of_the_programs_is_lost_or_made_up(self):
        self.play("every_signal", "work")

    def test_handlers_masks_and_alternate_stacks_are_as_the_program_set_them(self):
        self.play("handlers", "work_then_wait", "work")

    def test_a_tick_takes_nothing_from_a_threads_own_stack(self):
        self.play("own_stack", "watch_own_stack")

    def test_threads_can_still_be_cancelled(self):
        self.play("cancellation", "work")

    def test_a_child_that_resets_every_signal_by_raw_calls_lives(self):
        self.play("raw_reset", "work")

    def test_children_that_run_no_fork_handlers_are_sampled(self):
        self.play("bare_children", "in_bare_fork", "in_clone", "in_raw_clone")

    def test_an_ignored_signal_stays_ignored_in_the_next_program(self):
        script = "trap '' URG; exec grep SigIgn /proc/self/status"
        ignored = record(SOURCES[1], "sh", "-c", script)["done"].stdout
        self.assertTrue(int(ignored.split()[1], 16) >> 22 & 1)

    def test_a_thread_whose_alternate_stack_is_too_small_is_declined(self):
        if run(host(), "cramped_stack", status=None).returncode == 77:
            self.skipTest("this kernel refuses an alternate stack of 2 KiB")
        for flags in SOURCES:
            self.assertIn("alternate signal stack", flat(record(flags, host(), "cramped_stack")["done"].stderr))

    @unittest.skipUnless(platform.machine() == "x86_64", "the raw fork is written for x86-64")
    def test_a_child_that_no_hook_sees_is_reported(self):
        self.assertIn("leave out 1 children", flat(record(SOURCES[1], host(), "unseen_child")["done"].stderr))


if __name__ == "__main__":
    main()
