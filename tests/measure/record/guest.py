"""What tracing the heap and sampling stacks do to the program that they run in."""

import unittest

from harness import main, run
from recorded import ALL, at, plain, record

MODES = (["--heap"], ALL, ["--cpu"], [*ALL, "--cpu"])


def guest():
    return plain("guest.c", "-Wl,-z,now")


class Guest(unittest.TestCase):
    def test_the_hooks_and_the_sampler_take_at_most_1_kib_of_stack(self):
        for flags, scene in ((ALL, "allocating_depth"), (["--cpu"], "computing_depth")):
            alone = int(run(guest(), scene).stdout)
            self.assertLessEqual(int(record(flags, guest(), scene)["done"].stdout) - alone, 1024, flags)

    def test_threadsanitizer_finds_no_race_in_our_code(self):
        program = plain("guest.c", "-fsanitize=thread")
        # Its shadow memory cannot cope with the randomisation of some kernels.
        result = record([*ALL, "--cpu"], "setarch", "-R", program, "threads")
        self.assertNotIn("ThreadSanitizer", result["done"].stderr)

    def test_an_ordinary_user_can_lock_all_memory(self):
        for flags in MODES:
            record(flags, guest(), "locks_memory")

    def test_a_program_that_limits_its_address_space_can_still_use_it(self):
        for flags in MODES:
            record(flags, guest(), "limits_itself")

    def test_no_way_of_setting_a_handler_shows_ours_or_stops_the_samples(self):
        run(guest(), "old_handlers")
        self.assertTrue(at(record(["--cpu"], guest(), "old_handlers")["cpu"]["stacks"], "old_handlers"))

    def test_no_descriptor_stays_open(self):
        self.assertEqual(record(MODES[-1], guest(), "first_descriptor")["done"].stdout,
                         run(guest(), "first_descriptor").stdout)


main()
